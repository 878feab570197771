"""Other planners, each given the fastest set-up that we know for one costmap.

Setting one up gives a function from start and goal cells to N x 2 rows and columns.
"""

import math
from collections.abc import Callable
from functools import partial

import dijkstra3d
import numpy as np
import pyastar2d
import tcod.path
from numpy.typing import ArrayLike
from skimage.graph import MCP_Geometric

from astar_planner import Planner
from astar_planner.common.arrays import Floats
from astar_planner.maps import Cell

Finder = Callable[[Cell, Cell], ArrayLike]
SetUp = Callable[[Planner], Finder]


def weights_of(planner: Planner, blocked: float, dtype: type = np.float32) -> Floats:
    by_cost = 1 + planner.settings.cost_weight * np.arange(256) / 252
    return np.where(planner.space.is_passable, by_cost, blocked).astype(dtype)[planner.costs]


def with_pyastar2d(planner: Planner) -> Finder:
    """Its compiled function itself: `astar_path` would check and copy the map at every call."""
    weights, (height, width) = weights_of(planner, math.inf).ravel(), planner.costs.shape
    return lambda start, goal: pyastar2d.astar.astar(
        weights, height, width, start[0] * width + start[1], goal[0] * width + goal[1], True, 0
    )


def with_tcod(planner: Planner) -> Finder:
    """`AStar`, which is faster here than the newer `Pathfinder`."""
    search = tcod.path.AStar(weights_of(planner, 0), math.sqrt(2))
    return lambda start, goal: [start, *search.get_path(*start, *goal)]


def with_dijkstra3d(planner: Planner) -> Finder:
    """Its A*, told the least weight and given the array in its own order."""
    field = np.asfortranarray(weights_of(planner, math.inf))
    return partial(dijkstra3d.dijkstra, field, connectivity=8, compass=True, compass_norm=1)


def with_scikit_image(planner: Planner) -> Finder:
    search = MCP_Geometric(weights_of(planner, math.inf, np.float64))

    def find(start: Cell, goal: Cell) -> ArrayLike:
        search.find_costs([start], [goal])
        return search.traceback(goal)

    return find


LIBRARIES: dict[str, SetUp] = {
    "pyastar2d": with_pyastar2d,
    "dijkstra3d": with_dijkstra3d,
    "tcod": with_tcod,
    "scikit-image": with_scikit_image,
}
