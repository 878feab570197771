"""Pure pursuit (Coulter, 1992), slowed by curves and obstacles, for a base planned as a disc."""

from __future__ import annotations

import math

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.follower.collision_monitor import CollisionMonitor
from astar_planner.follower.settings import FollowerSettings
from astar_planner.follower.velocity import Velocity
from astar_planner.geometry.pose import Pose, step_lengths, wrap_angle

_LOOK_AHEAD_M, _LOOK_AHEAD_S = 0.12, 0.4
_TURN_FIRST_RAD = 0.7  # a target farther round than this is turned to on the spot
# Both inside the Navigator's arrival tolerance. Two limits, so that noise cannot dither the turn.
_AT_END_M, _LEFT_END_M = 0.04, 0.09
_AT_HEADING_RAD = 0.03
# Nearest first. Pose error can put the path a few centimetres into something that the lidar sees.
_SWERVES = np.radians([0, *(side * angle for angle in range(8, 81, 8) for side in (1, -1))])


class Pursuit:
    """Drives forwards along a path's line. Of its headings, only the last one counts."""

    def __init__(self, settings: FollowerSettings, monitor: CollisionMonitor) -> None:
        self.settings, self._monitor = settings, monitor
        self.is_at_end = False
        self.follow(np.empty((0, 3)))

    def follow(self, path: Floats) -> None:
        self._path, self._progress = path, 0
        steps_m = step_lengths(path)
        self._along_m = np.concatenate([[0], np.cumsum(steps_m)])

    def guarded(self, velocity: Velocity, wanted: Velocity) -> Velocity:
        """Slowed so that the robot can stop short of what the lidars see ahead."""
        limit = self.settings.speed_to_stop_within(float(self._monitor.room_m(np.zeros(1))[0]))
        return velocity._replace(forward_m_s=min(velocity.forward_m_s, limit))

    def wanted(self, robot: Pose, velocity: Velocity, elapsed_s: float) -> Velocity:
        settings, end = self.settings, self._path[-1]
        left_m = self._advance(robot)
        self.is_at_end = left_m < (_LEFT_END_M if self.is_at_end else _AT_END_M)
        if self.is_at_end:
            error = wrap_angle(end[2] - robot.yaw)
            return Velocity(
                0.0, settings.rate_to_turn_through(error) if abs(error) > _AT_HEADING_RAD else 0.0
            )

        look_ahead_m = _LOOK_AHEAD_M + _LOOK_AHEAD_S * velocity.forward_m_s
        target = robot.inverse().apply(self._point_at(self._along_m[self._progress] + look_ahead_m))
        distance_m = max(math.hypot(target.x, target.y), 1e-3)
        bearings = math.atan2(target.y, target.x) + _SWERVES
        is_open = self._monitor.room_m(bearings) >= min(distance_m, _LOOK_AHEAD_M)
        bearing = wrap_angle(bearings[is_open.argmax()])
        if abs(bearing) > _TURN_FIRST_RAD or not is_open.any():
            return Velocity(0.0, settings.rate_to_turn_through(bearing))

        curvature = 2 * math.sin(bearing) / distance_m
        speed = min(
            settings.cruising_speed(self._monitor.clearance_m, abs(curvature)),
            settings.speed_to_stop_within(left_m),
        )
        return Velocity(speed, speed * curvature)

    def _advance(self, robot: Pose) -> float:
        """Move on to the nearest pose within a metre ahead, and return the distance left."""
        last = np.searchsorted(self._along_m, self._along_m[self._progress] + 1.0)
        ahead = self._path[self._progress : last + 1]
        self._progress += int(np.hypot(ahead[:, 0] - robot.x, ahead[:, 1] - robot.y).argmin())
        following = min(self._progress + 1, len(self._path) - 1)
        beyond_m = self._along_m[-1] - self._along_m[following]
        return robot.distance_to(self._path[following]) + float(beyond_m)

    def _point_at(self, along_m: float) -> Pose:
        return Pose(*(float(np.interp(along_m, self._along_m, axis)) for axis in self._path.T[:2]))
