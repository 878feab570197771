"""Nav2's inflation rule, or a stricter one, as look-up tables for one resolution."""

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
_SPARE_CELLS = 3
_SPECK_M = 0.15  # unknown space that is narrower than this is a gap between a mapper's beams


def reach_in_cells(settings: Settings, resolution_m: float) -> int:
    """How far inflation reaches. Raises InputError if that is over the limit."""
    reach_m = max(settings.inflation_radius_m, settings.padded_radius_m(resolution_m))
    if settings.falls_back_on_lattice:
        # Costs must steer the grid search to where the body can turn, with a little to spare.
        turning_m = settings.enclosing_radius_m + settings.margin_m(resolution_m)
        reach_m = max(reach_m, turning_m + _SPARE_CELLS * resolution_m)
    reach = math.ceil(reach_m / resolution_m * (1 - _ROUNDING))
    if reach > MAX_REACH_CELLS:
        raise InputError(
            f"Inflating {reach_m:g} m at {resolution_m:g} m a cell spans {reach} cells, "
            f"over the limit of {MAX_REACH_CELLS}. Lower the radii or use a coarser map."
        )
    return reach


class Inflation:
    """What a cell costs by its own occupancy, and by its distance from an obstacle.

    Nav2 measures that distance between cell centres. But a path may run anywhere in a cell, and
    an obstacle may fill its own. So automatic padding measures between the cells' squares.
    """

    def __init__(self, settings: Settings, resolution_m: float) -> None:
        self.radius_m = settings.padded_radius_m(resolution_m)
        is_disc = self.radius_m > 0 and not settings.search.checks_body
        self.between_squares = is_disc and settings.padding_m < 0 and not settings.sweeps_body
        # The lattice search by itself keeps a body on the map and on known floor.
        self.keeps_to_floor = is_disc and settings.padding_m != 0
        # A cell whose centre is farther than this from an obstacle's is never blocked by it.
        self.clear_beyond_m = self.radius_m + self.between_squares * math.sqrt(2) * resolution_m
        self.speck_reach = max(round((_SPECK_M / resolution_m - 1) / 2), 1)

        # The table ends at `table_reach`. Squares are a cell nearer than their centres.
        self.table_reach = reach_in_cells(settings, resolution_m)
        if self.between_squares and (self.table_reach - 1) * resolution_m >= self.radius_m:
            self.table_reach -= 1
        self.reach = self.table_reach + self.between_squares

        distances_m = np.sqrt(np.arange(self.table_reach**2 + 2)) * resolution_m
        beyond_m = np.maximum(distances_m - self.radius_m, 0)
        costs = (MAX_PASSABLE * np.exp(-settings.cost_scaling * beyond_m)).astype(np.uint8)
        # A body that only touches a square does not overlap it.
        rounding = -_ROUNDING if self.between_squares else _ROUNDING
        is_blocked = distances_m <= self.radius_m * (1 + rounding)
        costs[is_blocked], costs[-1] = INSCRIBED, 0
        self.cost_by_square = costs
        # How many cells along each edge of the map would put the body over it.
        in_line = is_blocked[np.arange(self.table_reach + 1) ** 2]
        self.edge_cells = self.keeps_to_floor * (int(in_line.sum()) - (not self.between_squares))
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
