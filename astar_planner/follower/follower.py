"""Turns a path into velocities, within the base's limits and short of what the lidars see."""

from __future__ import annotations

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.follower.collision_monitor import CollisionMonitor
from astar_planner.follower.pursuit import Pursuit
from astar_planner.follower.settings import FollowerSettings
from astar_planner.follower.tracking import Tracking
from astar_planner.follower.velocity import Velocity
from astar_planner.geometry.pose import Pose, wrap_angle

_PROGRESS_M, _PROGRESS_RAD = 0.1, 1.0


class Follower:
    """Give it a path and scans as they come, and call `drive` at a steady rate."""

    def __init__(self, settings: FollowerSettings | None = None) -> None:
        self.settings = settings or FollowerSettings()
        self.monitor = CollisionMonitor(self.settings)
        self._path = np.empty((0, 3))
        self._steering = self._new_steering()
        self.halt()

    @property
    def has_path(self) -> bool:
        return len(self._path) > 0

    @property
    def is_stuck(self) -> bool:
        return self._still_s > self.settings.progress_timeout_s

    def configure(self, settings: FollowerSettings) -> None:
        steers_otherwise = settings.search.checks_body != self.settings.search.checks_body
        self.settings = self.monitor.robot = self._steering.settings = settings
        if steers_otherwise:
            self._steering = self._new_steering()
            self.follow(self._path)

    def follow(self, path: Floats) -> None:
        """N x 3 poses. An empty path halts the robot at once."""
        self._path = path
        self._steering.follow(path)
        if not self.has_path:
            self.halt()

    def halt(self) -> None:
        self.velocity, self._still_s = Velocity(), 0.0
        self._last_progress: Pose | None = None

    def drive(self, robot: Pose, elapsed_s: float) -> Velocity:
        """The next command, `elapsed_s` after the last."""
        self.monitor.move(self.velocity.over(elapsed_s))
        if not self.has_path:
            return self.velocity
        settings, steering = self.settings, self._steering
        wanted = steering.wanted(robot, self.velocity, elapsed_s)
        reachable = self.velocity.towards(
            wanted,
            settings.acceleration_m_s2 * elapsed_s,
            settings.turn_acceleration_rad_s2 * elapsed_s,
        )
        # Not touching anything outranks the limit on acceleration.
        self.velocity = steering.guarded(reachable, wanted)
        self._watch_progress(robot, elapsed_s if any(wanted) or not steering.is_at_end else 0.0)
        return self.velocity

    def _new_steering(self) -> Pursuit | Tracking:
        return (Tracking if self.settings.search.checks_body else Pursuit)(
            self.settings, self.monitor
        )

    def _watch_progress(self, robot: Pose, elapsed_s: float) -> None:
        last = self._last_progress
        self._still_s += elapsed_s
        if (
            last is None
            or last.distance_to(robot) > _PROGRESS_M
            or abs(wrap_angle(robot.yaw - last.yaw)) > _PROGRESS_RAD
        ):
            self._last_progress, self._still_s = robot, 0.0
