"""Noticing that a robot gets no nearer to its goal, whether it stands or paces to and fro."""

from __future__ import annotations

import math

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.geometry.pose import Pose, step_lengths, wrap_angle

_PROGRESS_M = 0.1
_PLACE_M = 0.5  # the grain in which places, and the distances left from them, are remembered
_MOVED_M = 0.2
_TURN_M_PER_RAD = 0.3  # turning to face the way is progress too


class ProgressWatchdog:
    """Progress is less distance left than ever before. A detour sets that record back, but only
    from a place and a distance that are new to this goal. Those run out, so every goal ends."""

    def __init__(self, now_s: float) -> None:
        self._progressed_s = now_s
        self._least_left_m = math.inf
        self._place: Pose | None = None
        self._known: set[tuple[float, ...]] = set()

    def stalled_for_s(self, now_s: float) -> float:
        return now_s - self._progressed_s

    def excuse(self, now_s: float) -> None:
        self._progressed_s = now_s

    def follow(self, robot: Pose, poses: Floats, beyond_m: float, now_s: float) -> None:
        """The robot is on this path, and has `beyond_m` to go from its end."""
        turn = abs(wrap_angle(poses[:2][-1, 2] - robot.yaw)) + turn_on_the_spot_rad(poses[1:])
        self.update(robot, step_lengths(poses).sum() + beyond_m + _TURN_M_PER_RAD * turn, now_s)

    def update(self, robot: Pose, left_m: float, now_s: float) -> None:
        situation = tuple(value // _PLACE_M for value in (robot.x, robot.y, left_m))
        has_moved = self._place is None or robot.distance_to(self._place) > _MOVED_M
        is_new = has_moved and situation not in self._known
        if is_new or left_m < self._least_left_m - _PROGRESS_M:
            self._progressed_s, self._least_left_m, self._place = now_s, left_m, robot
        if has_moved:
            self._known.add(situation)


def turn_on_the_spot_rad(poses: Floats) -> float:
    turns = np.diff(poses[:, 2])[step_lengths(poses) == 0]
    return float(np.abs((turns + math.pi) % math.tau - math.pi).sum())
