"""Turns a path into velocities from which the robot can always stop short of what it knows of."""

from __future__ import annotations

import dataclasses
import math

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.common.event_log import EventLog
from astar_planner.follower.base.drive import BaseDrive
from astar_planner.follower.base.model import BaseModel
from astar_planner.follower.braking import SafeStop
from astar_planner.follower.collision_monitor import CollisionMonitor
from astar_planner.follower.look_ahead import Choice, LookAhead
from astar_planner.follower.motion_estimator import MotionEstimator
from astar_planner.follower.path_progress import PathProgress
from astar_planner.follower.scene import SceneBuilder
from astar_planner.follower.settings import FollowerSettings
from astar_planner.follower.status import FollowerStatus, StatusKeeper
from astar_planner.follower.velocity import Velocity
from astar_planner.geometry.pose import Pose, checked_coordinates
from astar_planner.perception.scan import Scan
from astar_planner.perception.surroundings import Surroundings

_FIRST_PERIOD_S, _LONGEST_PERIOD_S = 0.05, 0.5
_SCAN_PERIOD_S = 0.15  # of a slow lidar
_SPARE_M = 0.1
_DEAD_RECKONING_M = 0.25  # the farthest that it drives between two poses
_CRAWL_M_S = 0.05
_BEHIND = np.array([[-1.0, -0.5], [-1.0, 0.5]])


class Follower:
    """Give it a path, scans and surroundings as they come, and call `drive` at a steady rate."""

    def __init__(self, settings: FollowerSettings | None = None) -> None:
        self.settings = settings or FollowerSettings()
        self.events = EventLog()
        self.monitor = CollisionMonitor()
        self.base = BaseModel(self.settings.motion_model)
        self.estimator = MotionEstimator(self.base)
        self.speed_limit_m_s = math.inf
        self._drive = BaseDrive(self.base)
        self._progress = PathProgress(self.settings)
        self._scenes = SceneBuilder(self.settings)
        self._look_ahead, self._stop = LookAhead(), SafeStop()
        self._status = StatusKeeper(self.events)
        # Its own clock never runs back. It is ahead of the caller's by all the steps back in that.
        self._now_s, self._ahead_s = -math.inf, 0.0

    @property
    def velocity(self) -> Velocity:
        """The last command."""
        return self._drive.command

    @property
    def is_moving(self) -> bool:
        """Also between the pulses of a creep, and while the base rolls out after a halt."""
        return any(self._drive.velocity)

    @property
    def has_path(self) -> bool:
        return len(self._progress.path) > 0

    @property
    def status(self) -> FollowerStatus:
        return self._status.status if self.has_path else FollowerStatus.IDLE

    @property
    def message(self) -> str:
        return self._status.message if self.has_path else "No path to follow."

    def configure(self, settings: FollowerSettings) -> None:
        self.settings = self._progress.settings = settings
        self._scenes.configure(settings)

    def follow(self, path: Floats) -> None:
        """N x 3 poses. An empty path brakes the robot, so go on calling `drive`."""
        self._progress.follow(path)

    def halt(self) -> None:
        """Note that the base has been told to stop at once."""
        self._drive.halt()

    def see(self, sensor: str, scan: Scan, received_s: float | None = None) -> None:
        """Without `received_s`, the scan counts as arriving at the next command."""
        if self._ahead_s and scan.stamp_s:
            scan = dataclasses.replace(scan, stamp_s=scan.stamp_s + self._ahead_s)
        self.monitor.see(sensor, scan, None if received_s is None else received_s + self._ahead_s)

    def expect(self, surroundings: Surroundings) -> None:
        self._scenes.expect(surroundings._replace(stamp_s=surroundings.stamp_s + self._ahead_s))
        self.monitor.timings = surroundings.timings

    def limit_speed(self, m_s: float | None) -> None:
        """A top speed below `max_speed_m_s`, or None to lift it."""
        self.speed_limit_m_s = m_s if m_s and m_s > 0 else math.inf

    def reckoned(self, robot: Pose, now_s: float) -> Pose:
        """A pose that a slow localiser has given before, brought up to date."""
        return self.estimator.reckoned(robot, now_s + self._ahead_s)

    def drive(self, robot: Pose, now_s: float, pose_stamp_s: float | None = None) -> Velocity:
        """The next command. `robot` is the pose as it was at `pose_stamp_s`, by default now."""
        robot = Pose(*checked_coordinates("pose", robot))
        period_s = now_s + self._ahead_s - self._now_s
        if period_s <= 1e-9:
            self._ahead_s -= min(period_s, 0)
            if period_s < -_LONGEST_PERIOD_S:  # a simulator or a bag has started over
                self.halt()
            return self.velocity
        self._now_s = now_s + self._ahead_s
        if period_s > _LONGEST_PERIOD_S:  # the base has stopped for want of commands
            self._drive, period_s = BaseDrive(self.base), _FIRST_PERIOD_S
        stamp_s = min(pose_stamp_s or now_s, now_s) + self._ahead_s
        # Nobody knows how strong the brakes are, so a sudden stop teaches nothing.
        self.estimator.update(robot, stamp_s, self._now_s, learns=not self._drive.is_halting)
        self.monitor.update(self.settings, self.estimator, self._scenes.reach_m, self._now_s)

        velocity = self._safe_velocity(period_s) if self.has_path or self.is_moving else Velocity()
        if velocity is None and self.velocity.speed_m_s > _CRAWL_M_S:
            cause = "Something is nearer than the robot can stop at its usual rate."
            self.events.record(now_s, robot, "HARD_BRAKING", cause)
        self._drive.send(velocity, self.settings, self._now_s, period_s)
        self._report(robot, now_s)
        return self.velocity

    def _safe_velocity(self, period_s: float) -> Velocity | None:
        """None for a sudden stop. It steers from where the commands already sent will lead, which
        hides the base's delay from the steering law, as in a Smith predictor."""
        now_s, velocity = self._now_s, self._drive.velocity
        limits = self._drive.limits(self.settings, self.speed_limit_m_s)
        pose, (coming, curvature) = self.estimator.pose, self.base.coming(now_s)
        predicted = pose.apply(coming)
        scene = self._scenes.around(pose, self.monitor, self.estimator, now_s)
        place = predicted, velocity, curvature
        steering = self._progress.steering(place, limits, scene, now_s)

        choice, top_m_s = Choice(), min(limits.speed_m_s, self._speed_for_sensors())
        if steering and top_m_s > 0:
            choice = self._look_ahead.choose(
                scene, steering, top_m_s, self._sees_behind, self.settings, now_s
            )
        if self._drive.is_halting or (any(velocity) and scene.touches_between(pose, coming)):
            return None
        return self._stop.next_velocity(scene, steering, choice, place, period_s)

    def _sees_behind(self) -> bool:
        return bool(np.all(self.monitor.covers(_BEHIND, self.estimator.odometry)))

    def _speed_for_sensors(self) -> float:
        """Slow enough to stop within what they see, and slower while they are silent."""
        settings, silent_s = self.settings, self.monitor.stalest(self._now_s)[0]
        sight_m = min(self.monitor.range_m, self._scenes.sight_m)
        room_m = max(sight_m - settings.enclosing_radius_m - _SPARE_M, _SPARE_M)
        top_m_s = min(
            settings.max_speed_m_s,
            settings.speed_to_stop_within(room_m, self.base.traits.response_s + _SCAN_PERIOD_S),
            _DEAD_RECKONING_M / self.estimator.unconfirmed_s,
        )
        if silent_s > 2 * _SCAN_PERIOD_S:  # a scan is overdue
            top_m_s = min(top_m_s, max(self._drive.velocity.speed_m_s, _CRAWL_M_S))
        return top_m_s * min(2 - 2 * silent_s / settings.scan_timeout_s, 1)

    def _report(self, robot: Pose, now_s: float) -> None:
        settings, (silent_s, sensor) = self.settings, self.monitor.stalest(self._now_s)
        if self.has_path and self.base.is_stalled:
            self._status.stalled(robot, now_s)
        elif self.has_path and silent_s >= settings.scan_timeout_s:
            self._status.blind(sensor, robot, now_s)
        elif self.has_path and self._progress.is_under_way:
            is_yielding, timeout_s = self._look_ahead.is_yielding, settings.progress_timeout_s
            self._status.driving(self._drive.velocity, is_yielding, timeout_s, robot, now_s)
        else:
            self._status.rest()
