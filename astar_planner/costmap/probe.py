"""The cost at a point or under an outline, as Nav2's cost services give it."""

from __future__ import annotations

import math

import numpy as np

from astar_planner.common.arrays import Floats, Indices
from astar_planner.costmap.costmap import Costmap
from astar_planner.costmap.values import LETHAL
from astar_planner.geometry.pose import MAX_COORDINATE, Pose
from astar_planner.maps.grid import cells_under

OFF_MAP = -1


def costs_at(costmap: Costmap, points: Floats) -> Indices:
    """For each of N points, the cost of its cell, or OFF_MAP. They need not be finite."""
    grid = costmap.grid
    points = np.where(np.abs(points) < MAX_COORDINATE, points, MAX_COORDINATE)
    cells = cells_under(grid.to_grid(points).clip(-1, max(grid.width, grid.height)))
    on_map = grid.contains_each(cells)
    costs = np.full(len(points), OFF_MAP)
    costs[on_map] = costmap.costs[tuple(cells[on_map].T)]
    return costs


def outline_cost(costmap: Costmap, corners: Floats, pose: Pose) -> int:
    """The highest cost on the sides of a polygon at `pose`. LETHAL outranks unknown space, and
    is also the cost off the map."""
    if not np.isfinite(pose).all():
        return LETHAL
    ends = np.roll(corners, -1, axis=0)
    steps = math.ceil(2 * np.hypot(*(ends - corners).T).max() / costmap.grid.resolution_m)
    sides = np.linspace(corners, ends, steps + 1).reshape(-1, 2)
    costs = costs_at(costmap, pose.apply_to_points(sides))
    return LETHAL if OFF_MAP in costs or LETHAL in costs else int(costs.max())
