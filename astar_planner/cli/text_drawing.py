"""A small map and its path in characters."""

from collections.abc import Sequence

import numpy as np

from astar_planner.costmap.values import INSCRIBED, LETHAL, NO_INFORMATION
from astar_planner.maps import Grid
from astar_planner.maps.grid import cells_under
from astar_planner.plan import Plan
from astar_planner.planner import Planner

_LEGEND = "S start  G goal  * path  # obstacle  + too near one  ? unknown"


def fits_a_terminal(grid: Grid) -> bool:
    return grid.width <= 100 and grid.height <= 64


def drawing(
    planner: Planner, plan: Plan, start: Sequence[float], goal: Sequence[float], row_0_first: bool
) -> str:
    grid, costs = planner.grid, planner.costs
    symbols = np.select(
        [costs == LETHAL, costs == INSCRIBED, costs == NO_INFORMATION], ["#", "+", "?"], "."
    )
    symbols[tuple(cells_under(grid.to_grid(plan.poses[1:-1])).T)] = "*"
    for symbol, point in (("S", start), ("G", goal)):
        if grid.contains(cell := grid.spot_at(point).cell):
            symbols[cell] = symbol
    rows = symbols if row_0_first else symbols[::-1]
    return "\n".join([*map("".join, rows), _LEGEND])
