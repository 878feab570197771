"""The costmap round the robot as points, which a controller can check its body against."""

from __future__ import annotations

import math

import numpy as np

from astar_planner.common.arrays import Bytes, Floats, Mask
from astar_planner.costmap.boxes import Box
from astar_planner.costmap.costmap import FORBIDDEN
from astar_planner.costmap.layered import LayeredCostmap
from astar_planner.costmap.speed_zones import share_of_top_speed
from astar_planner.geometry.pose import Pose
from astar_planner.maps.grid import centres_of

_LEAST_REACH_M, _REACH_S = 2.0, 3.0
_REDRAW_AFTER_M = 0.5
_ZONE_SPACING_M, _FACE_SPACING_M = 0.15, 0.03


class NearbyFloor:
    def __init__(self, costmap: LayeredCostmap) -> None:
        self._costmap = costmap
        self._drawn_for: object = None
        self._drawn_at = Pose(math.inf, math.inf)
        self._walls = self._forbidden = np.empty((0, 2))
        self._zones = np.empty((0, 3))

    def around(self, robot: Pose) -> tuple[Floats, Floats]:
        """The obstacles and the slow zones of `Surroundings`."""
        costmap, master, settings = self._costmap, self._costmap.master, self._costmap.settings
        reach_m = settings.enclosing_radius_m + _LEAST_REACH_M + _REACH_S * settings.max_speed_m_s
        floor = master, master.floor_revision, settings, costmap.masks.speed
        if floor != self._drawn_for or robot.distance_to(self._drawn_at) > _REDRAW_AFTER_M:
            self._drawn_for, self._drawn_at = floor, robot
            self._draw(robot, reach_m + _REDRAW_AFTER_M)
        points = [self._walls, _within(reach_m, robot, costmap.obstacles.marks["point"])]
        if len(self._forbidden) and not self._is_trespassing(robot):  # or it could never leave
            points.append(self._forbidden)
        return np.concatenate(points), self._zones

    def _is_trespassing(self, robot: Pose) -> bool:
        master = self._costmap.master
        cell = master.grid.spot_at(robot).cell
        if not master.grid.contains(cell) or master.overlay[cell] & FORBIDDEN:
            return True
        local = robot.inverse().apply_to_points(self._forbidden)
        near = local[np.hypot(*local.T) < master.settings.enclosing_radius_m]
        return bool((master.settings.distances_m(near) < -master.grid.resolution_m).any())

    def _draw(self, robot: Pose, reach_m: float) -> None:
        master, grid = self._costmap.master, self._costmap.master.grid
        row, col = np.clip(grid.spot_at(robot).cell, 0, (grid.height - 1, grid.width - 1)).tolist()
        box = Box(row, col, row + 1, col + 1).grown(
            math.ceil(reach_m / grid.resolution_m) + 1, master.costs.shape
        )
        walls = grid.occupancy[box.slices] >= master.inflation.wall_threshold
        forbidden = (master.overlay[box.slices] & FORBIDDEN != 0) | master.unknown_areas(box)
        at_walls = _cells_at_each_corner(walls)
        self._walls = self._points(at_walls & 3 != 0, box)
        if master.settings.outline:
            self._walls = np.vstack([self._walls, self._between_corners(walls, box)])
        # Beyond the box lies the map's edge, or else floor that is too far off to matter.
        at_forbidden = _cells_at_each_corner(forbidden, master.inflation.keeps_to_floor)
        self._forbidden = self._points((at_forbidden & 3 != 0) & (at_walls == 0), box)
        self._walls = _within(reach_m, robot, self._walls)
        self._forbidden = _within(reach_m, robot, self._forbidden)
        self._zones = self._slow_points(box)

    def _points(self, corners: Mask, box: Box) -> Floats:
        """For a mask of a box's corners of cells."""
        rows, cols = np.divmod(np.flatnonzero(corners), corners.shape[1])
        return self._costmap.master.grid.to_world(
            np.column_stack([cols + box.left, rows + box.top])
        )

    def _between_corners(self, walls: Mask, box: Box) -> Floats:
        """More points along the walls' faces, or a body's corner could poke in between two."""
        grid, framed = self._costmap.master.grid, np.pad(walls, 1)
        shares = np.linspace(0, 1, 1 + math.ceil(grid.resolution_m / _FACE_SPACING_M - 1e-6))[1:-1]
        faces = (framed[1:] != framed[:-1])[:, 1:-1], (framed[:, 1:] != framed[:, :-1])[1:-1]
        points = [
            (np.argwhere(face)[:, None, ::-1] + np.outer(shares, along)).reshape(-1, 2)
            for face, along in zip(faces, np.eye(2), strict=True)
        ]
        return grid.to_world(np.vstack(points) + np.array([box.left, box.top]))

    def _slow_points(self, box: Box) -> Floats:
        """Every cell on a zone's edge, and a sample of those inside."""
        costmap, grid = self._costmap, self._costmap.master.grid
        if costmap.slowness is None:
            return np.empty((0, 3))
        slowness = costmap.slowness[box.slices]
        step = max(int(_ZONE_SPACING_M / grid.resolution_m), 1)
        chosen = np.zeros(slowness.shape, bool)
        chosen[::step, ::step] = True
        for axis in (0, 1):
            for shift in (-1, 1):
                chosen |= slowness > np.roll(slowness, shift, axis)
        chosen &= slowness > 0
        limits_m_s = costmap.settings.max_speed_m_s * share_of_top_speed(slowness[chosen])
        return np.column_stack(
            [grid.to_world(centres_of(np.argwhere(chosen) + box[:2])), limits_m_s]
        )


def _within(reach_m: float, robot: Pose, points: Floats) -> Floats:
    return points.compress(robot.distances_to(points) <= reach_m, axis=0)


def _cells_at_each_corner(mask: Mask, beyond: bool = False) -> Bytes:
    """How many of the four are true. A corner with neither 0 nor 4 lies on the mask's outline."""
    framed = np.full((mask.shape[0] + 2, mask.shape[1] + 2), beyond, np.uint8)
    framed[1:-1, 1:-1] = mask
    pairs = framed[1:] + framed[:-1]
    return pairs[:, 1:] + pairs[:, :-1]
