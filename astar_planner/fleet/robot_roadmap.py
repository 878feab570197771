"""The map as robots of one size see it, and each one's trip across it alone."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from astar_planner.costmap.costmap import MARKED
from astar_planner.fleet.roadmap import Roadmap
from astar_planner.fleet.robot import Robot
from astar_planner.fleet.schedule import NoScheduleError
from astar_planner.fleet.settings import FleetSettings
from astar_planner.fleet.sipp import Trip
from astar_planner.maps import Grid, Spot
from astar_planner.maps.grid import OCCUPIED, centres_of
from astar_planner.planner import Planner
from astar_planner.search import Stop, reasons
from astar_planner.settings import AUTOMATIC, Settings
from astar_planner.status import Status

_HAIR = 1e-4  # in cells
_CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]])
# A lane that just clears an obstacle takes this much longer than an open one. That falls off over
# half of `clearance_m`, so robots keep that far away wherever there is room.
_CRAMPED_WEIGHT, _FALLS_OFF = 4.0, 1.5
# A coarse roadmap whose route costs this much more than the grid's has missed a door.
_DETOUR, _DETOUR_M = 1.25, 2.0


class TripEnds(NamedTuple):
    """In grid coordinates."""

    approach: list  # the start, and its way out if it is too near a wall
    goal: tuple[float, float]
    cost_m: float  # of the best route between them on the grid
    note: str = ""  # why the goal was moved, if it was


class RobotRoadmap:
    """The costmap keeps the body off obstacles, as it does for a single robot. But it would close
    a corridor one cell wide to a body that fits in a cell, so then the lanes keep the margin."""

    def __init__(self, grid: Grid, settings: FleetSettings, stop: Stop) -> None:
        radius_m, cell_m = settings.robot_radius_m, grid.resolution_m
        fits_a_cell = settings.padding_m == AUTOMATIC and radius_m <= cell_m / 2
        self._margin = max(radius_m / cell_m - _HAIR if fits_a_cell else 0, _HAIR / 10)
        self._stride = max(1, int((settings.spacing_m or radius_m) / cell_m + 1e-9))
        room_m = settings.clearance_m / 2
        self.planner = Planner(
            grid,
            Settings(
                robot_radius_m=radius_m,
                padding_m=0 if fits_a_cell else settings.padding_m,
                inflation_radius_m=radius_m + max(settings.padding_m, 0) + room_m,
                cost_scaling=_FALLS_OFF / max(room_m, 0.01),
                cost_weight=0 if fits_a_cell else _CRAMPED_WEIGHT,
                smooth=False,
                neighbours=settings.neighbours,
                occupied_threshold=settings.occupied_threshold,
                allow_unknown=settings.allow_unknown,
                goal_tolerance_m=settings.goal_tolerance_m,
                time_limit_s=settings.time_limit_s,
            ),
            stop,
        )
        self._by_stride: dict[int, Roadmap] = {}
        self._revision = self.planner.costmap.cells.revision

    def set_obstacles(self, mask: Grid) -> None:
        """On the map's own cells. Occupied ones are obstacles, and lower values slow a lane."""
        costmap = self.planner.costmap
        flipped = np.argwhere((mask.occupancy == OCCUPIED) != (costmap.overlay & MARKED != 0))
        if len(flipped):
            costmap.flip_marks(flipped)
        costmap.set_terrain(mask)

    def ends_of(self, robot: Robot) -> TripEnds:
        """The single-robot planner decides them, and words any failure."""
        assert robot.goal is not None
        planner, grid = self.planner, self.planner.grid
        plan = planner.query(robot.start, robot.goal)
        if not plan.found:
            raise NoScheduleError(plan.status, f"Robot {robot.name!r}: {plan.message}", robot.name)
        start = grid.spot_at(robot.start)
        approach: list = [start[:2]]
        if plan.lead_out:
            is_open = planner.space.is_passable[planner.costs[tuple(plan.cells.T)]]
            approach += centres_of(plan.cells[1 : is_open.argmax() + 1]).tolist()
        elif (clear := self._clear_of_walls(start)) != start[:2]:
            approach = [start[:2], clear] if math.dist(start[:2], clear) > 2 * _HAIR else [clear]

        goal = self._clear_of_walls(grid.spot_at(plan.poses[-1].tolist()))
        offset_m, note = math.dist(grid.pose_at(Spot(*goal))[:2], robot.goal), ""
        if plan.status is Status.NEAR_GOAL:
            note = reasons.near_goal(robot.goal, offset_m, planner.costmap)
        elif offset_m > 2 * _HAIR * grid.resolution_m:
            note = f"The goal {reasons.place(robot.goal)} is {offset_m:.2f} m too near a wall."
            if offset_m > planner.settings.goal_tolerance_m:
                message = f"Robot {robot.name!r}: {note} Move it, or raise goal_tolerance_m."
                raise NoScheduleError(Status.GOAL_BLOCKED, message, robot.name)
        return TripEnds(approach, goal, plan.cost, note)

    def trip(self, ends: TripEnds, ticks_a_cell: float) -> Trip | None:
        """On the coarsest roadmap that has a good route. None if it was stopped."""
        planner, stride = self.planner, self._stride
        if self._revision != planner.costmap.cells.revision:
            self._by_stride, self._revision = {}, planner.costmap.cells.revision
        good_cells = (_DETOUR * ends.cost_m + _DETOUR_M) / planner.grid.resolution_m
        while True:
            lanes = self._by_stride.setdefault(stride, Roadmap(planner.space, stride, self._margin))
            if not lanes.build(planner.stop):
                return None
            trip = Trip(lanes, ends.approach, ends.goal, ticks_a_cell)
            if not trip.measure(planner.stop):
                return None
            # Each lane is rounded up to a whole tick.
            if stride == 1 or trip.solo_ticks <= good_cells * (ticks_a_cell + 1 / stride):
                return trip
            stride //= 2

    def _clear_of_walls(self, spot: Spot) -> tuple[float, float]:
        """The spot itself if a lane may end there, or else the nearest such in its cell."""
        inset = min(self._margin + _HAIR, 0.5)
        if self.planner.search.path_cost(spot[:2] + self._margin * _CORNERS) < math.inf:
            return spot.x, spot.y
        corner = np.array(spot.cell[::-1])
        x, y = np.clip(spot[:2], corner + inset, corner + 1 - inset).tolist()
        return x, y
