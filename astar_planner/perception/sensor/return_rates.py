"""How likely a beam is to return from a surface, by its range and its slant."""

from __future__ import annotations

import math

import numpy as np

from astar_planner.common.arrays import Floats, Indices, Mask
from astar_planner.perception.sensor.sectors import SECTOR_RAD, SECTORS

RANGES_M = np.array([1.0, 2, 3, 4, 6, 8, 12, 16])  # where each row but the last ends
SLANTS_RAD = np.radians([45, 70])  # and each column
# Until it has shown otherwise, a lidar is taken to see all but what is far off or grazed.
_PRIOR = 0.9 * np.outer(np.append(RANGES_M <= 8, False), [1, 1, 0]).ravel()
_PRIOR_BEAMS, _MOST_BEAMS = 10, 2000  # the surfaces change from room to room
_LEAST_LOST = 0.003
_ROUGHNESS_M = 0.05
_NEIGHBOURS = (np.arange(SECTORS) + np.array([[-1], [1]])) % SECTORS


class ReturnRates:
    def __init__(self) -> None:
        self._returned, self._sent = np.zeros((2, len(_PRIOR)))
        self._rates = _PRIOR

    @property
    def table(self) -> Floats:
        """By range and slant. NaN where too few beams have been sent."""
        return np.where(self._sent > _PRIOR_BEAMS, self._rates, np.nan).reshape(-1, 3)

    @property
    def reliability(self) -> float:
        """From 0 to 1: how much a loss tells, in log odds, beside one from the best of lidars."""
        lost = (self._sent.sum() - self._returned.sum()) / (self._sent.sum() + _PRIOR_BEAMS)
        return math.log(max(lost, _LEAST_LOST), _LEAST_LOST)

    def square_on(self, ranges_m: Floats) -> Floats:
        return self._rates[3 * np.searchsorted(RANGES_M, ranges_m)]

    def update(self, expected_m: Floats, sent: Mask, returned: Mask) -> Floats:
        """Learn from the beams that were `sent` at surfaces, which lie at the ranges expected (NaN
        for none) in each sector. Returns those ranges, and the chance of a return from each."""
        cells, is_expected = _cells(expected_m), expected_m > 0
        sent = sent & is_expected
        kept = _MOST_BEAMS / np.maximum(self._sent, _MOST_BEAMS)
        self._sent = kept * self._sent + np.bincount(cells, sent, len(_PRIOR))
        self._returned = kept * self._returned + np.bincount(cells, sent & returned, len(_PRIOR))
        self._rates = (self._returned + _PRIOR_BEAMS * _PRIOR) / (self._sent + _PRIOR_BEAMS)
        return np.array([expected_m, self._rates[cells] * is_expected])


def _cells(ranges_m: Floats) -> Indices:
    depths_m = np.fmin(*np.abs(ranges_m[_NEIGHBOURS] - ranges_m)) - _ROUGHNESS_M
    slants_rad = np.fmax(np.arctan2(depths_m, SECTOR_RAD * ranges_m), 0)
    return 3 * np.searchsorted(RANGES_M, ranges_m) + np.searchsorted(SLANTS_RAD, slants_rad)
