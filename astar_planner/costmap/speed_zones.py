"""Places where the robot must drive slowly."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from numbers import Real

import numpy as np

from astar_planner.common.arrays import Bytes, Floats
from astar_planner.errors import InputError
from astar_planner.maps import Grid
from astar_planner.maps.grid import OCCUPIED
from astar_planner.maps.resample import resampled

_STANDSTILL = 255  # as a slowness, of which 0 is top speed


@dataclass(frozen=True, eq=False)
class SpeedMask:
    """As in Nav2's speed filter, a cell of value v above 0 limits the speed to
    `base + multiplier * v`: in percent of the top speed, or else in metres a second."""

    grid: Grid
    base: float = 0.0
    multiplier: float = 1.0
    in_percent: bool = True
    beside: SpeedMask | None = None  # another that holds too

    def __post_init__(self) -> None:
        numbers = self.base, self.multiplier
        if not all(isinstance(each, Real) and abs(each) <= sys.float_info.max for each in numbers):
            raise InputError("A speed mask's base and multiplier must be finite numbers.")

    def slowness_on(self, target: Grid, top_m_s: float) -> Bytes:
        """How much of the top speed each of the target's cells takes away."""
        limits = self.base + self.multiplier * np.arange(OCCUPIED + 1)
        shares = limits / (100 if self.in_percent else top_m_s)
        slowness = np.ceil(_STANDSTILL * (1 - shares) - 1e-6).clip(0, _STANDSTILL - 1)
        slowness[0], slowness[shares <= 0] = 0, 0  # to Nav2, a limit of 0 is no limit
        own = resampled(slowness.astype(np.uint8)[self.grid.occupancy.clip(0)], self.grid, target)
        return np.maximum(own, self.beside.slowness_on(target, top_m_s)) if self.beside else own


def share_of_top_speed(slowness: Bytes) -> Floats:
    return 1 - slowness / _STANDSTILL


def lost_time_as_terrain(slowness: Bytes, cost_weight: float) -> Bytes:
    """The terrain, from 0 to 100, on which a metre weighs as much more as it takes longer."""
    lost = 1 / share_of_top_speed(np.arange(_STANDSTILL, dtype=np.uint8)) - 1
    return (OCCUPIED * np.minimum(lost / max(cost_weight, 1e-9), 1)).astype(np.uint8)[slowness]
