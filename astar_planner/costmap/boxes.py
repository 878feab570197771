"""Rectangles of cells, and ways to cover an area or a set of cells with them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from astar_planner.common.arrays import Indices, Mask

TILE = 128


class Box(NamedTuple):
    """Bottom and right are exclusive."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def around(cls, cells: Indices) -> Box:
        return cls(*cells.min(axis=0).tolist(), *(cells.max(axis=0) + 1).tolist())

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def grown(self, margin: int, shape: tuple[int, ...]) -> Box:
        """Larger on every side, but still inside an array of `shape`."""
        return Box(
            max(self.top - margin, 0),
            max(self.left - margin, 0),
            min(self.bottom + margin, shape[0]),
            min(self.right + margin, shape[1]),
        )

    def moved(self, rows: int, cols: int) -> Box:
        return Box(self.top + rows, self.left + cols, self.bottom + rows, self.right + cols)

    def tiles(self, size: int) -> Iterator[Box]:
        for top in range(self.top, self.bottom, size):
            for left in range(self.left, self.right, size):
                yield Box(top, left, min(top + size, self.bottom), min(left + size, self.right))


def boxes_around_cells(cells: Indices) -> Iterator[Box]:
    """Tight boxes that cover N x 2 cells, none much larger than a tile."""
    if len(cells) == 0:
        return
    box = Box.around(cells)
    spans = (box.bottom - box.top, box.right - box.left)
    if max(spans) <= TILE:
        yield box
        return
    axis = int(spans[1] > spans[0])
    first_half = cells[:, axis] < box[axis] + spans[axis] // 2
    yield from boxes_around_cells(cells[first_half])
    yield from boxes_around_cells(cells[~first_half])


def boxes_around_mask(mask: Mask) -> Iterator[Box]:
    """Tight boxes that cover the true cells of a mask, one for each tile that has any."""
    for top in range(0, mask.shape[0], TILE):
        band = mask[top : top + TILE]
        columns = np.flatnonzero(band.any(axis=0))
        if len(columns) == 0:
            continue
        for group in np.split(columns, np.flatnonzero(np.diff(columns // TILE)) + 1):
            left, right = int(group[0]), int(group[-1]) + 1
            rows = np.flatnonzero(band[:, left:right].any(axis=1))
            yield Box(top + int(rows[0]), left, top + int(rows[-1]) + 1, right)
