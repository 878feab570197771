"""The fleet's front door: robots in metres in, schedules in seconds out."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from astar_planner.common.arrays import Floats
from astar_planner.errors import InputError
from astar_planner.fleet.obstacles import NO_DISCS, obstacle_mask
from astar_planner.fleet.priorities import Member, Priorities
from astar_planner.fleet.robot import Robot, checked_robots, own_settings
from astar_planner.fleet.robot_roadmap import RobotRoadmap
from astar_planner.fleet.schedule import FleetPlan, NoScheduleError, Schedule
from astar_planner.fleet.settings import FleetSettings
from astar_planner.maps import Grid
from astar_planner.search import Stop
from astar_planner.status import Status

# In cells. Bodies may just touch whatever the rounding, and even points may not swap places.
_SLACK, _LEAST_RADIUS = 1e-7, 1e-3


class FleetPlanner:
    """Plans many robots on one map, so that no two come within `clearance_m` at any time.

    Use it from one thread at a time. Only `stop.cancel()` may come from another.
    """

    def __init__(
        self, grid: Grid, settings: FleetSettings | None = None, stop: Stop | None = None
    ) -> None:
        self.settings, self.stop = settings or FleetSettings(), stop or Stop()
        if not (isinstance(grid, Grid) and isinstance(self.settings, FleetSettings)):
            raise InputError("A FleetPlanner needs a Grid (see load_map) and FleetSettings.")
        first = RobotRoadmap(grid, self.settings, self.stop)
        self.grid = first.planner.grid  # follows every update
        self._roadmaps = {self.settings.robot_radius_m: first}
        self._keepout: Grid | None = None
        self._obstacles = NO_DISCS

    def update(self, patch: ArrayLike, row: int = 0, col: int = 0) -> None:
        """Overwrite a rectangle of occupancy whose first cell is (row, col)."""
        for roadmap in self._roadmaps.values():
            roadmap.planner.update(patch, row, col)

    def set_keepout(self, mask: Grid | None) -> None:
        """Treat the occupied cells of `mask` as walls."""
        for roadmap in self._roadmaps.values():
            roadmap.planner.set_keepout(mask)
        self._keepout = mask

    def set_obstacles(self, discs: Floats) -> None:
        """Go round these N x 3 discs of x, y and radius: widely, wherever there is room."""
        if not np.array_equal(discs, self._obstacles):
            self._obstacles, mask = np.array(discs), obstacle_mask(discs, self.grid)
            for roadmap in self._roadmaps.values():
                roadmap.set_obstacles(mask)

    def roadmap_for(self, settings: FleetSettings) -> RobotRoadmap:
        """The map as a robot with these settings of its own sees it."""
        if settings.robot_radius_m not in self._roadmaps:
            roadmap = RobotRoadmap(self.grid, settings, self.stop)
            roadmap.planner.set_keepout(self._keepout)
            if len(self._obstacles):
                roadmap.set_obstacles(obstacle_mask(self._obstacles, self.grid))
            self._roadmaps[settings.robot_radius_m] = roadmap
        return self._roadmaps[settings.robot_radius_m]

    def plan(self, robots: Sequence[Robot], *, tolerate_delays: bool = False) -> FleetPlan:
        """With `tolerate_delays`, a robot enters a stretch only after the one before has left all
        of it. Then keeping that order is enough to be safe, however late anyone runs."""
        began, robots = time.perf_counter(), checked_robots(robots)
        settings = [own_settings(robot, self.settings) for robot in robots]
        search = Priorities([], tolerate_delays, self.stop)
        try:
            members, notes = self._members(robots, settings, began + self.settings.time_limit_s)
            search = Priorities(members, tolerate_delays, self.stop)
            status, conflict = search.solve(self.settings.max_attempts)
            if status is not Status.OK:
                raise self._failure(status, *(member.name for member in conflict))
            plan = FleetPlan(
                Status.NEAR_GOAL if notes else Status.OK,
                " ".join(["Found a schedule for every robot.", *notes]),
                {member.name: self._schedule_of(member) for member in members},
            )
        except NoScheduleError as failure:
            plan = FleetPlan(failure.status, failure.message, conflict=failure.conflict)
        seconds = time.perf_counter() - began
        return replace(
            plan, attempts=search.attempts, expansions=search.expansions, seconds=seconds
        )

    def _members(
        self, robots: list[Robot], settings: list[FleetSettings], deadline: float
    ) -> tuple[list[Member], list[str]]:
        cell_m, members, notes, goals = self.grid.resolution_m, [], [], []
        for robot, own in zip(robots, settings, strict=True):
            radius = (own.robot_radius_m + own.clearance_m / 2) / cell_m - _SLACK
            radius = max(radius, _LEAST_RADIUS)
            member = Member(robot.name, radius, radius, held=self._held_by(robot))
            start = goal = self.grid.spot_at(robot.start)[:2]
            if robot.goal is not None:
                roadmap = self.roadmap_for(own)
                ends = roadmap.ends_of(robot)
                self.stop.allow(deadline - time.perf_counter())  # that query set its own
                member.trip = roadmap.trip(ends, cell_m / own.speed_m_s / own.time_step_s)
                if member.trip is None:
                    raise self._failure(self.stop.status or Status.CANCELLED, robot.name)
                start, goal = ends.approach[0], ends.goal
                notes += [f"Robot {robot.name!r}: {ends.note}"] if ends.note else []
            member.stops = [(*start, 0.0, math.inf)]
            members.append(member)
            goals.append(goal)
        self._make_room_at_starts(members)
        for first, second, _ in _overlaps(members, goals):
            if first.trip:
                raise NoScheduleError(
                    Status.GOAL_BLOCKED,
                    f"Robots {first.name!r} and {second.name!r} would end within clearance_m of "
                    "each other. Choose goals farther apart.",
                    first.name,
                    second.name,
                )
        return members, notes

    def _make_room_at_starts(self, members: list[Member]) -> None:
        """Robots that stand within the clearance count as smaller until they have drawn apart."""
        clearance = self.settings.clearance_m / self.grid.resolution_m
        for first, second, depth in _overlaps(members, [member.stops[0][:2] for member in members]):
            if depth > clearance and first.trip:
                raise NoScheduleError(
                    Status.START_BLOCKED,
                    f"Robots {first.name!r} and {second.name!r} overlap where they start. Check "
                    "their poses and radii.",
                    first.name,
                    second.name,
                )
            for member in (first, second):
                shrunk = member.radius - min(depth, clearance) - _SLACK
                member.radius_at_start = min(member.radius_at_start, shrunk)

    def _held_by(self, robot: Robot) -> list:
        if not robot.holds:
            return []
        line = self.grid.to_grid(np.array([robot.start, *robot.holds]))
        # Clipped, because a line is filed under every square that it might cross.
        return line.clip(0, (self.grid.width, self.grid.height)).tolist()

    def _schedule_of(self, member: Member) -> Schedule:
        stops = np.array(member.stops)
        arrivals_s, departures_s = stops[:, 2:].T * self.settings.time_step_s
        return Schedule(self.grid.to_world(stops), arrivals_s, departures_s)

    def _failure(self, status: Status, stuck: object, *others: object) -> NoScheduleError:
        message = "The search was cancelled."
        if status is Status.TIMED_OUT:
            message = (
                f"Planning ran out of time after {self.settings.time_limit_s:g} s, on robot "
                f"{stuck!r}. Raise time_limit_s or spacing_m."
            )
        elif status is Status.NO_PATH:
            message = (
                f"Robot {stuck!r} finds no way past {', '.join(map(repr, others)) or 'the others'} "
                "in any order tried. Move one of them aside, or give it another goal."
            )
        return NoScheduleError(status, message, stuck, *others)


def _overlaps(members: list[Member], places: list) -> list[tuple[Member, Member, float]]:
    """The pairs that would overlap at these places, and how deeply. One with a trip comes first."""
    points, radii = np.reshape(places, (-1, 2)), np.array([member.radius for member in members])
    overlaps = []
    for at, member in enumerate(members):
        depths = member.radius + radii[:at] - np.hypot(*(points[:at] - points[at]).T)
        for near in np.flatnonzero(depths > 0):
            pair = (members[near], member) if members[near].trip else (member, members[near])
            overlaps.append((*pair, float(depths[near])))
    return overlaps
