"""The map's walls, as something to compare a scan with."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from astar_planner.common.arrays import Floats, Mask
from astar_planner.geometry.pose import Pose
from astar_planner.maps import Grid
from astar_planner.perception.ray_casting import cast, near_wall

# The localisation error that is allowed for: 4 cm, and 2 degrees at the range in question.
POSITION_ERROR_M, HEADING_ERROR_RAD = 0.04, 0.035
_WIDEST_FROM_M = 3.0


class Walls(NamedTuple):
    grid: Grid
    threshold: int  # the occupancy from which a cell is a wall
    tolerance_m: float  # how near a wall a return must be to count as that wall

    def ranges_from(self, sensor: Pose, angles: Floats, reach_m: float) -> Floats:
        """What each beam should read; infinite if no wall lies within reach."""
        x, y, yaw = self.grid.spot_at(sensor)
        cell_m = self.grid.resolution_m
        occupancy = self.grid.occupancy
        return cell_m * cast(occupancy, self.threshold, x, y, angles + (yaw or 0), reach_m / cell_m)

    def explain(self, points: Floats, ranges_m: Floats) -> Mask:
        """Which of N x 2 returns, seen from these ranges, lie on a wall."""
        if self.tolerance_m == 0:
            return np.zeros(len(points), bool)
        error_m = POSITION_ERROR_M + HEADING_ERROR_RAD * np.minimum(ranges_m, _WIDEST_FROM_M)
        within = np.maximum(self.tolerance_m, error_m) / self.grid.resolution_m
        return near_wall(self.grid.occupancy, self.threshold, self.grid.to_grid(points), within)
