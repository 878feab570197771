"""The owner of all that is known of the floor: the map, its masks and the sensors' marks."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from astar_planner.common.arrays import Bytes, Floats
from astar_planner.costmap.costmap import Costmap
from astar_planner.costmap.obstacle_layer import ObstacleLayer
from astar_planner.costmap.speed_zones import SpeedMask, lost_time_as_terrain, share_of_top_speed
from astar_planner.errors import InputError
from astar_planner.geometry.pose import Pose, step_lengths
from astar_planner.maps import Grid
from astar_planner.maps.grid import OCCUPIED, UNKNOWN, cells_under, check_size, checked_patch
from astar_planner.maps.resample import resampled
from astar_planner.perception.localisation.walls import Walls

if TYPE_CHECKING:
    from astar_planner.navigator.settings import NavigatorSettings

# Unknown space added round the map for a goal beyond its edge: room to go round the outer walls.
_SURROUND_M = 2.0
_QUICK_CELLS = 1_000_000  # this many are inflated in about 20 ms
# With no map, a square of open floor moves with the robot, in steps of whole metres.
_WINDOW_M, _WINDOW_CELL_M, _OFF_CENTRE_M = 30, 0.05, 5.0
# It stands in until the first map comes. No setting is too large for its one cell.
_NO_MAP = Grid([[UNKNOWN]], 1000.0)


class Layer(Enum):
    """Each is named as its topic is."""

    MAP = "map"
    KEEPOUT = "keepout"
    TERRAIN = "terrain"
    SPEED = "speed_mask"


@dataclass
class _Masks:
    keepout: Grid | None = None
    terrain: Grid | None = None
    speed: SpeedMask | None = None


class LayeredCostmap:
    """Combines the layers in `master`, the costmap that planners read.

    A new size, origin or resolution, or a setting that the costs rest on, gives a new master.
    Anything else is an edit of the same one, which planners repair.
    """

    map: Grid  # a view of the master's cells, without any surround
    master: Costmap
    slowness: Bytes | None  # of each of the master's cells, if there is a speed mask

    def __init__(self, settings: NavigatorSettings) -> None:
        self.settings, self.masks = settings, _Masks()
        self.has_map = self.looks_inflated = False
        self._lay_out(_NO_MAP, margin=0)
        self.obstacles = ObstacleLayer(self.master, settings)

    @property
    def walls(self) -> Walls:
        threshold = self.master.inflation.wall_threshold
        return Walls(self.master.grid, threshold, self.settings.wall_tolerance_m)

    @property
    def masked_layers(self) -> set[Layer]:
        return {layer for layer in Layer if getattr(self.masks, layer.name.lower(), None)}

    def set_map(self, grid: Grid) -> None:
        """Nothing changes if this raises."""
        self.settings.check_for(grid.resolution_m)
        if self.has_map and grid.lies_on(self.map):
            self.master.update(grid.occupancy, self._margin, self._margin)
        else:
            self._rebuild(grid, self._margin and self._margin_for(grid))
        self.has_map, self.looks_inflated = True, _looks_inflated(grid)

    def patch(self, values: ArrayLike, row: int, col: int) -> None:
        patch = checked_patch(values, row, col, self.map)
        self.master.update(patch, row + self._margin, col + self._margin)

    def set_mask(self, layer: Layer, mask: Grid | SpeedMask | None) -> None:
        setattr(self.masks, layer.name.lower(), mask)
        if layer is Layer.KEEPOUT:
            self.master.set_keepout(self.masks.keepout)
        else:
            self._weigh_terrain()

    def configure(self, settings: NavigatorSettings) -> None:
        """They must have been checked for this map. Only what rests on a change is rebuilt."""
        self.settings = self.obstacles.settings = settings
        self.obstacles.forget_sensors(but=settings.sensors)
        if not self.master.rests_on(settings):
            self._rebuild(self.map, self._margin)
        elif self.masks.speed:
            self._weigh_terrain()

    def surround(self, wanted: bool, is_urgent: bool) -> bool:
        """Add or remove a ring of unknown cells round the map. That is put off if time is short
        and the map is large. Returns False if a ring is still wanting."""
        margin = self._margin_for(self.map) if wanted else 0
        if margin != self._margin and not (is_urgent and self.map.occupancy.size > _QUICK_CELLS):
            self._rebuild(self.map, margin)
        return self._margin >= margin

    def roll_to(self, robot: Pose) -> None:
        """In place of a map, keep open floor round the robot. Marks that fall off it are lost."""
        half_m = _WINDOW_M / 2
        centre = self.map.origin.apply(Pose(half_m, half_m))
        if not self.has_map or robot.distance_to(centre) > _OFF_CENTRE_M:
            side = round(_WINDOW_M / _WINDOW_CELL_M)
            corner = round(robot.x) - half_m, round(robot.y) - half_m
            self.set_map(Grid(np.zeros((side, side), np.int8), _WINDOW_CELL_M, corner))

    def time_lost_s(self, poses: Floats) -> float:
        """What slow zones add to the time that a path takes at top speed."""
        if self.slowness is None:
            return 0.0
        cells = cells_under(self.master.grid.to_grid(poses[1:]))
        shares = share_of_top_speed(self.slowness[tuple(cells.T)])
        return float(step_lengths(poses) @ (1 / shares - 1)) / self.settings.max_speed_m_s

    def forget_sensed(self) -> None:
        self.obstacles.forget_sensors()
        self.master.forget_seen_free()

    def _margin_for(self, grid: Grid) -> int:
        """0 if the ring would take the map over the size limit."""
        radius_m = self.settings.padded_radius_m(grid.resolution_m)
        margin = round((_SURROUND_M + 2 * radius_m) / grid.resolution_m) + 1
        try:
            check_size(grid.height + 2 * margin, grid.width + 2 * margin)
        except InputError:
            return 0
        return margin

    def _rebuild(self, grid: Grid, margin: int) -> None:
        self._lay_out(grid, margin)
        self.obstacles.move_to(self.master)

    def _lay_out(self, grid: Grid, margin: int) -> None:
        self.master = Costmap(grid.grown(margin) if margin else grid, self.settings)
        self.map, self._margin = copy.copy(grid), margin
        inside = slice(margin, -margin or None)
        self.map.occupancy = self.master.grid.occupancy[inside, inside]
        if self.masks.keepout:
            self.master.set_keepout(self.masks.keepout)
        self._weigh_terrain()

    def _weigh_terrain(self) -> None:
        """A slow zone weighs as terrain does, by the time that it loses."""
        grid, terrain, speed = self.master.grid, self.masks.terrain, self.masks.speed
        self.slowness = speed.slowness_on(grid, self.settings.max_speed_m_s) if speed else None
        if self.slowness is not None:
            extra = lost_time_as_terrain(self.slowness, self.settings.cost_weight)
            if terrain:
                extra += resampled(terrain.occupancy.clip(0).view(np.uint8), terrain, grid)
            terrain = grid.with_occupancy(np.minimum(extra, OCCUPIED))
        self.master.set_terrain(terrain)


def _looks_inflated(grid: Grid) -> bool:
    """In a published costmap, walls are wrapped in cells of 99."""
    occupancy = grid.occupancy
    beside_walls = occupancy[:, 1:][occupancy[:, :-1] == OCCUPIED]
    beside_walls = beside_walls[beside_walls != OCCUPIED]
    return len(beside_walls) > 0 and bool(np.mean(beside_walls == OCCUPIED - 1) > 0.9)
