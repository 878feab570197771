"""How well the still surfaces of a sweep fit the map."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from astar_planner.common.arrays import Indices
from astar_planner.geometry.pose import Pose
from astar_planner.maps.grid import cells_under
from astar_planner.perception.localisation.alignment import alignment
from astar_planner.perception.localisation.walls import Walls
from astar_planner.perception.scan import Scan
from astar_planner.perception.sensor.sweep import Sweep

_DIRECTIONS, _REACH_M = np.radians(np.arange(0, 360, 1.5)), 15.0
_ON_WALL_M, _BEYOND_M = 0.2, 0.4
_NONE = Pose(0.0, 0.0)
_FEW = 5  # samples prove nothing


class MapFit(NamedTuple):
    """Counts of samples, and how far the sweep was moved to get them."""

    on_walls: float
    beyond: float  # behind a mapped wall
    short: float  # on mapped floor
    off_m: float
    off_rad: float

    @property
    def share(self) -> float:
        return self.on_walls / (self.on_walls + self.beyond + self.short + _FEW / 2)

    @property
    def conflict(self) -> float:
        """Glass and walls that were drawn in put returns beyond walls. Furniture and crowds put
        them short. Only a wrong pose does both, or leaves nothing at all on the walls."""
        return math.sqrt(self.beyond * (self.short + 0.5)) / (self.on_walls + _FEW)


def fit_to_map(
    sweep: Sweep,
    beams: Indices,
    walls: Walls,
    within: tuple[float, float] | None = None,
    offset: Pose = _NONE,
) -> MapFit:
    """With the sensor moved by `offset`, and then aligned `within` so many metres and radians."""
    sensor = sweep.sensor
    correction = sensor.apply(offset).apply(sensor.inverse())
    if within:
        walls_m = walls.ranges_from(sensor.apply(offset), _DIRECTIONS, _REACH_M)
        expected, place = Scan(walls_m, 0, _DIRECTIONS[1]), sensor._replace(yaw=-offset.yaw)
        mapped = Sweep(expected, ~expected.is_silent, place, place)
        if aligned := alignment(sweep, beams, mapped, *within):
            correction = correction.apply(aligned[0])
    moved, points = correction.apply(sensor), correction.apply_to_points(sweep.points[beams])

    on_walls = walls._replace(tolerance_m=_ON_WALL_M).explain(points, np.zeros(len(points)))
    directions = np.arctan2(points[:, 1] - moved.y, points[:, 0] - moved.x)
    walls_m = walls.ranges_from(moved, directions, _REACH_M)
    beyond = ~on_walls & (walls_m < moved.distances_to(points) - _BEYOND_M)
    cells = cells_under(walls.grid.to_grid(points))
    short = ~on_walls & ~beyond & walls.grid.contains_each(cells)
    short[short] = walls.grid.occupancy[tuple(cells[short].T)] >= 0
    off = moved.distance_to(sensor), abs(correction.yaw)
    return MapFit(on_walls.sum(), beyond.sum(), short.sum(), *off)
