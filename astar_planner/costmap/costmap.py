"""One grid of cells, and the costs that its walls, zones and marks add up to."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from astar_planner.common.arrays import Bytes, Floats, Indices, Mask, Occupancy, dilated
from astar_planner.costmap.boxes import TILE, Box, boxes_around_cells, boxes_around_mask
from astar_planner.costmap.cost_grid import CostGrid
from astar_planner.costmap.distances import inflated, squared_distances
from astar_planner.costmap.inflation import Inflation
from astar_planner.costmap.values import INSCRIBED, LETHAL, MAX_PASSABLE, NO_INFORMATION
from astar_planner.errors import InputError
from astar_planner.geometry.pose import Pose
from astar_planner.maps import Grid
from astar_planner.maps.grid import FREE, OCCUPIED, UNKNOWN, cells_under, centres_of, checked_patch
from astar_planner.maps.resample import resampled

if TYPE_CHECKING:
    from astar_planner.search import Steps, Stop
    from astar_planner.settings import Settings

# The bits of `Costmap.overlay`.
MARKED = 1  # a sensor sees an obstacle here
FORBIDDEN = 2  # by the keepout mask
AVOIDED = 4  # the controller could not get past here
SEEN_FREE = 8  # unknown in the map, but a beam or the robot has passed through

# The work of filling new memory, and of inflating, measured on a Cortex-A78.
COPY_S_PER_CELL, _INFLATE_S_PER_CELL = 7e-10, 2e-8

_COST_SETTINGS = (
    "robot_radius_m",
    "footprint",
    "padding_m",
    "inflation_radius_m",
    "cost_scaling",
    "occupied_threshold",
    "allow_unknown",
    "map_is_costmap",
    "sweeps_body",
    "falls_back_on_lattice",
)


class Costmap:
    """Map, keepout zones, terrain and sensed obstacles, inflated into one grid of costs.

    An edit recomputes only the costs within inflation's reach of it. `cells` logs where they
    changed, and each search reads that log from where it last looked.
    """

    def __init__(self, grid: Grid, settings: Settings) -> None:
        self.grid = grid.with_occupancy(grid.occupancy)  # a copy, since `update` writes to it
        self.settings = settings
        self.inflation = Inflation(settings, grid.resolution_m)
        self.overlay: Bytes = np.zeros(grid.occupancy.shape, np.uint8)
        self.terrain: Bytes | None = None
        self.avoided: Indices = np.empty((0, 2), np.intp)
        # Counts edits to all but what is sensed: it stands still once the map has settled.
        self.map_revision = 0
        self.floor_revision = 0  # counts those, and unknown cells that are seen to be floor
        self.has_unknown = bool(self.grid.occupancy.min() == UNKNOWN)  # or has had
        self._build()

    @property
    def costs(self) -> Bytes:
        return self.cells.costs

    def rests_on(self, settings: Settings) -> bool:
        """Whether these settings would give the very same costs."""
        return all(
            getattr(settings, name) == getattr(self.settings, name) for name in _COST_SETTINGS
        )

    def check_suits(self, settings: Settings) -> None:
        """Refuse to serve a robot that this costmap was not inflated for."""
        wanted = settings.padded_radius_m(self.grid.resolution_m), settings.sweeps_body
        if wanted != (self.inflation.radius_m, self.settings.sweeps_body):
            raise InputError(
                "This costmap was inflated for another robot. Give the Planner a Grid."
            )

    def update(self, patch: ArrayLike, row: int, col: int) -> None:
        """Overwrite the rectangle of occupancy that starts at (row, col)."""
        new = checked_patch(patch, row, col, self.grid)
        height, width = new.shape
        row, col = int(row), int(col)
        old = self.grid.occupancy[row : row + height, col : col + width]
        boxes = [box.moved(row, col) for box in boxes_around_mask(old != new)]
        old[:] = new
        self.has_unknown |= bool(new.min() == UNKNOWN)
        self._map_changed(boxes)

    def set_keepout(self, mask: Grid | None) -> None:
        """Forbid the cells that are occupied in `mask`, which may have any size and origin."""
        zones = np.zeros_like(self.overlay)
        if mask is not None:
            occupied = mask.occupancy >= self.settings.occupied_threshold
            zones = resampled(occupied * np.uint8(FORBIDDEN), mask, self.grid)
        flipped = (self.overlay & FORBIDDEN) ^ zones
        self.overlay ^= flipped
        self._map_changed(list(boxes_around_mask(flipped != 0)))

    def set_terrain(self, mask: Grid | None) -> None:
        """Add cost where `mask` is above 0. At 100 a cell costs the most that is still passable."""
        old = self.terrain
        self.terrain = None
        if mask is not None:
            extra = mask.occupancy.clip(0).astype(np.uint16) * MAX_PASSABLE // OCCUPIED
            self.terrain = resampled(extra.astype(np.uint8), mask, self.grid)
        if old is not None or self.terrain is not None:
            differs = (0 if old is None else old) != (0 if self.terrain is None else self.terrain)
            self._map_changed(list(boxes_around_mask(np.asarray(differs))))

    def avoid(self, cells: Indices) -> None:
        """Block these N x 2 distinct cells, in place of those given last."""
        self.flip_marks(self.avoided, AVOIDED)
        self.flip_marks(cells, AVOIDED)
        self.avoided = cells

    def flip_marks(self, cells: Indices, layer: int = MARKED) -> None:
        """Mark those of N x 2 distinct cells that are clear, and clear those that are marked."""
        self.overlay[tuple(cells.T)] ^= np.uint8(layer)
        self._refresh(boxes_around_cells(cells), self.inflation.reach)

    def set_seen_free(self, cells: Indices) -> None:
        """Take these N x 2 cells as floor for as long as the map leaves them unknown."""
        self.overlay[tuple(cells.T)] |= np.uint8(SEEN_FREE)
        self._floor_changed(list(boxes_around_cells(cells)))

    def free_under(self, robot: Pose) -> None:
        """Unknown cells that the robot stands on are floor."""
        grid, body = self.grid, self.settings
        slack_m = 0.75 * grid.resolution_m  # so that the smallest robot frees its own cell
        spot, reach_m = grid.spot_at(robot), body.enclosing_radius_m + slack_m
        box = Box(*spot.cell, *spot.cell).grown(
            int(reach_m / grid.resolution_m) + 2, self.costs.shape
        )
        if not self.has_unknown or grid.occupancy[box.slices].min(initial=FREE) > UNKNOWN:
            return
        cells = grid.cells_within(spot, reach_m)
        index = tuple(cells.T)
        unknown = cells[(grid.occupancy[index] == UNKNOWN) & (self.overlay[index] < SEEN_FREE)]
        if len(unknown):
            local = robot.inverse().apply_to_points(grid.to_world(centres_of(unknown)))
            self.set_seen_free(unknown[body.distances_m(local) <= slack_m])

    def forget_seen_free(self) -> None:
        if not self.has_unknown:
            return
        seen = self.overlay >= SEEN_FREE
        self.overlay[seen] ^= np.uint8(SEEN_FREE)
        self._floor_changed(list(boxes_around_mask(seen)))

    def confined_to(self, boxes: Iterable[Box]) -> Costmap:
        """A snapshot of the part round the boxes, not to be edited, in which no path may leave
        them."""
        boxes = list(boxes)
        hull = Box.around(np.reshape(boxes, (-1, 2))).grown(self.inflation.reach, self.costs.shape)
        other = copy.copy(self)
        other.grid, other.overlay = self.part_of_grid(hull), self.overlay[hull.slices]
        other.terrain = None if self.terrain is None else self.terrain[hull.slices]
        other.cells = CostGrid(*other.overlay.shape)
        if self.settings.sweeps_body:  # the body may overhang them, so they are not walled in
            other.cells.fill(0, 0, np.broadcast_to(np.uint8(INSCRIBED), other.overlay.shape))
        for box in boxes:
            other.cells.fill(box.top - hull.top, box.left - hull.left, self.costs[box.slices])
        return other

    def part_of_grid(self, box: Box) -> Grid:
        corner = self.grid.origin.apply(Pose(*np.multiply(box[1::-1], self.grid.resolution_m)))
        return Grid(self.grid.occupancy[box.slices], self.grid.resolution_m, corner)

    def without(self, layers: int, stop: Stop, cells: Indices | None = None) -> Steps[Costmap]:
        """A snapshot, not to be edited, in which the overlay bits `layers` are cleared: everywhere,
        or in some cells. It is this costmap itself if none of them was set."""
        other, edited = copy.copy(self), []
        other.overlay = np.empty_like(self.overlay)
        other.cells = CostGrid(self.grid.height, self.grid.width)
        stop.charge(COPY_S_PER_CELL * self.costs.size)
        for top in range(0, self.grid.height, TILE):
            yield
            band = other.overlay[top : top + TILE]
            band[:] = self.overlay[top : top + TILE]
            other.cells.fill(top, 0, self.costs[top : top + TILE])
            stop.charge(2 * COPY_S_PER_CELL * band.size)
            if cells is None:
                edited += [box.moved(top, 0) for box in boxes_around_mask(band & layers != 0)]
                band &= np.uint8(0xFF ^ layers)
        if cells is not None:
            other.overlay[tuple(cells.T)] &= np.uint8(0xFF ^ layers)
            edited = list(boxes_around_cells(cells))
        for box in edited:
            other._refresh([box], self.inflation.reach)
            stop.charge(_INFLATE_S_PER_CELL * (TILE + 2 * self.inflation.reach) ** 2)
            yield
        return other if edited else self

    def lower_bound(self, unknown_is_free: bool) -> Iterator[tuple[Box, Bytes]]:
        """Tile by tile, the costs without any sensed obstacle."""
        for tile in self._tiles():
            yield tile, self._compute(tile, FORBIDDEN, unknown_is_free)

    def obstacles_in(self, box: Box) -> Mask:
        """The solid cells of a box: walls and sensed obstacles, but not keepout zones."""
        walls = self.grid.occupancy[box.slices] >= self.inflation.wall_threshold
        return walls | (self.overlay[box.slices] & MARKED != 0)

    def has_obstacle_near(self, poses: Floats, radius_m: float) -> bool:
        """Whether a disc at any of some poses on the map could touch a wall or a mark."""
        points, radius = self.grid.to_grid(poses), radius_m / self.grid.resolution_m
        box = Box.around(cells_under(points)).grown(math.ceil(radius), self.overlay.shape)
        solids = centres_of(np.argwhere(self.obstacles_in(box)) + box[:2])
        gaps = np.maximum(np.abs(solids - points[:, None]) - 0.5, 0)
        return bool((np.hypot(*gaps.T) < radius).any())

    def unknown_areas(self, box: Box) -> Mask:
        """The cells of a box that the body must keep off as unknown: all but specks."""
        if not self._avoids_unknown:
            return np.zeros(self.costs[box.slices].shape, bool)
        reach = self.inflation.speck_reach
        window = box.grown(2 * reach, self.overlay.shape)
        known = self.grid.occupancy[window.slices] != UNKNOWN
        known |= self.overlay[window.slices] >= SEEN_FREE
        areas = ~known if known.all() else dilated(~dilated(known, reach), reach)
        return areas[box.moved(-window.top, -window.left).slices].copy()

    @property
    def _avoids_unknown(self) -> bool:
        return (
            self.has_unknown and self.inflation.keeps_to_floor and not self.settings.allow_unknown
        )

    def _tiles(self) -> Iterator[Box]:
        size = max(2 * TILE, 2 * self.inflation.reach)
        return Box(0, 0, self.grid.height, self.grid.width).tiles(size)

    def _build(self) -> None:
        self.cells = CostGrid(self.grid.height, self.grid.width)
        for tile in self._tiles():
            self.cells.fill(tile.top, tile.left, self._compute(tile))

    def _map_changed(self, boxes: list[Box]) -> None:
        self.map_revision += bool(boxes)
        self._floor_changed(boxes)

    def _floor_changed(self, boxes: list[Box]) -> None:
        self.floor_revision += bool(boxes)
        self._refresh(
            boxes, self.inflation.reach + 2 * self.inflation.speck_reach * self._avoids_unknown
        )

    def _refresh(self, edited: Iterable[Box], reach: int) -> None:
        for box in edited:
            affected = box.grown(reach, self.overlay.shape)
            self.cells.write(affected.top, affected.left, self._compute(affected))

    def _compute(
        self, box: Box, blocking: int = MARKED | FORBIDDEN | AVOIDED, unknown_is_free: bool = False
    ) -> Bytes:
        """The costs in a box, from the layers within inflation's reach of it."""
        inflation, is_swept = self.inflation, self.settings.sweeps_body
        window = box.grown(inflation.reach, self.overlay.shape)
        inner = box.moved(-window.top, -window.left)
        sources = self.overlay[window.slices] & np.uint8(blocking) != 0
        occupancy = self.grid.occupancy[box.slices].copy()
        if self.has_unknown:
            cleared = occupancy == UNKNOWN
            if not unknown_is_free:
                cleared &= self.overlay[box.slices] >= SEEN_FREE
            occupancy[cleared] = FREE
        occupancy[sources[inner.slices]] = OCCUPIED
        if inflation.inflates_walls:
            sources |= self.grid.occupancy[window.slices] >= inflation.wall_threshold
        costs = self._inflated(occupancy, sources, inner)

        if self._avoids_unknown and not unknown_is_free and costs.min() < INSCRIBED:
            areas = self.unknown_areas(window)
            if areas.any():
                # A cell that is too near counts as unknown itself, since it opens as the map grows.
                near = self._inflated(np.zeros_like(occupancy), areas, inner)
                # But a swept body may overlap no unknown cell, so for one it is merely dear.
                near[near == INSCRIBED] = MAX_PASSABLE if is_swept else NO_INFORMATION
                np.maximum(costs, near, out=costs, where=costs < INSCRIBED)
        self._block_edge(costs, box)
        if is_swept and self.has_unknown and not self.settings.allow_unknown:
            # A body's corner may overlap inscribed cells. So it may pass over a speck that counts
            # as one, and no other unknown cell must hide among them.
            unknown = occupancy == UNKNOWN
            costs[unknown] = NO_INFORMATION
            if self._avoids_unknown and unknown.any():
                costs[unknown & ~self.unknown_areas(box)] = INSCRIBED
        if self.terrain is not None:
            headroom = MAX_PASSABLE - np.minimum(costs, MAX_PASSABLE)
            costs += np.minimum(self.terrain[box.slices], headroom)
        return costs

    def _inflated(self, occupancy: Occupancy, sources: Mask, inner: Box) -> Bytes:
        inflation = self.inflation
        grown = dilated(sources, inflation.between_squares).view(np.uint8)
        squares = squared_distances(grown, inflation.table_reach, inner)
        return inflated(
            occupancy.view(np.uint8), inflation.cost_by_occupancy, squares, inflation.cost_by_square
        )

    def _block_edge(self, costs: Bytes, box: Box) -> None:
        edge = self.inflation.edge_cells
        for strip in (
            costs[: max(edge - box.top, 0)],
            costs[max(self.grid.height - edge - box.top, 0) :],
            costs[:, : max(edge - box.left, 0)],
            costs[:, max(self.grid.width - edge - box.left, 0) :],
        ):
            if strip.size:
                strip[strip != LETHAL] = INSCRIBED
