"""A short drive to a nearby spot, from which the robot tries for its goal again."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.geometry.pose import Pose, step_lengths, wrap_angle
from astar_planner.navigator.decision import Decision, State
from astar_planner.navigator.jobs.progress_watchdog import ProgressWatchdog
from astar_planner.navigator.moment import Moment
from astar_planner.navigator.route.held_path import HeldPath
from astar_planner.plan import Plan
from astar_planner.planner import Planner
from astar_planner.settings import Settings
from astar_planner.status import Status

# A robot that has stood for this long, with a path, will come no nearer to its end.
HELD_UP_S = 2.0
_THERE_M, _FACING_RAD = 0.1, 0.3
_RANGE_NOISE_M = 0.02
# Some planners leave every yaw at 0, so a controller takes such a path to have no headings.
_NOT_QUITE_0_RAD = 1e-9


class Detour:
    """Its path is void if the costs block it, or else if `is_clear` refuses what is left of it."""

    def __init__(
        self,
        status: State,
        message: str,
        plan: Plan,
        planner: Planner,
        now_s: float,
        is_clear: Callable[[Floats], bool] | None = None,
    ) -> None:
        self.status, self.message, self.is_void = status, message, False
        self._path, self._is_clear = HeldPath(plan, planner), is_clear
        self._watchdog = ProgressWatchdog(now_s)

    def decide(self, moment: Moment) -> Decision | None:
        """None once the robot is at the spot, or as near as it gets, or the path is void."""
        path, robot = self._path, moment.robot
        path.review(robot)
        self.is_void = (
            path.is_left or not self._is_clear(path.poses) if self._is_clear else path.is_void
        )
        self._watchdog.follow(robot, path.poses, 0.0, moment.now_s)
        stalled_s = self._watchdog.stalled_for_s(moment.now_s)
        is_held_up = stalled_s > HELD_UP_S and not moment.controller.is_moving
        is_there = step_lengths(path.poses).sum() < _THERE_M and is_facing(robot, path.poses[-1, 2])
        if self.is_void or is_held_up or is_there:
            return None
        return Decision(self.status, self.message, path.poses, path.id, ends_at_goal=False)


def is_facing(robot: Pose, yaw: float) -> bool:
    return abs(wrap_angle(robot.yaw - yaw)) < _FACING_RAD


def with_headings(poses: Floats) -> Floats:
    poses[poses[:, 2] == 0, 2] = _NOT_QUITE_0_RAD
    return poses


def unplanned(poses: Floats) -> Plan:
    """As a lead-out, since the padding need not be kept where the robot has been already."""
    return Plan(Status.OK, "", with_headings(poses), lead_out=len(poses), has_headings=True)


def clear_of(points: Floats, poses: Floats, body: Settings) -> Floats:
    """The poses before the first that takes one of N x 2 points deeper into the body."""
    offsets = points @ [1, 1j] - (poses[:, :2] @ [1, 1j])[:, None]
    at, near = np.nonzero(np.abs(offsets) < body.enclosing_radius_m)
    local = offsets[at, near] * np.exp(-1j * poses[at, 2])
    gaps_m = body.distances_m(np.column_stack([local.real, local.imag]))
    is_inside = gaps_m < gaps_m[at == 0].min(initial=0) - _RANGE_NOISE_M
    return poses[: at[is_inside].min(initial=len(poses))]
