"""The map's walls, as something to compare a scan with."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from astar_planner.common.arrays import Floats, Mask
from astar_planner.geometry.pose import Pose
from astar_planner.maps import Grid
from astar_planner.perception.localisation.ray_casting import cast, near_wall


class Walls(NamedTuple):
    grid: Grid
    threshold: int  # the occupancy from which a cell is a wall
    tolerance_m: float  # how near a wall a return must be to count as that wall

    def ranges_from(self, sensor: Pose, directions: Floats, reach_m: float) -> Floats:
        """What beams in these directions should read; infinite if no wall lies within reach."""
        grid, cell_m = self.grid, self.grid.resolution_m
        (x, y, _), angles = grid.spot_at(sensor), directions - grid.origin.yaw
        return cell_m * cast(grid.occupancy, self.threshold, x, y, angles, reach_m / cell_m)

    def explain(self, points: Floats, errors_m: Floats) -> Mask:
        """Which of N x 2 returns lie on a wall, if each may be so far out."""
        if self.tolerance_m == 0:
            return np.zeros(len(points), bool)
        within = np.maximum(self.tolerance_m, errors_m) / self.grid.resolution_m
        return near_wall(self.grid.occupancy, self.threshold, self.grid.to_grid(points), within)
