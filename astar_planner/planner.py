"""The library's front door: costmap, search and path behind plan, update and replan."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike

from astar_planner.common.arrays import Bytes, Floats
from astar_planner.costmap import Costmap
from astar_planner.errors import InputError
from astar_planner.geometry.pose import checked_coordinates, step_lengths
from astar_planner.maps import Grid
from astar_planner.maps.grid import centres_of
from astar_planner.path.poses import inside_its_cell, lead_out_points, points_along, poses_through
from astar_planner.plan import Plan
from astar_planner.search import Search, SearchSpace, Steps, Stop, finished, reasons
from astar_planner.search.core.steps import Budget, with_a_copy_of_the_costs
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
        self._side_resolver: EndpointResolver | None = None
        self._fallback = None
        if settings.falls_back_on_lattice:  # a round robot never loads the lattice's kernels
            from astar_planner.lattice.fallback import Fallback

            self._fallback = Fallback(self.costmap, self.space)
        self._landmarks = Landmarks(self.costmap, self.space)
        self._goal: tuple[float, ...] | None = None
        self._shorter_limit_s, self._plans_begun = math.inf, 0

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
        return finished(self.plan_in_steps(start, goal))

    def replan(self, start: Sequence[float]) -> Plan:
        """The cheapest route now from `start` to the same goal, reusing earlier work."""
        return finished(self.replan_in_steps(start))

    def query(self, start: Sequence[float], goal: Sequence[float]) -> Plan:
        """A one-off plan that leaves the active goal and its search as they are."""
        return finished(self.query_in_steps(start, goal))

    # The same as Steps. One that has paused ends as CANCELLED if another begins meanwhile.

    def plan_in_steps(self, start: Sequence[float], goal: Sequence[float]) -> Steps[Plan]:
        checked_start = checked_coordinates("start", start)
        self._goal = checked_coordinates("goal", goal)
        self.search.forget()
        return self._plan(self._resolver, checked_start, self._goal)

    def replan_in_steps(self, start: Sequence[float]) -> Steps[Plan]:
        if self._goal is None:
            raise InputError("There is no goal to replan for: call plan first.")
        return self._plan(self._resolver, checked_coordinates("start", start), self._goal)

    def query_in_steps(
        self, start: Sequence[float], goal: Sequence[float], within_s: float = math.inf
    ) -> Steps[Plan]:
        ends = checked_coordinates("start", start), checked_coordinates("goal", goal)
        self._side_resolver = self._side_resolver or (
            yield from with_a_copy_of_the_costs(self._new_resolver, self.costs.size, self.stop)
        )
        self._side_resolver.search.forget()
        return (yield from self._plan(self._side_resolver, *ends, within_s))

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
        self.prepare_lattice()
        while not self.prepare_slice():
            pass

    def prepare_lattice(self) -> None:
        if self.settings.sweeps_body:
            (self._fallback.lattice if self._fallback else self.search).prepare()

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

    def _new_resolver(self) -> EndpointResolver:
        return EndpointResolver(self.costmap, search_class(self.settings.algorithm)(self.space))

    def _plan(
        self,
        resolver: EndpointResolver,
        start: tuple[float, ...],
        goal: tuple[float, ...],
        within_s: float = math.inf,
    ) -> Steps[Plan]:
        for name, point in (("start", start), ("goal", goal)):
            if not self.grid.contains(self.grid.spot_at(point).cell):
                return Plan(Status.OFF_MAP, reasons.off_map(name, point, self.grid))
        self._plans_begun += 1
        self._landmarks.drop_if_undercut()
        number, landmarks = self._plans_begun, self.space.landmarks

        def may_resume() -> bool:
            """Not once another search has used this one's memory, or its landmarks have gone."""
            self._landmarks.drop_if_undercut()
            return number == self._plans_begun and landmarks is self.space.landmarks

        limit_s = min(within_s, self._shorter_limit_s, self.settings.time_limit_s)
        budget = Budget(self.stop, limit_s, may_resume)

        def attempt(
            by: EndpointResolver, first: tuple[float, ...], last: tuple[float, ...], for_s: float
        ) -> Steps[Plan]:
            resolved = yield from budget.spent_on(self._route(by, first, last), for_s)
            if resolved is None:
                return Plan(Status.CANCELLED, reasons.CANCELLED)
            return self._plan_of(resolved, by.search, first, last, budget)

        plan = yield from attempt(resolver, start, goal, math.inf)
        if self._fallback and not self._fallback.room_to_turn(plan.poses).all():
            return (yield from self._fallback.instead_of(plan, start, goal, attempt, budget))
        return plan

    def _route(
        self, resolver: EndpointResolver, start: tuple[float, ...], goal: tuple[float, ...]
    ) -> Steps[ResolvedRoute]:
        """It is sought again if costs that change during a pause block it."""
        grid, cells = self.grid, self.costmap.cells
        while True:
            revision = cells.revision
            resolved = yield from resolver.join(grid.spot_at(start), grid.spot_at(goal), self.stop)
            route = resolved.route
            if route.status is not Status.OK or revision == cells.revision:
                return resolved
            points = centres_of(route.cells) if route.points is None else route.points
            if resolver.search.path_cost(points) < math.inf:
                return resolved

    def _plan_of(
        self,
        resolved: ResolvedRoute,
        search: Search,
        start: tuple[float, ...],
        goal: tuple[float, ...],
        budget: Budget,
    ) -> Plan:
        grid, costmap, settings = self.grid, self.costmap, self.settings
        first, last = grid.spot_at(start), grid.spot_at(goal)
        route = resolved.route
        if route.status is not Status.OK:
            return Plan(
                route.status,
                route.reason
                or reasons.failure(route.status, start, goal, costmap, settings, budget.limit_s),
                expansions=route.expansions,
                seconds=budget.wall_s,
                repaired=route.repaired,
                method=route.method,
                has_headings=search.checks_body,
            )

        status, end, note = Status.OK, goal, ""
        if resolved.last != last:
            status, end = Status.NEAR_GOAL, (*grid.pose_at(resolved.last)[:2], *goal[2:])
            if route.end is None:  # else the search moved it, and its note says why
                note = " " + reasons.near_goal(goal, math.dist(end[:2], goal[:2]), costmap)
        points, cells, lead_out = points_along(resolved, search), route.cells, 0
        if resolved.lead_out is not None:
            way_out = lead_out_points(first, resolved)
            points, lead_out = np.vstack([way_out, points]), len(way_out)
            cells = np.vstack([resolved.lead_out[:-1], cells])
            note += " " + reasons.LEADS_OUT
        if route.note:
            note += " " + route.note
        if 1 < route.bound < math.inf:
            note += f" It costs at most {route.bound:.3g} times the least."
        poses, length_m = poses_through(grid, points, start, end)
        return Plan(
            status,
            f"Found a path of {length_m:.2f} m.{note}",
            poses,
            cells,
            (route.cost + self._lead_out_cost(resolved)) * grid.resolution_m,
            length_m,
            route.expansions,
            budget.wall_s,
            route.repaired,
            route.method,
            route.bound,
            lead_out,
            search.checks_body,
        )

    def _lead_out_cost(self, resolved: ResolvedRoute) -> float:
        if resolved.lead_out is None:
            return 0.0
        costs = self.costs[tuple(resolved.lead_out.T)]
        weights = 1 + self.settings.cost_weight * costs / 252
        return float(step_lengths(resolved.lead_out) @ (weights[1:] + weights[:-1]) / 2)
