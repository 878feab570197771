"""Landmarks for the ALT heuristic: where to put them, and when they may be trusted."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterator

import numpy as np
from numpy.typing import NDArray

from astar_planner.common.arrays import Bytes, Floats, Indices
from astar_planner.costmap import Costmap
from astar_planner.costmap.boxes import Box
from astar_planner.costmap.cost_grid import CostGrid
from astar_planner.costmap.costmap import SEEN_FREE
from astar_planner.costmap.values import INSCRIBED
from astar_planner.maps.grid import UNKNOWN
from astar_planner.search.core.space import SearchSpace
from astar_planner.search.core.stop import Stop
from astar_planner.search.flood import Flood

Table = NDArray[np.int32]  # distances, by padded cell and then by landmark

_COUNTS = (16, 12, 8, 4, 2, 1)  # fours fill the processor's vector lanes
_BUILD_BYTES_PER_CELL = 9  # the flood's labels and the lower bound
# Each slice takes about a millisecond.
_EXPANSIONS_A_SLICE = 24_000
_CELLS_A_SLICE = 32_000
_CACHE_LINE_BYTES = 64
_SAMPLES = 10_000
_SEED_TRIES = 4
# Landmarks are added four at a time, and tried on the same few searches after each step. Reading
# them slows every expansion, so the first four are kept only if they spare many of those.
_TRIAL_SEARCHES = 32
_FIRST_MUST_SPARE, _LATER_MUST_SPARE = 0.4, 0.1
_TOO_SMALL_TO_TRY_BYTES = 20e6


class Landmarks:
    """Keeps a search space supplied with landmark distances that never overestimate.

    They are measured on the map alone, which sensed obstacles only add to, and dropped the moment
    a cell costs less than it did there. Once a scan has shown an unknown cell to be floor, they
    are measured with every unknown cell as floor: a weaker bound, but no scan can undercut it.
    """

    def __init__(self, costmap: Costmap, space: SearchSpace) -> None:
        self._costmap, self._space = costmap, space
        spare = space.settings.landmark_budget_mb * 1e6 / space.size - _BUILD_BYTES_PER_CELL
        self._count = next((count for count in _COUNTS if 4 * count <= spare), 0)
        self._lower_bound: Bytes | None = None
        self._ignores_scans = False
        self._map_revision: int | None = None  # of the latest build, finished or not
        self._checked_revision = 0
        self._slices: Iterator[None] = iter(())

    def build_slice(self) -> bool:
        """Do about a millisecond of building. Returns whether they now match the map."""
        self.drop_if_undercut()
        if self._map_revision != self._costmap.map_revision:
            self._drop()
            self._map_revision, self._slices = self._costmap.map_revision, self._build()
        return next(self._slices, True) is True

    def drop_if_undercut(self) -> None:
        """Call before every search."""
        if self._lower_bound is None:
            return
        cells, is_passable = self._costmap.cells, self._space.is_passable
        since, self._checked_revision = self._checked_revision, cells.revision
        same_map = self._map_revision == self._costmap.map_revision
        if cells.last_fall <= since or (same_map and self._ignores_scans):
            return
        for change in cells.changes_since(since):
            index = Box(*change).slices
            costs, bound = cells.costs[index], self._lower_bound[index]
            if (is_passable[costs] & ((costs < bound) | ~is_passable[bound])).any():
                self._drop()
                return

    def _drop(self) -> None:
        self._lower_bound, self._map_revision, self._slices = None, None, iter(())
        if self._space.landmarks is not None:
            self._space.use_landmarks(None)

    def _build(self) -> Iterator[None]:
        if self._count == 0:
            return
        bound = yield from self._build_lower_bound()
        flood = Flood(SearchSpace(bound, self._space.settings))
        samples = self._sample_floor(bound.costs)
        if len(samples) == 0:
            return
        samples = yield from _main_region(flood, samples)

        self._space.use_landmarks((yield from _table_that_pays(flood, samples, self._count)))

    def _build_lower_bound(self) -> Generator[None, None, CostGrid]:
        costmap = self._costmap
        began = costmap.cells.revision
        keeps_unknown = costmap.has_unknown and costmap.overlay.max() < SEEN_FREE
        bound, self._ignores_scans = CostGrid(*costmap.costs.shape), not keeps_unknown
        for tile, costs in costmap.lower_bound(unknown_is_free=not keeps_unknown):
            bound.fill(tile.top, tile.left, costs)
            yield
        self._lower_bound, self._checked_revision = bound.costs, began
        return bound

    def _sample_floor(self, bound: Bytes) -> Indices:
        """Known, passable cells on a coarse lattice."""
        step = max(1, math.isqrt(bound.size // _SAMPLES))
        known = self._costmap.grid.occupancy[::step, ::step] != UNKNOWN
        return np.argwhere(known & (bound[::step, ::step] < INSCRIBED)) * step


def _table_that_pays(
    flood: Flood, samples: Indices, most: int
) -> Generator[None, None, Table | None]:
    """Up to `most` landmarks: fewer once more of them stop shortening searches, or none."""
    memory, placement = _aligned(flood.space.size * most), _Placement(samples, most)
    table = memory[:0].reshape(flood.space.size, 0)
    if memory.nbytes < _TOO_SMALL_TO_TRY_BYTES:
        return (yield from _with_more_landmarks(table, most, memory, flood, placement))

    pairs = np.random.default_rng(0).choice(samples, (_TRIAL_SEARCHES, 2))
    before = yield from _expansions(flood, pairs)
    for count in range(min(4, most), most + 1, 4):
        table = yield from _with_more_landmarks(table, count, memory, flood, placement)
        flood.space.use_landmarks(table)
        after = yield from _expansions(flood, pairs)
        if count <= 4 and after > (1 - _FIRST_MUST_SPARE) * before:
            return None
        if after > (1 - _LATER_MUST_SPARE) * before:
            break
        before = after
    return table


def _with_more_landmarks(
    old: Table, count: int, memory: Table, flood: Flood, placement: _Placement
) -> Generator[None, None, Table]:
    """Widen a table within `memory`, whose unused end costs nothing until it is written."""
    table, had = memory[: len(old) * count].reshape(-1, count), old.shape[1]
    slices = [slice(at, at + _CELLS_A_SLICE) for at in range(0, len(table), _CELLS_A_SLICE)]
    for rows in reversed(slices):  # so that no row is overwritten before it has moved
        table[rows, :had] = old[rows]
        yield
    for column in range(had, count):
        cell = placement.next_place()
        yield from _flood(flood, cell)
        placement.add(cell, flood.labels_at(placement.samples))
        for rows in slices:
            flood.copy_labels(rows.start, table[rows, column])
            yield
    return table


def _aligned(count: int) -> Table:
    """NumPy aligns to 16 bytes, which would split every cell's distances over two cache lines."""
    raw = np.empty(4 * count + _CACHE_LINE_BYTES, np.uint8)
    return np.ndarray(count, np.int32, raw, -raw.ctypes.data % _CACHE_LINE_BYTES)


def _expansions(search: Flood, pairs: Indices) -> Generator[None, None, int]:
    total = 0
    for start, goal in pairs:
        yield from _flood(search, goal, start)
        total += search.expansions
    return total


def _flood(flood: Flood, cell: Indices, until: Indices | None = None) -> Iterator[None]:
    flood.begin_flood(tuple(cell.tolist()), None if until is None else tuple(until.tolist()))
    while not flood.flood(Stop(), _EXPANSIONS_A_SLICE):
        yield
    yield


def _main_region(flood: Flood, samples: Indices) -> Generator[None, None, Indices]:
    """The samples of the largest connected region."""
    best = samples[:0]
    for _ in range(_SEED_TRIES):
        if len(samples) <= len(best):
            break
        yield from _flood(flood, samples[_nearest(samples, samples.mean(axis=0))])
        reached = np.isfinite(flood.labels_at(samples))
        best, samples = max(best, samples[reached], key=len), samples[~reached]
    return best


class _Placement:
    """A landmark helps most when it lies behind the start or beyond the goal.

    On open floor those places are round the edge of the map. In a building they are the rooms
    that walls hide from the landmarks so far.
    """

    def __init__(self, samples: Indices, count: int) -> None:
        (top, left), (bottom, right) = samples.min(axis=0), samples.max(axis=0)
        sides = np.arange(count) * 4 / count
        rows = np.interp(sides, range(5), [top, top, bottom, bottom, top])
        cols = np.interp(sides, range(5), [left, right, right, left, left])
        self.samples = samples
        self._edge = [_nearest(samples, place) for place in np.column_stack([rows, cols])]
        # From each sample to its nearest landmark.
        self._by_route = np.full(len(samples), np.inf)
        self._as_the_crow_flies = np.full(len(samples), float(samples.max() * 2))

    def next_place(self) -> Indices:
        """The farthest place on the edge, unless some sample's detour alone is longer."""
        need = self._by_route - self._as_the_crow_flies
        need[self._edge] = self._by_route[self._edge]
        return self.samples[self._edge[0] if np.isinf(need[0]) else need.argmax()]

    def add(self, landmark: Indices, distances: Floats) -> None:
        rows, cols = np.abs(self.samples - landmark).T
        octile = np.maximum(rows, cols) + (math.sqrt(2) - 1) * np.minimum(rows, cols)
        self._by_route = np.minimum(self._by_route, distances)
        self._as_the_crow_flies = np.minimum(self._as_the_crow_flies, octile)


def _nearest(samples: Indices, place: Floats) -> np.intp:
    return np.abs(samples - place).sum(axis=1).argmin()
