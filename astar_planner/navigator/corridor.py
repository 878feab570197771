"""Replanning without changing sides."""

import math

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.costmap.boxes import Box
from astar_planner.maps.grid import cells_under
from astar_planner.plan import Plan
from astar_planner.planner import Planner


def runs_beside(planner: Planner, poses: Floats, others: Floats) -> bool:
    """A quick, sufficient test that two evenly spaced paths pass each obstacle on the same side."""
    matching = np.linspace(0, len(others) - 1, len(poses)).round().astype(int)
    apart_m = np.hypot(*(poses[:, :2] - others[matching, :2]).T)
    return bool(apart_m.max() < planner.costmap.inflation.radius_m)


def plan_beside(planner: Planner, poses: Floats) -> Plan:
    """The cheapest plan that strays from `poses` by less than any obstacle is wide, and so passes
    each on the same side."""
    costmap, grid = planner.costmap, planner.grid
    half_width = max(2, math.floor(costmap.inflation.radius_m / grid.resolution_m))
    cells = cells_under(grid.to_grid(poses))
    cells = cells[grid.contains_each(cells)]
    boxes = (
        Box(row, col, row + 1, col + 1).grown(half_width, costmap.costs.shape)
        for row, col in np.vstack([cells[:: half_width // 2], cells[-1:]]).tolist()
    )
    confined = Planner(costmap.confined_to(boxes), planner.settings, planner.stop)
    return confined.plan(poses[0].tolist(), poses[-1].tolist())
