"""Turns a path into velocities from which the robot can always stop short of what it knows of."""

from __future__ import annotations

import math

from astar_planner.common.arrays import Floats
from astar_planner.common.event_log import EventLog
from astar_planner.follower.braking import SafeStop
from astar_planner.follower.choices import Choice
from astar_planner.follower.collision_monitor import CollisionMonitor
from astar_planner.follower.look_ahead import LookAhead
from astar_planner.follower.motion_estimator import MotionEstimator
from astar_planner.follower.path_progress import PathProgress
from astar_planner.follower.rollout import Scene
from astar_planner.follower.scene import SceneBuilder
from astar_planner.follower.settings import FollowerSettings
from astar_planner.follower.stall_detector import StallDetector
from astar_planner.follower.status import FollowerStatus, StatusKeeper
from astar_planner.follower.steering import Steering
from astar_planner.follower.velocity import Velocity
from astar_planner.geometry.pose import Pose, checked_coordinates
from astar_planner.perception.scan import Scan
from astar_planner.perception.surroundings import Surroundings

_FIRST_PERIOD_S, _LONGEST_PERIOD_S = 0.05, 0.5
_CHOOSE_EVERY_S = 0.09
_SCAN_PERIOD_S = 0.15
_SPARE_M = 0.1
_CRAWL_M_S = 0.05


class Follower:
    """Give it a path, scans and surroundings as they come, and call `drive` at a steady rate."""

    def __init__(self, settings: FollowerSettings | None = None) -> None:
        self.settings = settings or FollowerSettings()
        self.events = EventLog()
        self.monitor = CollisionMonitor()
        self.estimator = MotionEstimator()
        self.velocity = Velocity()  # the last command
        self._rolling = Velocity()  # the same, unless that outran the brakes
        self._progress = PathProgress(self.settings)
        self._scenes = SceneBuilder(self.settings)
        self._stall, self._stop = StallDetector(), SafeStop()
        self._status = StatusKeeper(self.events)
        self._look_ahead, self._chosen_s = LookAhead(), -math.inf
        self._steering: Steering | None = None
        self.speed_limit_m_s = math.inf
        self._now_s: float | None = None

    @property
    def has_path(self) -> bool:
        return len(self._progress.path) > 0

    @property
    def status(self) -> FollowerStatus:
        return self._status.status if self.has_path else FollowerStatus.IDLE

    @property
    def message(self) -> str:
        return self._status.message if self.has_path else "No path to follow."

    @property
    def is_stuck(self) -> bool:
        return self.status is FollowerStatus.NO_PROGRESS

    def configure(self, settings: FollowerSettings) -> None:
        self.settings = settings
        self._scenes.configure(settings)
        self._progress.configure(settings)

    def follow(self, path: Floats) -> None:
        """N x 3 poses. An empty path brakes the robot, so go on calling `drive`."""
        self._progress.follow(path)

    def halt(self) -> None:
        """Note that the base has been told to stop at once."""
        self.velocity = Velocity()

    def see(self, sensor: str, scan: Scan, received_s: float | None = None) -> None:
        """Without `received_s`, the scan counts as arriving at the next command."""
        self.monitor.see(sensor, scan, received_s)

    def expect(self, surroundings: Surroundings) -> None:
        self._scenes.expect(surroundings)

    def limit_speed(self, m_s: float | None) -> None:
        """A top speed below `max_speed_m_s`, or None to lift it."""
        self.speed_limit_m_s = m_s if m_s and m_s > 0 else math.inf

    def drive(self, robot: Pose, now_s: float, pose_stamp_s: float | None = None) -> Velocity:
        """The next command. `robot` is the pose as it was at `pose_stamp_s`, by default now."""
        robot = Pose(*checked_coordinates("pose", robot))
        elapsed_s = _FIRST_PERIOD_S if self._now_s is None else now_s - self._now_s
        if elapsed_s == 0:
            return self.velocity
        if elapsed_s < 0:  # a simulator or a bag has started over
            self.monitor, self.estimator = CollisionMonitor(), MotionEstimator()
            self._stall = StallDetector()
        self._now_s = now_s
        if not 0 < elapsed_s <= _LONGEST_PERIOD_S:  # the base has stopped for want of commands
            self.velocity = self._rolling = Velocity()
            elapsed_s = _FIRST_PERIOD_S
        self._estimate(robot, min(pose_stamp_s or now_s, now_s), elapsed_s, now_s)
        if self.has_path or any(self.velocity):
            self._command(elapsed_s, now_s)
        self._report(robot, now_s)
        return self.velocity

    def _estimate(self, robot: Pose, stamp_s: float, elapsed_s: float, now_s: float) -> None:
        settings = self.settings
        limits = settings.acceleration_m_s2, settings.turn_acceleration_rad_s2
        coasting = self._rolling.towards(Velocity(), *(each * elapsed_s for each in limits))
        self._rolling = self.velocity if any(self.velocity) else coasting
        # Nobody knows how strong the brakes are, so a sudden stop teaches nothing.
        is_obeyed = self._rolling == self.velocity
        self.estimator.advance(self._rolling, elapsed_s, now_s)
        self.estimator.observe(robot, stamp_s, is_obeyed)
        was_stalled = self._stall.is_stalled
        self._stall.watch(robot, stamp_s, self.estimator, is_obeyed)
        if was_stalled and not self._stall.is_stalled:
            self.estimator.unlearn()  # what it learned while the pose or the motors failed is wrong
        self.monitor.update(settings, self.estimator, self._scenes.reach_m, now_s)

    def _command(self, period_s: float, now_s: float) -> None:
        pose, coming = self.estimator.pose, self.estimator.coming
        predicted = pose.apply(coming)
        scene = self._scenes.around(pose, self.monitor, self.estimator, now_s)
        steering = self._progress.steering(
            predicted,
            self.velocity,
            self._status.is_held_up,
            scene.has_room_to_turn(predicted),
            now_s,
        )
        choice = self._choose(scene, steering, now_s)

        velocity = None
        is_too_late = any(self.velocity) and scene.touches_between(pose, coming)
        if self._rolling == self.velocity and not is_too_late:  # a sudden stop runs its course
            velocity = self._stop.next_velocity(
                scene, steering, choice, predicted, self.velocity, period_s
            )
        if velocity is None and self.velocity.speed_m_s > _CRAWL_M_S:
            cause = "Something is nearer than the robot can stop at its usual rate."
            self.events.record(now_s, pose, "HARD_BRAKING", cause)
        self.velocity = self._stall.allowed(velocity or Velocity())
        if self._stall.is_stalled:
            self._rolling = self.velocity

    def _choose(self, scene: Scene, steering: Steering | None, now_s: float) -> Choice:
        top_m_s = self._top_speed(self.monitor.stalest(now_s)[0])
        is_due = abs(now_s - self._chosen_s) >= _CHOOSE_EVERY_S or steering is not self._steering
        self._steering = steering
        if steering is None or top_m_s <= 0:
            return Choice()
        if is_due:
            may_swerve = self._scenes.knows_floor(now_s)
            tolerance_m = self.settings.arrival_tolerance_m
            self._look_ahead.choose(scene, steering, top_m_s, may_swerve, tolerance_m)
            self._chosen_s = now_s
        return self._look_ahead.choice

    def _report(self, robot: Pose, now_s: float) -> None:
        settings, (silent_s, sensor) = self.settings, self.monitor.stalest(now_s)
        if self.has_path and self._stall.is_stalled:
            self._status.stalled(robot, now_s)
        elif self.has_path and silent_s >= settings.scan_timeout_s:
            self._status.blind(sensor, robot, now_s)
        elif self.has_path and self._steering:
            is_yielding, timeout_s = self._look_ahead.is_yielding, settings.progress_timeout_s
            self._status.driving(self.velocity, is_yielding, timeout_s, robot, now_s)
        else:
            self._status.rest()

    def _top_speed(self, silent_s: float) -> float:
        """Slow enough to stop within what the sensors see, and slower while they are silent."""
        settings = self.settings
        sight_m = min(self.monitor.range_m, self._scenes.sight_m)
        room_m = max(sight_m - settings.enclosing_radius_m - _SPARE_M, _SPARE_M)
        reaction_s = self.estimator.response_s + _SCAN_PERIOD_S
        top_m_s = min(settings.max_speed_m_s, settings.speed_to_stop_within(room_m, reaction_s))
        return min(
            self.speed_limit_m_s, top_m_s * min(2 - 2 * silent_s / settings.scan_timeout_s, 1)
        )
