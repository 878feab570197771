"""Pure pursuit (Coulter, 1992), slowed by curves and obstacles, for a differential drive."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from astar_planner.arrays import Floats
from astar_planner.follower.guard import Guard
from astar_planner.follower.settings import FollowerSettings
from astar_planner.pose import Pose, wrap_angle

_LOOK_AHEAD_M, _LOOK_AHEAD_S = 0.12, 0.4
_TURN_FIRST_RAD = 0.7  # a target farther round than this is turned to on the spot
# Both inside the Navigator's arrival tolerance. Two limits, so that noise cannot dither the turn.
_AT_END_M, _LEFT_END_M = 0.04, 0.09
_AT_HEADING_RAD = 0.03
_SLOW_WITHIN_M, _SLOWEST_SHARE = 0.3, 0.4
# Nearest first. Pose error can put the path a few centimetres into something that the lidar sees.
_SWERVES = np.radians([0, *(side * angle for angle in range(8, 81, 8) for side in (1, -1))])
_PROGRESS_M, _PROGRESS_RAD = 0.1, 1.0


class Velocity(NamedTuple):
    forward_m_s: float = 0.0
    turn_rad_s: float = 0.0

    def over(self, seconds: float) -> Pose:
        """The motion that this velocity makes, in the robot's frame."""
        distance, turn = self.forward_m_s * seconds, self.turn_rad_s * seconds
        return Pose(distance * math.cos(turn / 2), distance * math.sin(turn / 2), turn)


class Follower:
    """Give it a path and scans as they come, and call `drive` at a steady rate."""

    def __init__(self, settings: FollowerSettings | None = None) -> None:
        self.settings = settings or FollowerSettings()
        self.guard = Guard(self.settings.robot_radius_m)
        self.velocity = Velocity()
        self._path = np.empty((0, 3))
        self._along_m = np.empty(0)
        self._progress = 0
        self._at_end = False
        self._last_progress: Pose | None = None
        self._still_s = 0.0

    @property
    def has_path(self) -> bool:
        return len(self._path) > 0

    @property
    def is_stuck(self) -> bool:
        return self._still_s > self.settings.progress_timeout_s

    def configure(self, settings: FollowerSettings) -> None:
        self.settings, self.guard.radius_m = settings, settings.robot_radius_m

    def follow(self, path: Floats) -> None:
        """N x 3 poses. An empty path halts the robot at once."""
        self._path, self._progress = path, 0
        steps_m = np.hypot(*np.diff(path[:, :2], axis=0).T)
        self._along_m = np.concatenate([[0], np.cumsum(steps_m)])
        if not self.has_path:
            self.halt()

    def halt(self) -> None:
        self.velocity, self._last_progress, self._still_s = Velocity(), None, 0.0

    def drive(self, robot: Pose, elapsed_s: float) -> Velocity:
        """The next command, `elapsed_s` after the last."""
        self.guard.move(self.velocity.over(elapsed_s))
        if not self.has_path:
            return self.velocity
        wanted, settings = self._wanted(robot), self.settings
        forward = towards(
            self.velocity.forward_m_s, wanted.forward_m_s, settings.acceleration_m_s2 * elapsed_s
        )
        turn = towards(
            self.velocity.turn_rad_s,
            wanted.turn_rad_s,
            settings.turn_acceleration_rad_s2 * elapsed_s,
        )
        # Not touching anything outranks the limit on acceleration.
        room_m = float(self.guard.room_m(np.zeros(1))[0])
        self.velocity = Velocity(min(forward, self._speed_to_stop_within(room_m)), turn)
        self._watch_progress(robot, elapsed_s if any(wanted) or not self._at_end else 0.0)
        return self.velocity

    def _wanted(self, robot: Pose) -> Velocity:
        settings, end = self.settings, self._path[-1]
        left_m = self._advance(robot)
        self._at_end = left_m < (_LEFT_END_M if self._at_end else _AT_END_M)
        if self._at_end:
            error = wrap_angle(end[2] - robot.yaw)
            return Velocity(0.0, self._turn_through(error) if abs(error) > _AT_HEADING_RAD else 0.0)

        look_ahead_m = _LOOK_AHEAD_M + _LOOK_AHEAD_S * self.velocity.forward_m_s
        target = robot.inverse().apply(self._point_at(self._along_m[self._progress] + look_ahead_m))
        distance_m = max(math.hypot(target.x, target.y), 1e-3)
        bearings = math.atan2(target.y, target.x) + _SWERVES
        is_open = self.guard.room_m(bearings) >= min(distance_m, _LOOK_AHEAD_M)
        bearing = wrap_angle(bearings[is_open.argmax()])
        if abs(bearing) > _TURN_FIRST_RAD or not is_open.any():
            return Velocity(0.0, self._turn_through(bearing))

        curvature = 2 * math.sin(bearing) / distance_m
        speed = min(
            settings.max_speed_m_s
            * max(_SLOWEST_SHARE, min(1, self.guard.clearance_m / _SLOW_WITHIN_M)),
            settings.max_speed_m_s / (1 + 0.3 * abs(curvature)),
            settings.max_turn_rad_s / max(abs(curvature), 1e-9),
            self._speed_to_stop_within(left_m),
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

    def _speed_to_stop_within(self, distance_m: float) -> float:
        return min(math.sqrt(self.settings.acceleration_m_s2 * distance_m), 3 * distance_m)

    def _turn_through(self, angle: float) -> float:
        stoppable = math.sqrt(self.settings.turn_acceleration_rad_s2 * abs(angle))
        return math.copysign(min(self.settings.max_turn_rad_s, stoppable, 3 * abs(angle)), angle)

    def _watch_progress(self, robot: Pose, elapsed_s: float) -> None:
        last = self._last_progress
        self._still_s += elapsed_s
        if (
            last is None
            or last.distance_to(robot) > _PROGRESS_M
            or abs(wrap_angle(robot.yaw - last.yaw)) > _PROGRESS_RAD
        ):
            self._last_progress, self._still_s = robot, 0.0


def towards(value: float, wanted: float, step: float) -> float:
    return min(max(wanted, value - step), value + step)
