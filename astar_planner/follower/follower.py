"""Turns a path into velocities, within the base's limits and short of what the lidars see."""

from __future__ import annotations

import dataclasses

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.follower.collision_monitor import CollisionMonitor
from astar_planner.follower.pursuit import Pursuit
from astar_planner.follower.settings import FollowerSettings
from astar_planner.follower.status import FollowerStatus
from astar_planner.follower.tracking import Tracking
from astar_planner.follower.velocity import Velocity
from astar_planner.geometry.pose import Pose, wrap_angle
from astar_planner.perception.scan import Scan
from astar_planner.perception.surroundings import Surroundings

_PROGRESS_M, _PROGRESS_RAD = 0.1, 1.0


class Follower:
    """Give it a path and scans as they come, and call `drive` at a steady rate."""

    def __init__(self, settings: FollowerSettings | None = None) -> None:
        self.settings = settings or FollowerSettings()
        self.monitor = CollisionMonitor(self.settings)
        self._path = np.empty((0, 3))
        self._steering = self._new_steering()
        self._driven_s: float | None = None
        self.halt()

    @property
    def has_path(self) -> bool:
        return len(self._path) > 0

    @property
    def is_stuck(self) -> bool:
        return self._still_s > self.settings.progress_timeout_s

    @property
    def status(self) -> FollowerStatus:
        if not self.has_path:
            return FollowerStatus.IDLE
        return FollowerStatus.NO_PROGRESS if self.is_stuck else FollowerStatus.FOLLOWING

    @property
    def message(self) -> str:
        if self.is_stuck:
            return "The robot is not moving. Check its motors, and what it touches."
        return "Following the path." if self.has_path else "No path to follow."

    def see(self, sensor: str, scan: Scan) -> None:
        self.monitor.see(sensor, scan)

    def expect(self, surroundings: Surroundings) -> None:
        self._surroundings = surroundings

    def limit_speed(self, m_s: float | None) -> None:
        """A top speed below `max_speed_m_s`, or None to lift it."""
        top_m_s = min(m_s or self.settings.max_speed_m_s, self.settings.max_speed_m_s)
        self._steering.settings = dataclasses.replace(self.settings, max_speed_m_s=top_m_s)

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

    def drive(self, robot: Pose, now_s: float, pose_stamp_s: float | None = None) -> Velocity:
        """The next command."""
        elapsed_s = 0.05 if self._driven_s is None else min(max(now_s - self._driven_s, 0), 0.5)
        self._driven_s = now_s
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
