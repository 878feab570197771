"""The library's front door: costmap, search and path behind plan, update and replan."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from astar_planner.common.arrays import Bytes, Floats
from astar_planner.costmap import Costmap
from astar_planner.errors import InputError
from astar_planner.geometry.pose import checked_coordinates, step_lengths
from astar_planner.lattice.fallback import Fallback
from astar_planner.maps import Grid
from astar_planner.path.poses import inside_its_cell, lead_out_points, points_along, poses_through
from astar_planner.plan import Plan
from astar_planner.search import Search, SearchSpace, Stop, reasons
from astar_planner.search.endpoints.resolver import EndpointResolver, ResolvedRoute
from astar_planner.search.heuristics.landmarks import Landmarks
from astar_planner.search.registry import search_class
from astar_planner.settings import Settings
from astar_planner.status import Status

# The settings that each plan reads anew. Something that the planner has built rests on any other.
_READ_AT_EACH_PLAN = ("time_limit_s", "goal_tolerance_m", "smooth")


class Planner:
    """Plans on one map, and repairs the plan as the map changes and the robot moves.

    Use it from one thread at a time. Only `stop.cancel()` may come from another: it ends the
    search under way, and every later one until `stop.reset()`.

    Given a `Costmap` in place of a grid, it shares that costmap with its other users.
    """

    def __init__(
        self, grid: Grid | Costmap, settings: Settings | None = None, stop: Stop | None = None
    ) -> None:
        if not isinstance(grid, Grid | Costmap):
            raise InputError(f"A Planner needs a Grid, not {type(grid).__name__}: see load_map.")
        if not isinstance(settings, Settings | None):
            raise InputError(f"A Planner needs Settings, not {type(settings).__name__}.")
        self.costmap = grid if isinstance(grid, Costmap) else Costmap(grid, settings or Settings())
        settings = settings or self.costmap.settings
        self.costmap.check_suits(settings)
        settings.check_for(self.grid.resolution_m)
        self.stop = stop or Stop()
        self.space = SearchSpace(self.costmap.cells, settings, self.grid.resolution_m)
        self._resolver = self._new_resolver()
        self._fallback = (
            Fallback(self.costmap, self.space) if settings.falls_back_on_lattice else None
        )
        self._landmarks = Landmarks(self.costmap, self.space)
        self._goal: tuple[float, ...] | None = None
        self._shorter_limit_s = math.inf

    @property
    def settings(self) -> Settings:
        return self.space.settings

    @property
    def grid(self) -> Grid:
        """The planner's own copy of the map, with every update so far."""
        return self.costmap.grid

    @property
    def costs(self) -> Bytes:
        """Read-only, by [row, col]: 0 free, 253 too near an obstacle, 254 occupied, 255 unknown."""
        return self.costmap.costs

    @property
    def search(self) -> Search:
        return self._resolver.search

    def plan(self, start: Sequence[float], goal: Sequence[float]) -> Plan:
        """Search afresh, and make `goal` the one that `replan` heads for."""
        checked_start = checked_coordinates("start", start)
        self._goal = checked_coordinates("goal", goal)
        self.search.forget()
        return self._plan(self._resolver, checked_start, self._goal)

    def replan(self, start: Sequence[float]) -> Plan:
        """The cheapest route now from `start` to the same goal, reusing earlier work."""
        if self._goal is None:
            raise InputError("There is no goal to replan for: call plan first.")
        return self._plan(self._resolver, checked_coordinates("start", start), self._goal)

    def query(self, start: Sequence[float], goal: Sequence[float]) -> Plan:
        """A one-off plan that leaves the active goal and its search as they are."""
        ends = checked_coordinates("start", start), checked_coordinates("goal", goal)
        self._side_resolver.search.forget()
        return self._plan(self._side_resolver, *ends)

    def update(self, patch: ArrayLike, row: int = 0, col: int = 0) -> None:
        """Overwrite a rectangle of occupancy whose first cell is (row, col)."""
        self.costmap.update(patch, row, col)

    def set_keepout(self, mask: Grid | None) -> None:
        """Treat the occupied cells of `mask` as walls. It may have any size, scale and origin."""
        self.costmap.set_keepout(mask)

    def set_terrain(self, mask: Grid | None) -> None:
        """Add cost where `mask` is above 0, up to the highest passable cost at 100."""
        self.costmap.set_terrain(mask)

    def retune(self, settings: Settings) -> bool:
        """Adopt `settings`, keeping the goal, its tree and the landmarks.

        Returns False, and changes nothing, if they differ in a way that needs a new Planner.
        """
        if any(
            getattr(settings, spec.name) != getattr(self.settings, spec.name)
            for spec in Settings.specs()
            if spec.name not in _READ_AT_EACH_PLAN
        ):
            return False
        self.space.use_settings(settings)
        return True

    def prepare(self) -> None:
        """Do now what makes later searches faster. Optional."""
        self._landmarks.drop_if_undercut()
        self.search.prepare()
        if self._fallback:
            self._fallback.lattice.prepare()
        while not self.prepare_slice():
            pass

    def prepare_slice(self, landmarks: bool = True, tree: bool = True) -> bool:
        """Do about a millisecond of `prepare`. Returns whether nothing is left to do.

        The goal's tree comes first. Pass `tree=False` if few replans will follow. Pass
        `landmarks=False` while the map is still changing, since every edit restarts their build.
        """
        self._landmarks.drop_if_undercut()
        if (tree or not self.search.repairs) and not self.search.prepare_slice():
            return False
        if self._fallback and not self._fallback.lattice.prepare_slice():
            return False
        return not (landmarks and self.search.uses_landmarks) or self._landmarks.build_slice()

    @contextmanager
    def limited_to(self, seconds: float) -> Iterator[None]:
        """Within this block, searches time out after `seconds` if that is sooner than usual."""
        outer_s, self._shorter_limit_s = self._shorter_limit_s, min(seconds, self._shorter_limit_s)
        try:
            yield
        finally:
            self._shorter_limit_s = outer_s

    def cost_of(self, poses: Floats, has_headings: bool = True) -> float:
        """What N x 3 poses cost to drive now, in weighted metres; infinite if they are blocked.

        Unless it keeps to their headings, a robot with a footprint needs room to turn at each.
        """
        search = self.search
        if self._fallback and not self._fallback.room_to_turn(poses).all():
            if not has_headings:
                return math.inf
            search = self._fallback.lattice
        points = np.column_stack([self.grid.to_grid(poses), poses[:, 2] - self.grid.origin.yaw])
        if len(poses) and not search.checks_body:
            for end in (0, -1):
                points[end, :2] = inside_its_cell(self.grid.spot_at(poses[end].tolist()))
        return search.path_cost(points) * self.grid.resolution_m

    @cached_property
    def _side_resolver(self) -> EndpointResolver:
        return self._new_resolver()

    def _new_resolver(self) -> EndpointResolver:
        return EndpointResolver(self.costmap, search_class(self.settings.algorithm)(self.space))

    def _plan(
        self, resolver: EndpointResolver, start: tuple[float, ...], goal: tuple[float, ...]
    ) -> Plan:
        began = time.perf_counter()
        for name, point in (("start", start), ("goal", goal)):
            if not self.grid.contains(self.grid.spot_at(point).cell):
                return Plan(Status.OFF_MAP, reasons.off_map(name, point, self.grid))
        self._landmarks.drop_if_undercut()

        def attempt(
            by: EndpointResolver, first: tuple[float, ...], last: tuple[float, ...], within_s: float
        ) -> Plan:
            self.stop.allow(min(within_s, self._limit_s - (time.perf_counter() - began)))
            return self._attempt(by, first, last, began)

        plan = attempt(resolver, start, goal, math.inf)
        if self._fallback and not self._fallback.room_to_turn(plan.poses).all():
            return self._fallback.instead_of(plan, start, goal, attempt)
        return plan

    @property
    def _limit_s(self) -> float:
        return min(self._shorter_limit_s, self.settings.time_limit_s)

    def _attempt(
        self,
        resolver: EndpointResolver,
        start: tuple[float, ...],
        goal: tuple[float, ...],
        began: float,
    ) -> Plan:
        first, last, limit_s = self.grid.spot_at(start), self.grid.spot_at(goal), self._limit_s
        resolved = resolver.join(first, last, self.stop)
        route = resolved.route
        if route.status is not Status.OK:
            return Plan(
                route.status,
                route.reason
                or reasons.failure(route.status, start, goal, self.costmap, self.settings, limit_s),
                expansions=route.expansions,
                seconds=time.perf_counter() - began,
                repaired=route.repaired,
                method=route.method,
                has_headings=resolver.search.checks_body,
            )

        status, end, note = Status.OK, goal, ""
        if resolved.last != last:
            status, end = Status.NEAR_GOAL, (*self.grid.pose_at(resolved.last)[:2], *goal[2:])
            if route.end is None:  # else the search moved it, and its note says why
                note = " " + reasons.near_goal(goal, math.dist(end[:2], goal[:2]), self.costmap)
        points, cells, lead_out = points_along(resolved, resolver.search), route.cells, 0
        if resolved.lead_out is not None:
            way_out = lead_out_points(first, resolved)
            points, lead_out = np.vstack([way_out, points]), len(way_out)
            cells = np.vstack([resolved.lead_out[:-1], cells])
            note += " " + reasons.LEADS_OUT
        if route.note:
            note += " " + route.note
        if 1 < route.bound < math.inf:
            note += f" It costs at most {route.bound:.3g} times the least."
        poses, length_m = poses_through(self.grid, points, start, end)
        return Plan(
            status,
            f"Found a path of {length_m:.2f} m.{note}",
            poses,
            cells,
            (route.cost + self._lead_out_cost(resolved)) * self.grid.resolution_m,
            length_m,
            route.expansions,
            time.perf_counter() - began,
            route.repaired,
            route.method,
            route.bound,
            lead_out,
            resolver.search.checks_body,
        )

    def _lead_out_cost(self, resolved: ResolvedRoute) -> float:
        if resolved.lead_out is None:
            return 0.0
        weights = 1 + self.settings.cost_weight * self.costs[tuple(resolved.lead_out.T)] / 252
        return float(step_lengths(resolved.lead_out) @ (weights[1:] + weights[:-1]) / 2)
