"""Which of a lidar's bearings can be trusted.

Beams that are silent where something should return them may be dead, or may face glass or a pallet
that has gone. One scan cannot tell, so they are only suspect. Turning can: beams that work soon
return from something else, and dead ones also miss what their neighbours have just seen.
"""

from __future__ import annotations

import math
from enum import Enum, auto
from functools import lru_cache

import numpy as np

from astar_planner.common.arrays import Floats, Indices, Mask
from astar_planner.geometry.pose import Pose, wrap_angle
from astar_planner.perception.scan import Scan

# Some lidars vary their count of beams, so their past is kept by sectors of their own bearing.
SECTORS = 120
SECTOR_RAD = math.tau / SECTORS
ANGLES = SECTOR_RAD * np.arange(SECTORS)

_WIDE = 7  # sectors: 21 degrees can hide a person
# More than a person or a pallet, or than a swinging door, which may go between two scans.
_MISSED_M, _NEAR_M = 1.2, 2.3
_PROVEN_FOR_M = 5.0  # of driving, in which a silent mapped wall is taken for glass
_DEAD = 6.0  # the sum, over sectors and scans, of the chances to return that were missed
_FADES = 0.9  # in each scan


class Sight(Enum):
    CLEAR = auto()
    SUSPECT = auto()
    DEAD = auto()
    COVERED = auto()


def sector_of(angles: Floats) -> Indices:
    return np.rint(angles / SECTOR_RAD).astype(np.intp) % SECTORS


def layout_of(scan: Scan) -> tuple[Indices, Indices, Mask]:
    """Each beam's sector, the beam in the middle of each sector, and which sectors have one."""
    return _layout(len(scan.ranges), scan.angle_min, scan.angle_increment)


@lru_cache(maxsize=16)
def _layout(count: int, first: float, step: float) -> tuple[Indices, Indices, Mask]:
    beams = (((ANGLES - first) / step + 0.5) % (math.tau / abs(step))).astype(np.intp)
    return sector_of(first + step * np.arange(count, dtype=float)), beams % count, beams < count


def ahead_of(angle: float) -> Indices:
    """The sectors along the sensor's own bearing, and as far to each side as a person is wide."""
    return (round(angle / SECTOR_RAD) + np.arange(1 - _WIDE, _WIDE)) % SECTORS


class Sectors:
    """Every array has an entry for each sector."""

    def __init__(self) -> None:
        self.returned_s = np.full(SECTORS, -math.inf)
        self.suspected_s = np.full(SECTORS, math.inf)
        self.is_covered, self._missed_directions = np.zeros((2, SECTORS), bool)
        self._misses, self._suspected_rad = np.zeros((2, SECTORS))
        self._missed_m = np.zeros(SECTORS)  # the width of what it missed as it became suspect
        self._proven_m = np.full(SECTORS, -math.inf)
        self._sensor: Pose | None = None
        self._driven_m = self._turned_rad = 0.0

    @property
    def is_suspect(self) -> Mask:
        return self.suspected_s < math.inf

    def sight(self, angle: float) -> Sight:
        ahead = ahead_of(angle)
        if self.is_covered[ahead].any():
            return Sight.COVERED
        if self.suspected_s[ahead].min() == math.inf:
            return Sight.CLEAR
        return Sight.DEAD if self._misses[ahead].sum() >= _DEAD else Sight.SUSPECT

    def take_returns(self, sensor: Pose, returned: Mask, covered: Mask, now_s: float) -> None:
        last, self._sensor = self._sensor or sensor, sensor
        self._driven_m += last.distance_to(sensor)
        self._turned_rad += wrap_angle(sensor.yaw - last.yaw)
        self.returned_s[returned], self.is_covered = now_s, wide(covered & ~returned)
        self._missed_directions &= not returned.any()
        self._proven_m[returned] = self._driven_m
        if self.is_suspect.any():
            # After a whole turn with nothing to return from, there is no reason left to suspect.
            is_cleared = np.abs(self._turned_rad - self._suspected_rad) >= math.tau
            is_cleared &= self.is_suspect & (self._misses == 0)
            self._proven_m[is_cleared] = self._driven_m
            # Nor is there once the beams that missed something work again.
            runs = _numbered_runs(wide(self.is_suspect & ~returned & ~is_cleared))
            missed_m = np.bincount(runs, self._missed_m + self._misses)[runs]
            is_trusted = (runs == 0) | (missed_m < _MISSED_M / 2)
            self.suspected_s[is_trusted] = math.inf
            self._misses[is_trusted] = self._missed_m[is_trusted] = 0

    def take_gaps(self, silent: Mask, now_s: float) -> None:
        """Among walls, beams that have never returned must show that they can."""
        self._suspect(wide(silent & (self._proven_m == -math.inf)), _MISSED_M, now_s)

    def take_silence(
        self, quiet: Mask, walls: Floats, seen: Floats, seen_s: Floats, now_s: float
    ) -> None:
        """`quiet` sectors have had no return for a few scans. `walls` and `seen` are the range to,
        and the chance of a return from, the map and what the sensor last saw there at `seen_s`."""
        assert self._sensor
        is_unproven = self._proven_m < self._driven_m - _PROVEN_FOR_M
        ranges_m, chances = np.where(walls[1] * is_unproven > seen[1], walls, seen)
        missed_m = chances * np.fmax(ranges_m, _NEAR_M) * SECTOR_RAD * ~self.is_suspect
        runs = _numbered_runs(quiet)
        self._suspect(quiet & (np.bincount(runs, missed_m) >= _MISSED_M)[runs], missed_m, now_s)
        if not self.is_suspect.any():
            return
        is_missed = self.is_suspect & (np.maximum(walls[1], seen[1]) > 0.5)
        # Only a sector that faces something can show that it has recovered. Any other becomes
        # merely suspect again, and so is turned to face something, but never cleared by that.
        misses = np.where(is_missed, 1, _FADES) * self._misses + seen[1] * (
            seen_s > self.suspected_s
        )
        self._misses = np.clip(misses, 1e-9 * (misses > 0), _DEAD)

        # With no return at all there is no neighbour to compare with. But not all can be glass.
        self._missed_directions[sector_of(ANGLES + self._sensor.yaw)] |= is_missed
        if self.returned_s.max() < now_s and self._missed_directions.mean() > 0.5:
            self._misses[self.is_suspect] = _DEAD / _WIDE

    def _suspect(self, sectors: Mask, missed_m: Floats | float, now_s: float) -> None:
        is_new = sectors & ~self.is_suspect
        self._missed_m += is_new * missed_m
        self.suspected_s[is_new], self._suspected_rad[is_new] = now_s, self._turned_rad


_AROUND = (np.arange(SECTORS) + np.arange(-(_WIDE // 2), _WIDE // 2 + 1)[:, None]) % SECTORS


def wide(sectors: Mask) -> Mask:
    """Those in runs that are wide enough to hide a person."""
    return sectors[_AROUND].min(axis=0)[_AROUND].max(axis=0) if sectors.any() else sectors


def latest_nearby(times_s: Floats) -> Floats:
    return times_s[_AROUND[1:-1]].max(axis=0)


def _numbered_runs(sectors: Mask) -> Indices:
    """The same number for each of an unbroken run, and 0 between the runs."""
    numbers = np.cumsum(sectors & ~sectors[_AROUND[_WIDE // 2 - 1]])
    return np.where(numbers, numbers, max(numbers[-1], 1)) * sectors
