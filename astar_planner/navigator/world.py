"""The Navigator's picture of the world, kept whole while the map under it changes."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from astar_planner.costmap import Costmap
from astar_planner.costmap.obstacle_layer import ObstacleLayer
from astar_planner.errors import InputError
from astar_planner.geometry.pose import Pose
from astar_planner.maps import Grid
from astar_planner.maps.grid import OCCUPIED, check_size, checked_patch
from astar_planner.navigator.settings import NavigatorSettings
from astar_planner.perception.scan import Scan
from astar_planner.planner import Planner
from astar_planner.search import Stop

KEEPOUT, TERRAIN = "keepout", "terrain"
# Unknown space added round the map for a goal beyond its edge: room to go round the outer walls.
_SURROUND_M = 2.0


class World:
    """One map with its masks and marks, and the planners on it.

    A new size, origin, resolution or setting gives new planners. Anything else is an edit,
    which they repair.
    """

    map: Grid
    settings: NavigatorSettings
    _margin: int

    def __init__(
        self, grid: Grid, masks: Mapping[str, Grid], settings: NavigatorSettings, stop: Stop
    ) -> None:
        """`masks` is by layer, and stays the caller's: call `apply_mask` when one changes."""
        self._masks, self._stop = masks, stop
        self._latest_scans: dict[str, tuple[Scan, Pose]] = {}
        self.sensed = ObstacleLayer(self._lay_out(grid, settings, margin=0), settings)

    @property
    def costmap(self) -> Costmap:
        return self.planner.costmap

    @cached_property
    def explorer(self) -> Planner:
        """A planner on the same costmap that takes unknown space to be open."""
        optimistic = dataclasses.replace(self.settings, allow_unknown=True)
        return Planner(self.costmap, optimistic, self._stop)

    def set_map(self, grid: Grid) -> None:
        if grid.lies_on(self.map):
            self._keep(grid)
            self.costmap.update(grid.occupancy, self._margin, self._margin)
        else:
            self._rebuild(grid, self._margin and self._margin_for(grid))

    def patch(self, values: ArrayLike, row: int, col: int) -> None:
        patch = checked_patch(values, row, col, self.map)
        self.map.occupancy[row : row + patch.shape[0], col : col + patch.shape[1]] = patch
        self.costmap.update(patch, row + self._margin, col + self._margin)

    def apply_mask(self, layer: str) -> None:
        apply = self.costmap.set_keepout if layer == KEEPOUT else self.costmap.set_terrain
        apply(self._masks[layer])

    def configure(self, settings: NavigatorSettings) -> None:
        """Nothing changes if this raises."""
        removed = set(self.settings.sensors) - set(settings.sensors)
        self.sensed.move_to(self._lay_out(self.map, settings, self._margin), settings)
        for sensor in removed:
            self.sensed.drop_source(sensor)
            self._latest_scans.pop(sensor, None)
        self.replay_scans()

    def surround(self, wanted: bool) -> None:
        """Add or remove a ring of unknown cells round the map."""
        margin = self._margin_for(self.map) if wanted else 0
        if margin != self._margin:
            self._rebuild(self.map, margin)

    def add_scan(self, sensor: str, scan: Scan, robot: Pose) -> None:
        self._latest_scans[sensor] = scan, robot
        self.sensed.add(sensor, scan, robot)

    def replay_scans(self) -> None:
        for sensor, (scan, robot) in self._latest_scans.items():
            self.sensed.add(sensor, scan, robot)

    def forget_sensed(self) -> None:
        self._latest_scans.clear()
        self.sensed.drop(self.sensed.cells())
        self.costmap.forget_seen_free()

    def _keep(self, grid: Grid) -> None:
        self.map = grid.with_occupancy(grid.occupancy)  # a copy, since patches write to it
        self.looks_inflated = not self.settings.map_is_costmap and _looks_inflated(grid)

    def _margin_for(self, grid: Grid) -> int:
        """0 if the ring would take the map over the size limit."""
        margin = round((_SURROUND_M + 2 * self.costmap.inflation.radius_m) / grid.resolution_m) + 1
        try:
            check_size(grid.height + 2 * margin, grid.width + 2 * margin)
        except InputError:
            return 0
        return margin

    def _rebuild(self, grid: Grid, margin: int) -> None:
        self.sensed.move_to(self._lay_out(grid, self.settings, margin), self.settings)
        self.replay_scans()  # frees again the unknown cells in view

    def _lay_out(self, grid: Grid, settings: NavigatorSettings, margin: int) -> Costmap:
        """Nothing changes if this raises."""
        self.planner = Planner(grid.grown(margin) if margin else grid, settings, self._stop)
        self.settings, self._margin = settings, margin
        self._keep(grid)
        vars(self).pop("explorer", None)
        for layer in self._masks:
            self.apply_mask(layer)
        return self.costmap


def _looks_inflated(grid: Grid) -> bool:
    """In a published costmap, walls are wrapped in cells of 99."""
    occupancy = grid.occupancy
    beside_walls = occupancy[:, 1:][occupancy[:, :-1] == OCCUPIED]
    beside_walls = beside_walls[beside_walls != OCCUPIED]
    return len(beside_walls) > 0 and bool(np.mean(beside_walls == OCCUPIED - 1) > 0.9)
