"""Heading for a goal that the map does not show yet."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.geometry.pose import step_lengths
from astar_planner.maps import Grid, Spot
from astar_planner.maps.grid import cells_under
from astar_planner.planner import Planner


def nearest_on_map(grid: Grid, point: Sequence[float], inset_m: float = 0.0) -> tuple[float, ...]:
    """The point itself if it is over `inset_m` inside the map, else the nearest cell that is."""
    spot = grid.spot_at(point)
    if not is_at_edge(grid, point, inset_m):
        return tuple(point)
    inset = 0.5 + round(inset_m / grid.resolution_m)
    x, y = min(max(spot.x, inset), grid.width - inset), min(max(spot.y, inset), grid.height - inset)
    return grid.pose_at(Spot(x, y))[:2]


def is_at_edge(grid: Grid, point: Sequence[float], within_m: float) -> bool:
    """Or beyond it."""
    x, y, _ = grid.spot_at(point)
    return min(x, y, grid.width - x, grid.height - y) * grid.resolution_m < within_m


def clear_part(poses: Floats, planner: Planner, short_by_m: float) -> Floats:
    """The start of a path that was planned on other costs, ending short of where these block it."""
    grid = planner.grid
    passable = planner.space.is_passable[planner.costs[tuple(cells_under(grid.to_grid(poses)).T)]]
    first = int(passable.argmax())  # after any lead-out
    # Bisect for the longest stretch that is clear, which also catches a clipped corner.
    clear, blocked = first, len(poses) + 1
    while blocked - clear > 1:
        middle = (clear + blocked) // 2
        if planner.cost_of(poses[first:middle]) < math.inf:
            clear = middle
        else:
            blocked = middle
    if clear in (0, len(poses)):
        return poses[:clear]
    along_m = np.cumsum(step_lengths(poses[: clear + 1]))
    return poses[: int(np.searchsorted(along_m, along_m[-1] - short_by_m)) + 1]
