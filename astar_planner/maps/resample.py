"""Carrying values from one grid's cells to another's."""

import numpy as np

from astar_planner.common.arrays import Bytes
from astar_planner.maps.grid import Grid, Spot, cells_under, centres_of, check_size

_ROWS_AT_ONCE = 256  # bounds the temporary coordinate arrays


def resampled(values: Bytes, source: Grid, target: Grid) -> Bytes:
    """`values`, one for each cell of `source`, on the cells of `target`; 0 where there is none.

    A target cell takes the value under its centre, or a larger one whose centre it contains.
    The second rule keeps a thin line of a fine mask from vanishing on a coarse map.
    """
    if source.lies_on(target):
        return values.copy()
    result = np.zeros(target.occupancy.shape, np.uint8)
    for top in range(0, source.height, _ROWS_AT_ONCE):
        cells = np.argwhere(values[top : top + _ROWS_AT_ONCE]) + np.array([top, 0])
        landed = cells_under(target.to_grid(source.to_world(centres_of(cells))))
        on_map = target.contains_each(landed)
        np.maximum.at(result, tuple(landed[on_map].T), values[tuple(cells[on_map].T)])

    # Source coordinates are linear in the target's row and column.
    corner, along_row, along_col = source.to_grid(
        target.to_world(centres_of(np.array([[0, 0], [0, 1], [1, 0]])))
    )
    first_row = corner + np.arange(target.width)[:, None] * (along_row - corner)
    bordered = np.pad(values, 1)
    for row in range(target.height):
        rows, cols = cells_under(first_row + row * (along_col - corner)).T
        under = bordered[rows.clip(-1, source.height) + 1, cols.clip(-1, source.width) + 1]
        np.maximum(result[row], under, out=result[row])
    return result


def overlaid(*masks: Grid) -> Grid:
    """One mask that covers them all on the finest one's cells, with the largest value in each."""
    finest = min(masks, key=lambda mask: mask.resolution_m)
    unit_square = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    corners = np.vstack([mask.to_world(unit_square * (mask.width, mask.height)) for mask in masks])
    spots = finest.to_grid(corners).round(6)
    low = np.floor(spots.min(axis=0))
    width, height = (int(side) for side in np.ceil(spots.max(axis=0)) - low)
    check_size(height, width)
    whole = Grid(
        np.zeros((height, width), np.int8), finest.resolution_m, finest.pose_at(Spot(*low))
    )
    for mask in masks:
        values = resampled(mask.occupancy.clip(0).view(np.uint8), mask, whole)
        np.maximum(whole.occupancy, values.view(np.int8), out=whole.occupancy)
    return whole
