"""Where the robot is now, from poses that jitter or come seldom, and from the base's model."""

from __future__ import annotations

import math
from collections import deque

from astar_planner.follower.base.model import BaseModel
from astar_planner.geometry.pose import Pose

_SMOOTHING_S = 0.8
_FIRST_POSE_PERIOD_S, _LONGEST_POSE_PERIOD_S = 0.4, 1.0


class MotionEstimator:
    """Call `update` before each command."""

    def __init__(self, base: BaseModel) -> None:
        self.base = base
        # Dead reckoning from the commands alone, which no fault of localisation can disturb.
        self.odometry = Pose(0.0, 0.0)
        self._now_s = self._stamp_s = self._changed_s = -math.inf
        self._measured = self._smoothed = Pose(math.nan, math.nan)
        self._periods_s = deque([_FIRST_POSE_PERIOD_S], maxlen=5)

    @property
    def pose(self) -> Pose:
        """Where the robot is now, without the jitter."""
        return self._smoothed.apply(self.base.motion(self._stamp_s, self._now_s))

    @property
    def pose_period_s(self) -> float:
        return sorted(self._periods_s)[len(self._periods_s) // 2]

    @property
    def unconfirmed_s(self) -> float:
        """For how long it may have to rely on the commands alone."""
        unchanged_s = min(self._now_s - self._changed_s, _LONGEST_POSE_PERIOD_S)
        return max(self.pose_period_s, unchanged_s)

    def reckoned(self, robot: Pose, now_s: float) -> Pose:
        """The same pose if it is news. If it is a repeat, where the commands have led since."""
        is_repeat = robot == self._measured
        return robot.apply(self.base.motion(self._stamp_s, now_s)) if is_repeat else robot

    def odometry_at(self, time_s: float) -> Pose:
        return self.odometry.apply(self.base.motion(time_s, self._now_s).inverse())

    def update(self, robot: Pose, stamp_s: float, now_s: float, learns: bool) -> None:
        if self._now_s > -math.inf:
            self.odometry = self.odometry.apply(self.base.motion(self._now_s, now_s))
        self._now_s = now_s
        if robot == self._measured:  # it may be standing, or a slow localiser has no news yet
            stamp_s = min(stamp_s, now_s - self.pose_period_s)
            if stamp_s <= self._stamp_s + 1e-6:
                return
        else:
            if 0 < stamp_s - self._changed_s < math.inf:
                self._periods_s.append(min(stamp_s - self._changed_s, _LONGEST_POSE_PERIOD_S))
            self._changed_s = stamp_s
        since_s, self._measured, self._stamp_s = self._stamp_s, robot, stamp_s
        if not self.base.observe(stamp_s, robot, learns):
            self._smoothed = robot
            return
        # Believe at once what is too large to be jitter, and the rest only slowly.
        expected = self._smoothed.apply(self.base.motion(since_s, stamp_s))
        slowly = min((stamp_s - since_s) / _SMOOTHING_S, 1)
        x, y, yaw = expected.inverse().apply(robot)
        shift = max(slowly, 1 - 4 * self.base.noise_m / (math.hypot(x, y) + 1e-12))
        turn = max(slowly, 1 - 3 * self.base.noise_rad / (abs(yaw) + 1e-12))
        self._smoothed = expected.apply(Pose(shift * x, shift * y, turn * yaw))
