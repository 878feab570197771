"""The map as robots of one size see it, and each one's trip across it alone."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from astar_planner.fleet.roadmap import Roadmap
from astar_planner.fleet.robot import Robot
from astar_planner.fleet.schedule import NoScheduleError
from astar_planner.fleet.settings import FleetSettings
from astar_planner.fleet.sipp import Trip
from astar_planner.maps import Grid, Spot
from astar_planner.maps.grid import centres_of
from astar_planner.path.poses import inside_its_cell
from astar_planner.planner import Planner
from astar_planner.search import Stop, reasons
from astar_planner.settings import Settings
from astar_planner.status import Status

_HAIR = 1e-4 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])  # a tiny square, in cells


class Ends(NamedTuple):
    """Of a trip, in grid coordinates."""

    approach: list  # the start, and its way out if it is too near a wall
    goal: tuple[float, float]
    note: str = ""  # why the goal was moved, if it was


class RobotRoadmap:
    def __init__(self, grid: Grid, settings: FleetSettings, stop: Stop) -> None:
        spacing_m = settings.spacing_m or settings.robot_radius_m
        self._stride = max(1, int(spacing_m / grid.resolution_m + 1e-9))
        radius_m = settings.robot_radius_m + settings.clearance_m / 2
        self.planner = Planner(
            grid,
            Settings(
                robot_radius_m=radius_m,
                inflation_radius_m=radius_m + spacing_m,  # the roadmap picks its places by cost
                smooth=False,
                neighbours=settings.neighbours,
                padding_m=settings.padding_m,
                occupied_threshold=settings.occupied_threshold,
                allow_unknown=settings.allow_unknown,
                goal_tolerance_m=settings.goal_tolerance_m,
                time_limit_s=settings.time_limit_s,
            ),
            stop,
        )
        self._roadmaps: dict[int, Roadmap] = {}
        self._revision = self.planner.costmap.cells.revision

    def ends_of(self, robot: Robot) -> Ends:
        """The single-robot planner decides them, and words any failure."""
        assert robot.goal is not None
        planner, grid = self.planner, self.planner.grid
        plan = planner.query(robot.start, robot.goal)
        if not plan.found:
            raise NoScheduleError(plan.status, f"Robot {robot.name!r}: {plan.message}", robot.name)
        start, goal = grid.spot_at(robot.start), grid.spot_at(plan.poses[-1].tolist())
        approach = [start[:2] if plan.lead_out else self._clear_of_walls(start)]
        if plan.lead_out:
            is_open = planner.space.is_passable[planner.costs[tuple(plan.cells.T)]]
            approach += centres_of(plan.cells[1 : is_open.argmax() + 1]).tolist()
        note = ""
        if plan.status is Status.NEAR_GOAL:
            offset_m = math.dist(plan.poses[-1, :2], robot.goal)
            note = reasons.near_goal(robot.goal, offset_m, planner.costmap)
        return Ends(approach, self._clear_of_walls(goal), note)

    def trip(self, ends: Ends, ticks_a_cell: float) -> Trip | None:
        """On the coarsest roadmap that has a route. None if it was stopped."""
        if self._revision != self.planner.costmap.cells.revision:
            self._roadmaps, self._revision = {}, self.planner.costmap.cells.revision
        stride = self._stride
        while True:
            roadmap = self._roadmaps.setdefault(stride, Roadmap(self.planner.space, stride))
            if not roadmap.build(self.planner.stop):
                return None
            trip = Trip(roadmap, ends.approach, ends.goal, ticks_a_cell)
            if not trip.measure(self.planner.stop):
                return None
            if trip.solo_ticks < math.inf or stride == 1:
                return trip
            stride //= 2

    def _clear_of_walls(self, spot: Spot) -> tuple[float, float]:
        """The spot itself, unless it lies on the very edge of a blocked cell."""
        is_clear = self.planner.search.path_cost(spot[:2] + _HAIR) < math.inf
        return (spot.x, spot.y) if is_clear else inside_its_cell(spot)
