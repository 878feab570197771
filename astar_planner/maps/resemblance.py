"""Telling a later map of the same place from a map of another."""

import math

import numpy as np

from astar_planner.common.arrays import Floats, dilated
from astar_planner.geometry.pose import Pose
from astar_planner.maps.grid import UNKNOWN, Grid, cells_under, centres_of

_BLOCK_M = 0.2  # walls are compared in blocks of this size, and may be a block or two out
_SAMPLES, _FEWEST_BLOCKS = 1000, 20
# Maps differ when each has this share of walls that the other lacks. Building or moving furniture
# changes less, and exploring adds walls only where the other map knows nothing.
_UNMATCHED_SHARE = 0.15
_LEAST_OVERLAP = 0.2
# How far a loop closure may move a map, and turn it about its middle.
_SHIFTS_M, _TURNS_RAD = np.arange(-1.5, 1.6, 0.25), np.radians([0, -2, 2, -4, 4, -6, 6])


def resembles(old: Grid, new: Grid, wall_threshold: int) -> bool:
    """Whether both could show the same floor, as they do while SLAM grows or closes a loop."""
    if old.lies_on(new) and np.array_equal(old.occupancy, new.occupancy):
        return True
    first, second = _Sketch(old, wall_threshold), _Sketch(new, wall_threshold)
    if min(len(first.walls), len(second.walls)) < _FEWEST_BLOCKS:
        return True
    pairs = (first, second), (second, first)
    return any(other.holds(one.walls[None]) for one, other in pairs) or any(
        other.holds(shifted) for one, other in pairs for shifted in map(one.moved, _TURNS_RAD)
    )


class _Sketch:
    """A map in coarse blocks."""

    def __init__(self, grid: Grid, wall_threshold: int) -> None:
        size = max(round(_BLOCK_M / grid.resolution_m), 1)
        # In each block the highest occupancy, so that it is unknown only if all of it is.
        blocks = grid.occupancy
        for axis in (0, 1):
            blocks = np.maximum.reduceat(blocks, np.arange(0, blocks.shape[axis], size), axis)
        self._grid = Grid(blocks, min(size * grid.resolution_m, 1e4), grid.origin)
        is_wall = np.pad(blocks >= wall_threshold, 2)
        self._near_wall = dilated(is_wall, 1)
        self._is_known = np.pad(blocks != UNKNOWN, 2) | self._near_wall
        cells = np.argwhere((is_wall & dilated(~is_wall, 1))[2:-2, 2:-2])  # a solid's outline
        self.walls = self._grid.to_world(
            centres_of(cells[:: math.ceil(len(cells) / _SAMPLES) or 1])
        )

    def moved(self, turn: float) -> Floats:
        """K x N x 2: the walls after this turn, under each of the shifts."""
        middle = self.walls.mean(axis=0)
        turned = Pose(0.0, 0.0, turn).apply_to_points(self.walls - middle) + middle
        return turned + np.stack(np.meshgrid(_SHIFTS_M, _SHIFTS_M), -1).reshape(-1, 1, 2)

    def holds(self, walls: Floats) -> bool:
        """Whether any of K x N x 2 sets of walls lies on this map's, as far as it knows. The
        middle set is the one that has not been shifted."""
        cells = cells_under(self._grid.to_grid(walls.reshape(-1, 2))) + 2
        index = tuple(cells.clip(0, np.subtract(self._is_known.shape, 1)).T)
        known, matched = (
            mask[index].reshape(len(walls), -1).mean(axis=1)
            for mask in (self._is_known, self._near_wall)
        )
        known = np.maximum(known, known[len(known) // 2])  # walls pushed off the map match nothing
        return bool(((known > _LEAST_OVERLAP) & (matched >= (1 - _UNMATCHED_SHARE) * known)).any())
