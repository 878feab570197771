"""Solving a Moving AI scenario, and judging the route against its published length."""

import math
import time
from collections.abc import Iterable

from astar_planner.maps import Spot
from astar_planner.maps.grid import centres_of
from astar_planner.maps.scenarios import Scenario
from astar_planner.planner import Planner
from astar_planner.search import Route
from astar_planner.status import Status

EQUAL, SHORTER, WITHIN_BOUND = "equal", "shorter at any angle", "longer, within the stated bound"
WRONG, UNFINISHED = "wrong", "out of time or memory"
_TOLERANCE = 1e-5  # some files give only six digits


def rounding_of(scenarios: Iterable[Scenario]) -> float:
    """How far a file's lengths may be from the truth, if it gives them to two decimals only."""
    return 0.005 if all(round(each.length, 2) == each.length for each in scenarios) else 0.0


def solve(planner: Planner, scenario: Scenario) -> tuple[Route, float]:
    """The search's own answer, unsmoothed, and the seconds that it took."""
    ends = scenario.start, scenario.goal
    for cell, status in zip(ends, (Status.START_BLOCKED, Status.GOAL_BLOCKED), strict=True):
        if not planner.space.is_passable[planner.costs[cell]]:
            return Route(status, "", reason="Is this the right map?"), 0.0
    start, goal = map(Spot.centre_of, ends)
    planner.search.forget()
    planner.stop.allow(planner.settings.time_limit_s)
    began = time.perf_counter()
    return planner.search.find(start, goal, planner.stop), time.perf_counter() - began


def length_of(route: Route, planner: Planner) -> float:
    """Measured anew on the map, so infinite for a route that touches a blocked cell."""
    if route.status is not Status.OK:
        return math.inf
    return planner.search.path_cost(
        centres_of(route.cells) if route.points is None else route.points
    )


def verdict_on(route: Route, length: float, published: float, rounding: float) -> str:
    if route.status is Status.TIMED_OUT:
        return UNFINISHED
    slack = rounding + _TOLERANCE * published
    if abs(length - published) <= slack:
        return EQUAL
    if length < published:
        return WRONG if route.points is None else SHORTER
    within_bound = length < math.inf and length / route.bound <= published + slack
    return WITHIN_BOUND if within_bound else WRONG
