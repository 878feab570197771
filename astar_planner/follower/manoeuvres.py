"""A path with headings, cut into the stretches that can be driven without stopping."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.geometry.pose import Pose

_STANDING = 1e-6  # metres or radians: a smaller step is only rounding
_SHARPEST_BEND_RAD = 0.5
_SEARCH_AHEAD_M = 0.5


class Manoeuvre:
    """A drive in one gear, a slide, or a turn on the spot.

    Its length counts the origin's travel and the swing of a point `arm_m` from it, so that
    progress has the same meaning in all three.
    """

    def __init__(self, poses: Floats, arm_m: float, slides: bool) -> None:
        self._scale = np.array([1, 1, arm_m])
        self._points = np.column_stack([poses[:, :2], np.unwrap(poses[:, 2])]) * self._scale
        self._steps = np.diff(self._points, axis=0)
        self._along_m = np.append(0, np.cumsum(np.linalg.norm(self._steps, axis=1)))
        self.is_spin = bool(np.hypot(*self._steps[0, :2]) < _STANDING)
        # On wheels that cannot slide, an error in heading must not pass for progress.
        self._axes = slice(2, 3) if self.is_spin else slice(0, 3 if slides else 2)
        self.done_m = 0.0

    @property
    def left_m(self) -> float:
        return float(self._along_m[-1]) - self.done_m

    def pose_at(self, along_m: float) -> Pose:
        """Its yaw is not wrapped, so differences are the angles really turned."""
        point = np.array([np.interp(along_m, self._along_m, axis) for axis in self._points.T])
        return Pose(*(point / self._scale).tolist())

    def sharpest_within(self, distance_m: float) -> float:
        """The highest curvature of a drive in the stretch ahead."""
        x, y, swing = self._steps[self._ahead(distance_m)].T
        return float((np.abs(swing) / np.hypot(x, y)).max() / self._scale[2])

    def advance(self, robot: Pose) -> None:
        """Move on to the nearest place a little way ahead, never back."""
        near = self._ahead(_SEARCH_AHEAD_M)
        yaw = robot.yaw + math.tau * round((self.pose_at(self.done_m).yaw - robot.yaw) / math.tau)
        offsets = ([robot.x, robot.y, yaw] * self._scale - self._points[near])[:, self._axes]
        steps = self._steps[near, self._axes]
        shares = ((offsets * steps).sum(axis=1) / (steps * steps).sum(axis=1)).clip(0, 1)
        nearest = np.linalg.norm(offsets - shares[:, None] * steps, axis=1).argmin()
        begin_m, end_m = self._along_m[near.start + nearest :][:2]
        self.done_m = max(self.done_m, float(begin_m + shares[nearest] * (end_m - begin_m)))

    def _ahead(self, distance_m: float) -> slice:
        ends_m = self.done_m, self.done_m + distance_m
        first, last = np.searchsorted(self._along_m[:-1], ends_m, "right")
        return slice(first - 1, last)


def manoeuvres_of(path: Floats, arm_m: float, slides: bool) -> list[Manoeuvre]:
    """Cut at every cusp and corner, and on both sides of each turn on the spot."""
    steps = np.diff(path, axis=0)
    moves, turns = steps[:, :2] @ [1, 1j], np.angle(np.exp(1j * steps[:, 2]))
    kept = (np.abs(moves) >= _STANDING) | (np.abs(turns) >= _STANDING)
    if not kept.any():
        return []
    path, moves, turns = path[np.append(True, kept)], moves[kept], turns[kept]
    spins = np.abs(moves) < _STANDING
    breaks = np.where(
        spins[1:] | spins[:-1],
        (spins[1:] != spins[:-1]) | (turns[1:] * turns[:-1] < 0),
        np.abs(np.angle(moves[1:] * moves[:-1].conj())) > _SHARPEST_BEND_RAD,
    )
    cuts = [0, *(np.flatnonzero(breaks) + 1), len(moves)]
    return [Manoeuvre(path[first : last + 1], arm_m, slides) for first, last in pairwise(cuts)]
