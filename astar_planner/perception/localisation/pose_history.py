"""Where the robot has been lately, so that each scan is placed where it was taken."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import deque

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.geometry.pose import Pose, wrap_angle

_KEPT_S, _MOST_POSES = 2.0, 1000
_VELOCITY_OVER_S = 0.4
_MOST_NOISE = 0.05  # in m/s and rad/s: a jerky motion also looks like noise
# A pose this far from where its velocity led, beyond any real acceleration, is a relocalisation.
_JUMP_M, _ACCELERATION_M_S2 = 0.2, 5.0
_JUMP_RAD, _TURN_ACCELERATION_RAD_S2 = 0.2, 20.0


class PoseHistory:
    def __init__(self) -> None:
        self._stamps: deque[float] = deque(maxlen=_MOST_POSES)
        self._poses: deque[Pose] = deque(maxlen=_MOST_POSES)

    @property
    def latest(self) -> Pose | None:
        return self._poses[-1] if self._poses else None

    @property
    def latest_s(self) -> float:
        return self._stamps[-1] if self._stamps else -math.inf

    def add(self, pose: Pose, stamp_s: float) -> Pose | None:
        """If the pose has jumped, returns the correction, and applies it to the past as well."""
        correction = self._correction(pose, stamp_s) if len(self._poses) > 1 else None
        if correction:
            self._poses = deque(map(correction.apply, self._poses), _MOST_POSES)
        while self._stamps and self._stamps[-1] >= stamp_s:
            self._poses.pop()
            self._stamps.pop()
        self._poses.append(pose)
        self._stamps.append(stamp_s)
        while len(self._stamps) > 2 and self._stamps[1] < stamp_s - _KEPT_S:
            self._poses.popleft()
            self._stamps.popleft()
        return correction

    def at(self, stamp_s: float) -> Pose:
        """The pose at a time: interpolated, or carried on for a moment past the latest."""
        after = bisect_left(self._stamps, stamp_s)
        if after == 0 or len(self._poses) == 1:
            return self._poses[0]
        if after < len(self._poses):
            return self._along(after - 1, after, stamp_s)
        stamp_s = min(stamp_s, self.latest_s + _VELOCITY_OVER_S)
        return self._along(self._index_before(stamp_s - self.latest_s), -1, stamp_s)

    def yaws_at(self, stamps_s: Floats) -> Floats:
        """Unwrapped, so that their differences are turns."""
        yaws = [self._poses[0].yaw]
        for pose in self._poses:
            yaws.append(yaws[-1] + wrap_angle(pose.yaw - yaws[-1]))
        return np.interp(stamps_s, list(self._stamps), yaws[1:])

    def is_slower_than(self, m_s: float, rad_s: float) -> bool:
        """Whether the robot's recent speed is under these, as far as its pose's noise shows."""
        first = self._index_before(_VELOCITY_OVER_S)
        times_s = np.array(self._stamps)[first:]
        if len(times_s) < 2:
            return False
        poses = np.array(self._poses)[first:]
        poses[:, 2] = np.unwrap(poses[:, 2])
        times_s, poses = times_s - times_s.mean(), poses - poses.mean(axis=0)
        rates = times_s @ poses / (times_s @ times_s)
        # Steady braking is smooth, so only what is left after three differences counts as noise.
        rough = np.diff(poses, 3, axis=0)
        noise = np.sqrt((rough**2).sum(axis=0) / (20 * max(len(rough), 1)) / (times_s @ times_s))
        x, y, yaw = np.maximum(np.abs(rates) - np.minimum(2 * noise, _MOST_NOISE), 0)
        return math.hypot(x, y) < m_s and yaw < rad_s

    def _index_before(self, seconds: float) -> int:
        """Of a pose about this much older than the latest."""
        index = bisect_left(self._stamps, self.latest_s - seconds - 1e-6)
        return max(min(index, len(self._stamps) - 2), 0)

    def _along(self, first: int, second: int, stamp_s: float) -> Pose:
        """At a steady velocity through two poses."""
        start, end = self._poses[first], self._poses[second]
        share = (stamp_s - self._stamps[first]) / (self._stamps[second] - self._stamps[first])
        return Pose(
            start.x + share * (end.x - start.x),
            start.y + share * (end.y - start.y),
            start.yaw + share * wrap_angle(end.yaw - start.yaw),
        )

    def _correction(self, pose: Pose, stamp_s: float) -> Pose | None:
        first = self._index_before(_VELOCITY_OVER_S)
        expected = self._along(first, -1, stamp_s)
        drift_s2 = abs((stamp_s - self._stamps[-1]) * (stamp_s - self._stamps[first])) / 2

        def is_far(other: Pose) -> bool:
            return (
                expected.distance_to(other) > _JUMP_M + _ACCELERATION_M_S2 * drift_s2
                or abs(wrap_angle(other.yaw - expected.yaw))
                > _JUMP_RAD + _TURN_ACCELERATION_RAD_S2 * drift_s2
            )

        if not is_far(pose):
            return None
        if is_far(self._poses[-1]):
            # That velocity came from an unnoticed jump. Corrections would preserve it for ever.
            while len(self._poses) > 1:
                self._poses.popleft()
                self._stamps.popleft()
            return None
        return pose.apply(expected.inverse())
