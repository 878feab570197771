"""The goals and feedback of Nav2's behaviours: Spin, BackUp and DriveOnHeading."""

from __future__ import annotations

import math
from typing import Any

from nav2_msgs.action import BackUp, DriveOnHeading, Spin

from astar_planner.errors import InputError
from astar_planner.geometry.pose import Pose
from astar_planner.navigator import Job, Progress
from astar_planner.ros.convert.messages import seconds

MANOEUVRES = (Spin, BackUp, DriveOnHeading)


def manoeuvre_from(kind: Any, request: Any) -> Job:
    """Raises InputError where Nav2's behaviours would refuse it."""
    if kind is Spin:
        return Job.spin(request.target_yaw)
    target, speed_m_s = request.target, abs(request.speed)
    if target.y or target.z:
        raise InputError("It drives only along x, so the target's y and z must be 0.")
    if kind is BackUp:
        return Job.back_up(target.x, speed_m_s)
    if target.x * request.speed < 0:
        raise InputError("The target's x and the speed must have the same sign.")
    return Job.drive_on_heading(target.x, speed_m_s)


def allowance_s(request: Any) -> float:
    """As in Nav2, 0 is no limit."""
    given_s = seconds(request.time_allowance) if hasattr(request, "time_allowance") else 0
    return given_s if given_s > 0 else math.inf


def manoeuvre_feedback(
    kind: Any, request: Any, progress: Progress, robot: Pose | None
) -> Any | None:
    """None while the robot is stopped."""
    if progress.distance_left_m is None or progress.goal is None or robot is None:
        return None
    if kind is Spin:
        turned_rad = max(abs(request.target_yaw) - abs(progress.turn_left_rad or 0), 0)
        return kind.Feedback(
            angular_distance_traveled=math.copysign(turned_rad, request.target_yaw)
        )
    driven_m = max(abs(request.target.x) - robot.distance_to(progress.goal), 0)
    return kind.Feedback(distance_traveled=float(driven_m))
