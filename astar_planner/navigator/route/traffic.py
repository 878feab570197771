"""What a path risks among things that move, and ways to bend it clear of where they will be."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.geometry.pose import step_lengths
from astar_planner.path.joining import facing_along
from astar_planner.path.meeting import Movers

_TIMES_S = np.arange(0.25, 4.01, 0.25)
# Allowing for lateness makes the path pass behind a walker.
_LATE_S = 0.8
_RISK_M = 3.0  # the detour that it is worth to avoid one moment of certain contact
_OFFSETS_M = (0.4, 0.8, 1.2)
_SHORTEST_BEND_M = 1.0
_NEAR_M = 4.0


class Traffic(NamedTuple):
    movers: Floats = np.empty((0, 6))  # as in Surroundings
    speed_m_s: float = 0.0  # at which the robot is expected to drive
    radius_m: float = 0.0

    def is_near(self, x: float, y: float) -> bool:
        return bool((np.hypot(self.movers[:, 0] - x, self.movers[:, 1] - y) < _NEAR_M).any())

    def risk_m(self, poses: Floats) -> float:
        """As a cost, in weighted metres."""
        return float(self._risks_m(poses).sum()) if len(self.movers) else 0.0

    def bends_of(self, poses: Floats, spacing_m: float) -> Iterator[Floats]:
        """The path, bulged to either side where its risk is highest."""
        along_m = np.append(0, np.cumsum(step_lengths(poses)))
        peak_m = max(self.speed_m_s * _TIMES_S[self._risks_m(poses).argmax()], _SHORTEST_BEND_M)
        end = min(int(np.searchsorted(along_m, 2 * peak_m + _SHORTEST_BEND_M)), len(poses) - 1)
        if along_m[end] < peak_m + _SHORTEST_BEND_M:
            return
        # Finer than the path, since the bulge stretches it.
        at_m = np.linspace(0, along_m[end], 3 * math.ceil(along_m[end] / spacing_m))
        line = _points_at(at_m, along_m, poses)
        bulge = np.sin(np.interp(at_m, [0, peak_m, along_m[end]], [0, math.pi / 2, math.pi])) ** 2
        heading = poses[np.searchsorted(along_m, peak_m), 2]
        aside = bulge[:, None] * [-math.sin(heading), math.cos(heading)]
        for offset_m in (side * size_m for size_m in _OFFSETS_M for side in (-1, 1)):
            if abs(offset_m) <= peak_m / 2:
                bent = line + offset_m * aside
                bent_m = np.append(0, np.cumsum(step_lengths(bent)))
                evenly_m = np.linspace(0, bent_m[-1], math.ceil(bent_m[-1] / spacing_m) + 1)
                points = _points_at(evenly_m, bent_m, bent)
                yield np.vstack([facing_along(points, poses[end, 2]), poses[end + 1 :]])

    def _risks_m(self, poses: Floats) -> Floats:
        """At each of the times, from the worst mover."""
        movers = Movers(self.movers, self.radius_m)
        return _RISK_M * movers.risks_along(poses, self.speed_m_s, _TIMES_S, _LATE_S)


def _points_at(wanted_m: Floats, along_m: Floats, poses: Floats) -> Floats:
    return np.column_stack([np.interp(wanted_m, along_m, axis) for axis in poses.T[:2]])
