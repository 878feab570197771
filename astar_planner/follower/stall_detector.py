"""Noticing that commands bring no motion: an emergency stop, dead motors or a frozen pose."""

from __future__ import annotations

import math

from astar_planner.follower.motion_estimator import MotionEstimator
from astar_planner.follower.velocity import Velocity
from astar_planner.geometry.pose import Pose

_LEAST_SHARE = 0.3  # of the commanded motion
_TRIAL_S, _TRIAL_M, _TRIAL_NOISES = 0.6, 0.04, 12
_METRES_PER_RADIAN = 0.3
_PROBE_M_S = 0.05
_FIRST_REST_S, _LONGEST_REST_S = 1.5, 12.0


class StallDetector:
    """Once stalled, it allows only slow, short probes, until one of them is seen to move the robot.

    If the pose is what failed, each probe really moves it, so they grow rare.
    """

    def __init__(self) -> None:
        self.is_stalled = False
        self._rest_s, self._probe_at_s = _FIRST_REST_S, -math.inf
        self._trial: tuple[float, Pose, Pose] | None = None  # its first time, pose and odometry
        self._may_drive = True

    def watch(
        self, robot: Pose, stamp_s: float, estimator: MotionEstimator, is_obeyed: bool
    ) -> None:
        odometry = estimator.odometry_at(stamp_s)
        if self._trial is None or not is_obeyed or stamp_s < self._probe_at_s:
            self._trial = stamp_s, robot, odometry
        began_s, first_pose, first_odometry = self._trial
        enough_m = _TRIAL_M + _TRIAL_NOISES * max(
            estimator.noise_m, _METRES_PER_RADIAN * estimator.noise_rad
        )
        expected_m = _size_m(first_odometry, odometry)
        if expected_m >= enough_m and stamp_s - began_s >= _TRIAL_S:
            self._judge(_size_m(first_pose, robot) < _LEAST_SHARE * expected_m, stamp_s)
            self._trial = stamp_s, robot, odometry
        elif self.is_stalled:
            sent_m = _size_m(first_odometry, estimator.odometry.apply(estimator.coming))
            self._may_drive = stamp_s >= self._probe_at_s and sent_m < 1.2 * enough_m

    def allowed(self, velocity: Velocity) -> Velocity:
        if not self.is_stalled:
            return velocity
        pace_m_s = math.hypot(velocity.speed_m_s, _METRES_PER_RADIAN * velocity.turn_rad_s)
        return velocity.times(self._may_drive * _PROBE_M_S / max(pace_m_s, _PROBE_M_S))

    def _judge(self, is_stalled: bool, now_s: float) -> None:
        self._rest_s = min(2 * self._rest_s, _LONGEST_REST_S) if self.is_stalled else _FIRST_REST_S
        self._probe_at_s = now_s + self._rest_s if is_stalled else -math.inf
        self.is_stalled, self._may_drive = is_stalled, False


def _size_m(start: Pose, end: Pose) -> float:
    x, y, yaw = start.inverse().apply(end)
    return math.hypot(x, y, _METRES_PER_RADIAN * yaw)
