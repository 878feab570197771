"""Landmarks for the ALT heuristic: where to put them, and when they may be trusted."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterator

import numpy as np

from astar_planner.arrays import Bytes, Floats, Indices
from astar_planner.costmap import Costmap
from astar_planner.costmap.boxes import Box
from astar_planner.costmap.cost_grid import CostGrid
from astar_planner.costmap.values import INSCRIBED, MAX_PASSABLE
from astar_planner.maps.grid import UNKNOWN
from astar_planner.search.astar import AStar
from astar_planner.search.space import SearchSpace
from astar_planner.search.stop import Stop

_COUNTS = (16, 12, 8, 4, 2, 1)  # fours fill the processor's vector lanes
_BUILD_BYTES_PER_CELL = 9  # the flood's labels and the lower bound
# Each slice takes about a millisecond.
_EXPANSIONS_A_SLICE = 16_000
_CELLS_A_SLICE = 64_000
_SAMPLES = 10_000
_SEED_TRIES = 4


class Landmarks:
    """Keeps a search space supplied with landmark distances that never overestimate.

    They are measured on the least that each cell can cost: the map alone, with unknown cells as
    floor. No scan can undercut that. An edit to the map can, and then they are dropped.
    """

    def __init__(self, costmap: Costmap, space: SearchSpace) -> None:
        self._costmap, self._space = costmap, space
        spare = space.settings.landmark_budget_mb * 1e6 / space.size - _BUILD_BYTES_PER_CELL
        self._count = next((count for count in _COUNTS if 4 * count <= spare), 0)
        self._lower_bound: Bytes | None = None
        self._map_revision: int | None = None  # of the latest build, finished or not
        self._checked_revision = 0
        self._slices: Iterator[None] = iter(())

    def build_slice(self) -> bool:
        """Do about a millisecond of building. Returns whether they now match the map."""
        if self._map_revision != self._costmap.map_revision:
            self._map_revision = self._costmap.map_revision
            self._drop()
            self._slices = self._build()
        return next(self._slices, True) is True

    def drop_if_undercut(self) -> None:
        """Call before every search."""
        cells = self._costmap.cells
        since, self._checked_revision = self._checked_revision, cells.revision
        if self._lower_bound is None or cells.last_fall <= since:
            return
        if self._map_revision == self._costmap.map_revision:
            return
        for change in cells.changes_since(since):
            index = Box(*change).slices
            costs = cells.costs[index]
            cheaper = np.minimum(costs, MAX_PASSABLE) < self._lower_bound[index]
            if (cheaper & self._space.is_passable[costs]).any():
                self._drop()
                return

    def _drop(self) -> None:
        self._lower_bound = None
        if self._space.landmarks is not None:
            self._space.use_landmarks(None)

    def _build(self) -> Iterator[None]:
        if self._count == 0:
            return
        bound = CostGrid(*self._costmap.costs.shape)
        for tile, costs in self._costmap.lower_bound():
            bound.fill(tile.top, tile.left, costs)
            yield
        flood = AStar(SearchSpace(bound, self._space.settings), "zero", 1)
        samples = self._sample_floor(bound.costs)
        if len(samples) == 0:
            return
        samples, distances = yield from _main_region(flood, samples)

        table = np.empty((self._space.size, self._count), np.int32)
        for column, cell in enumerate(_outermost(samples, distances, self._count)):
            yield from _flood(flood, cell)
            for first in range(0, len(table), _CELLS_A_SLICE):
                flood.copy_labels(first, table[first : first + _CELLS_A_SLICE, column])
                yield
        self._lower_bound = bound.costs
        self._space.use_landmarks(table)

    def _sample_floor(self, bound: Bytes) -> Indices:
        """Known, passable cells on a coarse lattice."""
        step = max(1, math.isqrt(bound.size // _SAMPLES))
        known = self._costmap.grid.occupancy[::step, ::step] != UNKNOWN
        return np.argwhere(known & (bound[::step, ::step] < INSCRIBED)) * step


def _flood(flood: AStar, cell: Indices) -> Iterator[None]:
    flood.begin_flood((int(cell[0]), int(cell[1])))
    while not flood.flood(Stop(), _EXPANSIONS_A_SLICE):
        yield


def _main_region(flood: AStar, samples: Indices) -> Generator[None, None, tuple[Indices, Floats]]:
    """The samples of the largest connected region, and their distances from its middle."""
    best: tuple[Indices, Floats] = samples[:0], np.empty(0)
    for _ in range(_SEED_TRIES):
        if len(samples) <= len(best[0]):
            break
        middle = np.abs(samples - samples.mean(axis=0)).sum(axis=1).argmin()
        yield from _flood(flood, samples[middle])
        distances = flood.labels_at(samples)
        reached = np.isfinite(distances)
        if reached.sum() > len(best[0]):
            best = samples[reached], distances[reached]
        samples = samples[~reached]
    return best


def _outermost(samples: Indices, distances: Floats, count: int) -> list[Indices]:
    """The farthest sample in each of `count` equal sectors: a landmark helps most when it lies
    behind the start or beyond the goal."""
    offsets = samples - samples.mean(axis=0)
    order = np.argsort(np.arctan2(offsets[:, 0], offsets[:, 1]))
    sectors = [sector if len(sector) else order for sector in np.array_split(order, count)]
    return [samples[sector[distances[sector].argmax()]] for sector in sectors]
