"""Keeping to a path's headings as well as its line, for bodies that may not cut corners.

The path's own curvature is fed forward, and errors are corrected over distance rather than time,
as in Kanayama, Kimura, Miyazaki and Noguchi (1990).
"""

from __future__ import annotations

import math
from statistics import median

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.follower.collision_monitor import CollisionMonitor
from astar_planner.follower.manoeuvres import Manoeuvre, manoeuvres_of
from astar_planner.follower.settings import FollowerSettings
from astar_planner.follower.velocity import Velocity, towards
from astar_planner.geometry.pose import Pose, wrap_angle

_DONE_M, _AT_HEADING_RAD = 0.004, 0.03
_SETTLE_M, _SETTLE_S = 0.1, 0.3  # an error fades over this much travel
_PREVIEW_S = 0.1  # the base takes about this long to answer a change of curvature
_TURN_FIRST_RAD = 0.3
_SHORTEST_ARM_M = 0.2


class Tracking:
    """Drives one manoeuvre after another, and comes to rest between them."""

    def __init__(self, settings: FollowerSettings, monitor: CollisionMonitor) -> None:
        self.settings, self._monitor = settings, monitor
        self._path = np.empty((0, 3))
        self._manoeuvres: list[Manoeuvre] = []

    @property
    def is_at_end(self) -> bool:
        return not self._manoeuvres

    @property
    def _arm_m(self) -> float:
        return max(self.settings.enclosing_radius_m, _SHORTEST_ARM_M)

    def follow(self, path: Floats) -> None:
        """The rest of the same path changes nothing: near a cusp, the planner's idea of what is
        left can be a manoeuvre out."""
        if not (
            0 < len(path) <= len(self._path) and np.array_equal(self._path[-len(path) :], path)
        ):
            slides = self.settings.motion_model == "omnidirectional"
            self._path, self._manoeuvres = path, manoeuvres_of(path, self._arm_m, slides)

    def wanted(self, robot: Pose, velocity: Velocity, elapsed_s: float) -> Velocity:
        while self._manoeuvres:
            manoeuvre = self._manoeuvres[0]
            manoeuvre.advance(robot)
            if manoeuvre.left_m > _DONE_M:
                if manoeuvre.is_spin:
                    return self._spin(manoeuvre, robot)
                return self._drive(manoeuvre, robot, velocity, elapsed_s)
            del self._manoeuvres[0]
        error = wrap_angle(self._path[-1, 2] - robot.yaw)
        if abs(error) < _AT_HEADING_RAD or self.settings.motion_model == "car":
            return Velocity()
        return Velocity(0.0, self.settings.rate_to_turn_through(error))

    def guarded(self, velocity: Velocity, wanted: Velocity) -> Velocity:
        """Slowed along its own curve, so that the body can stop short of what the lidars see.

        It never coasts either: a new path may begin with a stop, and only the path is checked.
        """
        velocity = velocity._replace(
            forward_m_s=median([0.0, velocity.forward_m_s, wanted.forward_m_s]),
            left_m_s=median([0.0, velocity.left_m_s, wanted.left_m_s]),
        )
        if self.settings.motion_model == "car":
            velocity = velocity.steerable(self.settings.min_turning_radius_m)
        sweep_m_s = velocity.speed_m_s + abs(velocity.turn_rad_s) * self._arm_m
        if sweep_m_s == 0:
            return velocity
        needed_m = self.settings.distance_to_stop_m(sweep_m_s)
        room_m = self._monitor.room_along_m(velocity.times(1 / sweep_m_s), needed_m)
        return velocity.times(min(1.0, self.settings.speed_to_stop_within(room_m) / sweep_m_s))

    def _spin(self, manoeuvre: Manoeuvre, robot: Pose) -> Velocity:
        here, end = manoeuvre.pose_at(manoeuvre.done_m), manoeuvre.pose_at(math.inf)
        angle = end.yaw - here.yaw + wrap_angle(here.yaw - robot.yaw)
        return Velocity(0.0, self.settings.rate_to_turn_through(angle))

    def _drive(
        self, manoeuvre: Manoeuvre, robot: Pose, velocity: Velocity, elapsed_s: float
    ) -> Velocity:
        settings, here = self.settings, manoeuvre.pose_at(manoeuvre.done_m)
        preview_m = 0.01 + _PREVIEW_S * velocity.speed_m_s
        next_pose = manoeuvre.pose_at(manoeuvre.done_m + preview_m)
        step_m = here.distance_to(next_pose)
        curvature = (next_pose.yaw - here.yaw) / step_m
        course = math.atan2(next_pose.y - here.y, next_pose.x - here.x) - robot.yaw
        error = robot.inverse().apply(here)
        settle_m = _SETTLE_M + _SETTLE_S * velocity.speed_m_s

        # The motion wanted for each metre of travel.
        if settings.motion_model == "omnidirectional":
            x, y = math.cos(course) + error.x / settle_m, math.sin(course) + error.y / settle_m
            course = math.atan2(y, x)
            way = Velocity(math.cos(course), curvature + error.yaw / settle_m, math.sin(course))
        else:
            gear = math.copysign(1.0, math.cos(course + robot.yaw - here.yaw))
            aside_m = -here.inverse().apply(robot).y
            steer = wrap_angle(error.yaw + gear * math.atan(aside_m / (2 * settle_m)))
            if abs(steer) > _TURN_FIRST_RAD and settings.motion_model != "car":
                return Velocity(0.0, settings.rate_to_turn_through(steer))
            way = Velocity(gear, curvature + 2 * steer / settle_m)

        bend = max(abs(way.turn_rad_s), 1e-9)
        left_m = manoeuvre.left_m / math.hypot(1, curvature * self._arm_m)
        coming = manoeuvre.sharpest_within(settings.distance_to_stop_m(velocity.speed_m_s))
        speed = settings.cruising_speed(self._monitor.clearance_m, max(bend, coming))
        # Acceleration is limited here, since limiting speed and turn apart would change the curve.
        speed = towards(velocity.speed_m_s, speed, settings.acceleration_m_s2 * elapsed_s)
        return way.times(
            min(speed, settings.max_turn_rad_s / bend, settings.speed_to_stop_within(left_m))
        )
