"""Where the robot has been lately, so that each scan is placed where it was taken."""

from __future__ import annotations

from bisect import bisect_left
from collections import deque

from astar_planner.geometry.pose import Pose, wrap_angle

_POSES_KEPT = 1000
# Motion beyond these, plus what the fastest robot could do in the time, is a relocalisation.
_JUMP_M, _TOP_SPEED_M_S = 0.25, 2.0
_JUMP_RAD, _TOP_TURN_RAD_S = 0.25, 4.0


class PoseHistory:
    def __init__(self) -> None:
        self._stamps: deque[float] = deque(maxlen=_POSES_KEPT)
        self._poses: deque[Pose] = deque(maxlen=_POSES_KEPT)
        self._jumped_s = -float("inf")

    @property
    def latest(self) -> Pose | None:
        return self._poses[-1] if self._poses else None

    def add(self, pose: Pose, stamp_s: float) -> bool:
        """Returns whether the pose jumped. The past is then dropped: it was in another place."""
        jumped = False
        if self._poses:
            last, elapsed_s = self._poses[-1], abs(stamp_s - self._stamps[-1])
            jumped = (
                last.distance_to(pose) > _JUMP_M + _TOP_SPEED_M_S * elapsed_s
                or abs(wrap_angle(pose.yaw - last.yaw)) > _JUMP_RAD + _TOP_TURN_RAD_S * elapsed_s
            )
        while self._poses and (jumped or self._stamps[-1] >= stamp_s):
            self._poses.pop()
            self._stamps.pop()
        if jumped:
            self._jumped_s = stamp_s
        self._poses.append(pose)
        self._stamps.append(stamp_s)
        return jumped

    def has_passed(self, stamp_s: float) -> bool:
        return bool(self._stamps) and self._stamps[-1] >= stamp_s

    def at(self, stamp_s: float, slack_s: float = 0.0) -> Pose | None:
        """The pose at a time, interpolated. None if that is over `slack_s` after the latest pose,
        or before a jump."""
        if not self._poses or not self._jumped_s <= stamp_s <= self._stamps[-1] + slack_s:
            return None
        after = bisect_left(self._stamps, stamp_s)
        if after in (0, len(self._poses)):
            return self._poses[-1 if after else 0]
        first, second = self._poses[after - 1], self._poses[after]
        earlier_s = self._stamps[after - 1]
        fraction = (stamp_s - earlier_s) / (self._stamps[after] - earlier_s)
        return Pose(
            first.x + fraction * (second.x - first.x),
            first.y + fraction * (second.y - first.y),
            first.yaw + fraction * wrap_angle(second.yaw - first.yaw),
        )
