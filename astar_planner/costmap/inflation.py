"""Nav2's inflation rule, as look-up tables for one resolution."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from astar_planner.costmap.values import (
    INSCRIBED,
    LETHAL,
    MAX_PASSABLE,
    NO_INFORMATION,
    PUBLISHED_BY_COST,
)
from astar_planner.errors import InputError
from astar_planner.maps.grid import OCCUPIED

if TYPE_CHECKING:
    from astar_planner.settings import Settings

MAX_REACH_CELLS = 500
# A float32 resolution must not move a cell that lies exactly on a radius.
_ROUNDING = 1e-6


def reach_in_cells(settings: Settings, resolution_m: float) -> int:
    """How far inflation reaches. Raises InputError if that is over the limit."""
    reach_m = max(settings.inflation_radius_m, settings.padded_radius_m(resolution_m))
    reach = math.ceil(reach_m / resolution_m * (1 - _ROUNDING))
    if reach > MAX_REACH_CELLS:
        raise InputError(
            f"Inflating {reach_m:g} m at {resolution_m:g} m a cell spans {reach} cells, "
            f"over the limit of {MAX_REACH_CELLS}. Lower the radii or use a coarser map."
        )
    return reach


class Inflation:
    """What a cell costs by its own occupancy, and by its distance from an obstacle."""

    def __init__(self, settings: Settings, resolution_m: float) -> None:
        self.radius_m = settings.padded_radius_m(resolution_m)
        self.reach = reach_in_cells(settings, resolution_m)
        self.short_of_unknown_m = self.radius_m + resolution_m

        distances_m = np.sqrt(np.arange(self.reach**2 + 2)) * resolution_m
        beyond_m = np.maximum(distances_m - self.radius_m, 0)
        costs = (MAX_PASSABLE * np.exp(-settings.cost_scaling * beyond_m)).astype(np.uint8)
        costs[distances_m <= self.radius_m * (1 + _ROUNDING)] = INSCRIBED
        costs[0], costs[-1] = LETHAL, 0
        self.cost_by_square = costs
        # The inverse: the least distance at which inflation is no higher than each cost.
        self.clearance_m_by_cost = distances_m[np.searchsorted(-costs.astype(int), -np.arange(256))]

        self.wall_threshold = OCCUPIED if settings.map_is_costmap else settings.occupied_threshold
        self.inflates_walls = not settings.map_is_costmap
        # Indexed by an occupancy's unsigned byte, where -1 reads 255.
        self.cost_by_occupancy = np.zeros(256, np.uint8)
        if settings.map_is_costmap:
            published = PUBLISHED_BY_COST[:NO_INFORMATION]
            self.cost_by_occupancy[:OCCUPIED] = np.searchsorted(published, np.arange(OCCUPIED))
        self.cost_by_occupancy[self.wall_threshold :] = LETHAL
        self.cost_by_occupancy[255] = NO_INFORMATION
