"""The search for robots whose heading matters."""

from __future__ import annotations

import math
from functools import cached_property, lru_cache

import numpy as np

from astar_planner.common.arrays import Floats, Indices, Mask
from astar_planner.errors import InputError
from astar_planner.lattice import reasons
from astar_planner.lattice.fronts import Fronts
from astar_planner.lattice.graph import LatticeGraph
from astar_planner.lattice.joins import joins
from astar_planner.lattice.primitives import Primitive, feeler_cells, primitives_of
from astar_planner.lattice.shortcuts import shortened
from astar_planner.lattice.states import HEADINGS, YAWS, LatticeState, Leg
from astar_planner.lattice.vehicle import Vehicle
from astar_planner.maps import Spot
from astar_planner.maps.grid import cells_under
from astar_planner.search import Route, Search, SearchSpace, Steps, Stop, finished
from astar_planner.settings import Settings
from astar_planner.status import Status

# The heuristic knows nothing of turning. Unweighted, the search would try every heading in a
# band along the whole route to save a part of one turn.
WEIGHT = 1.25
MAX_BODY_CELLS, MAX_TURNING_CELLS = 200, 500
_METHOD = "lattice A*"
_EXPANSION_S = 2.5e-6  # the work of expanding a state, measured on a Cortex-A78


@lru_cache(maxsize=8)
def _primitives_for(*vehicle: object) -> list[Primitive]:
    """Empty until one search has made them all. Others share them, whatever their maps."""
    return []


class LatticeSearch(Search):
    """Joins both ends to the lattice, searches between them, and takes what shortcuts it can."""

    may_be_smoothed = False
    judges_endpoints = True
    checks_body = True
    motion_models = ("differential", "omnidirectional", "car")

    @classmethod
    def check_limits(cls, settings: Settings, resolution_m: float) -> None:
        reach_m = settings.enclosing_radius_m + settings.margin_m(resolution_m)
        turning_m = settings.min_turning_radius_m * (settings.motion_model == "car")
        for name, cells, limit in (
            ("The padded body reaches", reach_m / resolution_m, MAX_BODY_CELLS),
            ("min_turning_radius_m is", turning_m / resolution_m, MAX_TURNING_CELLS),
        ):
            if cells > limit:
                raise InputError(
                    f"{name} {cells:.0f} cells of {resolution_m:g} m, over the lattice's "
                    f"limit of {limit}. Check that it is in metres, or use a coarser map."
                )

    def __init__(self, space: SearchSpace) -> None:
        super().__init__(space)
        self._vehicle = vehicle = Vehicle(space)
        # Made on demand and a few at a time, so that even the first search can be stopped.
        settings, cell_m = space.settings, space.resolution_m
        body = settings.footprint, settings.robot_radius_m, settings.margin_m(cell_m), cell_m
        self._shared = _primitives_for(*body, settings.motion_model, vehicle.radius, vehicle.gears)
        self._primitives = list(self._shared)
        self._unmade = iter(()) if self._shared else primitives_of(vehicle)

    @cached_property
    def _fronts(self) -> Fronts:
        self._primitives.extend(self._unmade)
        self._shared[:] = self._primitives
        graph = LatticeGraph(
            self.space, self._vehicle, self._primitives, feeler_cells(self._vehicle)
        )
        return Fronts(graph, WEIGHT * self.space.settings.heuristic_weight)

    def prepare(self) -> None:
        _ = self._fronts

    def prepare_slice(self) -> bool:
        return not self._make_a_primitive()

    def _make_a_primitive(self) -> bool:
        """Returns whether one was left to make."""
        if primitive := next(self._unmade, None):
            self._primitives.append(primitive)
        return primitive is not None

    def room_to_turn(self, points: Floats) -> Mask:
        return self._vehicle.room_to_turn(points) if len(points) else np.empty(0, bool)

    def touched(self) -> Indices:
        return self._fronts.touched()

    def path_cost(self, points: Floats) -> float:
        return self._vehicle.cost(points) if len(points) else 0.0

    def find(self, start: Spot, goal: Spot, stop: Stop) -> Route:
        return finished(self.find_in_steps(start, goal, stop))

    def find_in_steps(self, start: Spot, goal: Spot, stop: Stop) -> Steps[Route]:
        settings = self.space.settings
        if not self._fits(start, padded=False):
            return Route(Status.START_BLOCKED, _METHOD, reason=reasons.start_blocked(start))
        exact = Route(Status.GOAL_BLOCKED, _METHOD, reason=reasons.goal_blocked(goal, settings))
        if fits := self._fits(goal):
            exact = yield from self._between(start, goal, stop)
            if exact.status is not Status.NO_PATH or not settings.falls_back_on_lattice:
                return exact
        for stand_in in self._stand_ins(goal, fits):
            route = yield from self._between(start, stand_in, stop)
            if route.status is Status.OK:
                offset_m = math.dist(goal[:2], stand_in[:2]) * self.space.resolution_m
                return route._replace(end=stand_in, note=reasons.near_goal(goal, offset_m, fits))
            if route.status is not Status.NO_PATH:
                return route
        return exact

    def _fits(self, spot: Spot, padded: bool = True) -> bool:
        yaws = YAWS if spot.yaw is None else [spot.yaw]
        return any(self._vehicle.fits((spot.x, spot.y, yaw), padded) for yaw in yaws)

    def _stand_ins(self, goal: Spot, fits_at_goal: bool) -> list[Spot]:
        """Where the body fits within the goal's tolerance: the nearest place, then the nearest
        with room to turn or else the roomiest, since a long body cannot always get right
        alongside a wall."""
        tolerance = self.space.settings.goal_tolerance_m / self.space.resolution_m
        # In steps of a cell, or coarser if the tolerance is wide.
        steps = np.arange(-12, 13) * max(tolerance / 12, 1.0)
        offsets = (steps + 1j * steps[:, None]).ravel()
        offsets = offsets[np.abs(offsets) <= tolerance + 1e-9]
        spots = [
            spot
            for offset in sorted(offsets.tolist(), key=abs)
            if self._fits(spot := Spot(goal.x + offset.real, goal.y + offset.imag, goal.yaw))
        ]
        if not spots:
            return []
        roomiest = min(spots, key=lambda spot: self.space.grid.costs[spot.cell])
        if self._vehicle.pivots:
            roomiest = next(filter(self._can_turn_at, spots), roomiest)
        places = list(dict.fromkeys([spots[0], roomiest]))
        return places[1:] if fits_at_goal else places  # the goal itself has been tried

    def _can_turn_at(self, spot: Spot) -> bool:
        return bool(self.room_to_turn(np.array([[spot.x, spot.y, 0.0]]))[0])

    def _between(self, start: Spot, goal: Spot, stop: Stop) -> Steps[Route]:
        vehicle, settings = self._vehicle, self.space.settings
        while stop.status is None and self._make_a_primitive():
            pass
        starts = yield from joins(vehicle, start, stop, leaving=True)
        goals = yield from joins(vehicle, goal, stop, leaving=False)
        if stopped := stop.status:
            return Route(stopped, _METHOD)

        direct, fronts = self._direct(start, goal), self._fronts
        status, path, expansions = Status.OK if direct else Status.NO_PATH, None, 0
        if starts and goals:
            fronts.begin(
                {state: leg.cost for state, leg in starts.items()},
                {state: leg.cost for state, leg in goals.items()},
                direct[0].cost if direct else math.inf,
            )
            status = yield from self._take_turns(stop)
            path, expansions = fronts.end(), fronts.expansions
        if status is Status.NO_PATH:
            if not starts and not self._fits(start):
                return Route(Status.START_BLOCKED, _METHOD, reason=reasons.NO_WAY_OUT)
            return Route(status, _METHOD, expansions, reason=reasons.no_path(settings))
        if status is not Status.OK:
            reason = reasons.OUT_OF_MEMORY if fronts.out_of_memory else ""
            return Route(status, _METHOD, expansions, reason=reason)

        legs = direct
        if path:
            first, edges, last = path
            legs = [starts[first], *self._legs_from(first, edges), goals[last]]
            if settings.smooth:
                legs = yield from shortened(vehicle, legs, start, goal, stop)
        points = np.vstack([legs[0].poses[0], *(leg.poses[1:] for leg in legs)])
        if len(points) == 1:
            points = points.repeat(2, axis=0)
        cells = cells_under(points)
        cells = cells[np.append(True, np.diff(cells, axis=0).any(axis=1))]
        cost = vehicle.running_cost(points)
        return Route(status, _METHOD, expansions, cells, cost, bound=fronts.bound, points=points)

    def _take_turns(self, stop: Stop) -> Steps[Status]:
        fronts = self._fronts
        while True:
            before = fronts.expansions
            status = stop.pausing(fronts.take_turn)
            stop.charge(_EXPANSION_S * (fronts.expansions - before))
            if status:
                return status
            yield

    def _direct(self, start: Spot, goal: Spot) -> list[Leg]:
        """The cheapest single curve, if any is clear: a short move may not fit the lattice."""
        legs = [
            Leg(*link, reverse)
            for reverse in self._vehicle.gears
            if (link := self._vehicle.link(start, goal, reverse, leads_out=True))
        ]
        return sorted(legs, key=lambda leg: leg.cost)[:1]

    def _legs_from(self, state: LatticeState, edges: list[int]) -> list[Leg]:
        legs, corner = [], np.array([state.col, state.row, 0.0])
        for primitive in (self._primitives[edge] for edge in edges):
            if len(primitive.poses) > 1:  # a change of gear goes nowhere
                poses = primitive.poses + corner
                reverse = primitive.first_layer >= HEADINGS
                legs.append(Leg(self._vehicle.running_cost(poses), poses, reverse))
                corner += primitive.end.col, primitive.end.row, 0
        return legs
