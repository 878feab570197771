"""The way out for a robot that stands where no path may go."""

import math
from collections.abc import Iterator

import numpy as np

from astar_planner.common.arrays import Indices, Mask
from astar_planner.costmap import Costmap
from astar_planner.costmap.boxes import Box
from astar_planner.costmap.costmap import FORBIDDEN, SEEN_FREE
from astar_planner.costmap.distances import squared_distances
from astar_planner.costmap.values import NO_INFORMATION
from astar_planner.maps import Cell
from astar_planner.maps.grid import UNKNOWN
from astar_planner.search.core.stop import Stop
from astar_planner.search.endpoints.climb import climb

MAX_LEAD_OUT_CELLS = 1000


def ways_out(costmap: Costmap, is_passable: Mask, start: Cell, stop: Stop) -> Iterator[Indices]:
    """Routes from `start` to passable cells, shortest first, that never lose clearance.

    Those after the first are at most a robot's radius longer. They matter when the nearest
    passable cell is a pocket.
    """
    if costmap.obstacles_in(Box(*start, start[0] + 1, start[1] + 1)).any():
        return
    radius = costmap.inflation.clear_beyond_m / costmap.grid.resolution_m
    half_width = 3 * math.ceil(radius) + 2
    while True:
        box = Box.around(np.array([start])).grown(half_width, costmap.costs.shape)
        exits, parents, searched = _climb_in(box, costmap, is_passable, start, radius, stop)
        if stop.status or searched < half_width - 1 or half_width >= MAX_LEAD_OUT_CELLS:
            break
        half_width = min(2 * half_width, MAX_LEAD_OUT_CELLS)
    for cell in exits:
        route = [cell]
        while parents[route[-1]] >= 0:
            route.append(parents[route[-1]])
        yield np.column_stack(np.divmod(route[::-1], box.right - box.left)) + np.array(box[:2])


def _climb_in(
    box: Box, costmap: Costmap, is_passable: Mask, start: Cell, radius: float, stop: Stop
) -> tuple[list[int], np.ndarray, float]:
    # Past the robot's radius one clearance is as good as another.
    reach = math.ceil(radius)
    window = box.grown(reach, costmap.costs.shape)
    solid = costmap.obstacles_in(window).view(np.uint8)
    clearance = squared_distances(solid, reach, box.moved(-window.top, -window.left))

    overlay = costmap.overlay[box.slices]
    if not is_passable[NO_INFORMATION]:
        # Unknown cells are floor only where the robot's own body covers them.
        rows, cols = np.ogrid[box.slices]
        beyond_body = np.hypot(rows - start[0], cols - start[1]) > radius
        unknown = (costmap.grid.occupancy[box.slices] == UNKNOWN) & (overlay & SEEN_FREE == 0)
        clearance[unknown & beyond_body] = 0
    exits = is_passable[costmap.costs[box.slices]].view(np.uint8)
    local_start = start[0] - box.top, start[1] - box.left
    return climb(clearance, overlay & np.uint8(FORBIDDEN), exits, local_start, radius, stop)
