"""Joins a start and a goal that may themselves be blocked, by way of any search."""

from __future__ import annotations

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from astar_planner.common.arrays import Indices
from astar_planner.costmap import Costmap
from astar_planner.maps import Cell, Spot
from astar_planner.search.core.base import Search
from astar_planner.search.core.route import Route
from astar_planner.search.core.steps import Steps
from astar_planner.search.core.stop import Stop
from astar_planner.search.endpoints.lead_out import ways_out
from astar_planner.search.flood import Flood
from astar_planner.status import Status


class ResolvedRoute(NamedTuple):
    """A route, with the ends that the search was really given."""

    route: Route
    first: Spot
    last: Spot
    lead_out: Indices | None = None  # from the robot's cell to `first`, both included


class EndpointResolver:
    """Leads a blocked start out, and moves a blocked goal to the nearest reachable cell."""

    def __init__(self, costmap: Costmap, search: Search) -> None:
        self.search = search
        self._costmap, self._space = costmap, search.space
        self._last_target: Cell | None = None

    @cached_property
    def _probe(self) -> Flood:
        """Tests connections without disturbing what `search` keeps for its repairs."""
        return Flood(self._space)

    def join(self, start: Spot, goal: Spot, stop: Stop) -> Steps[ResolvedRoute]:
        """Both spots must be on the map."""
        if self.search.judges_endpoints:
            route = yield from self.search.find_in_steps(start, goal, stop)
            return ResolvedRoute(route, start, route.end or goal)
        if self._is_passable(start):
            return (yield from self._join_from(start, goal, stop))

        ways = list(ways_out(self._costmap, self._space.is_passable, start.cell, stop))
        resolved = ResolvedRoute(Route(stop.status or Status.START_BLOCKED, ""), start, goal)
        while ways:
            first = Spot.centre_of(tuple(ways[0][-1].tolist()))
            resolved = (yield from self._join_from(first, goal, stop))._replace(lead_out=ways[0])
            if resolved.route.status is not Status.NO_PATH or len(ways) == 1:
                break
            yield from self._flood(first, goal, stop)  # the region that this way leads into
            ways = [way for way in ways[1:] if self._probe.labels_at(way[-1:])[0] == math.inf]
        return resolved

    def _join_from(self, start: Spot, goal: Spot, stop: Stop) -> Steps[ResolvedRoute]:
        if self._is_passable(goal):
            self._last_target = goal.cell
            route = yield from self.search.find_in_steps(start, goal, stop)
            return ResolvedRoute(route, start, goal)

        nearby = self._costmap.grid.cells_within(goal, self._space.settings.goal_tolerance_m)
        nearby = nearby[self._space.is_passable[self._costmap.costs[tuple(nearby.T)]]]
        route = Route(Status.GOAL_BLOCKED, "")
        while len(nearby):
            target = Spot.centre_of(tuple(nearby[0].tolist()), goal.yaw)
            if target.cell == self._last_target:
                route = yield from self.search.find_in_steps(start, target, stop)
                if route.status is not Status.NO_PATH:
                    return ResolvedRoute(route, start, target)
            route = yield from self._flood(target, start, stop)
            if route.status is Status.OK:
                self._last_target = target.cell
                route = yield from self.search.find_in_steps(start, target, stop)
                return ResolvedRoute(route, start, target)
            if route.status is not Status.NO_PATH:
                break
            nearby = nearby[self._probe.labels_at(nearby) == math.inf]  # not in the same pocket
        return ResolvedRoute(route, start, goal)

    def _flood(self, source: Spot, until: Spot, stop: Stop) -> Steps[Route]:
        """Label the cells that `source` can reach. The route says only whether `until` is one."""
        probe = self._probe
        probe.begin_flood(source.cell, until.cell)
        while not stop.pausing(probe.flood):
            if stopped := stop.status:
                return Route(stopped, probe.method, probe.expansions)
            yield
        is_reached = probe.labels_at(np.array([until.cell]))[0] < math.inf
        return Route(Status.OK if is_reached else Status.NO_PATH, probe.method, probe.expansions)

    def _is_passable(self, spot: Spot) -> bool:
        return self._space.is_passable[self._costmap.costs[spot.cell]]
