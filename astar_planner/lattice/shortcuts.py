"""Replacing stretches of a lattice path with single curves that the vehicle can drive."""

from itertools import accumulate

from astar_planner.lattice.joins import LINK_S
from astar_planner.lattice.states import Leg
from astar_planner.lattice.vehicle import Vehicle
from astar_planner.maps import Spot
from astar_planner.search import Steps, Stop

_CELLS_A_LINK = 100  # a curve this much longer takes as long again


def shortened(
    vehicle: Vehicle, legs: list[Leg], start: Spot, goal: Spot, stop: Stop
) -> Steps[list[Leg]]:
    """From each joint take the longest shortcut found that is clear and costs no more.

    A shortcut keeps to the gear of the leg that it begins with, so it adds no change of gear.
    """
    joints = [start, *(leg.poses[0] for leg in legs[1:]), goal]
    cost_before = [0.0, *accumulate(leg.cost for leg in legs)]
    result, first = [], 0
    while first < len(legs) and stop.status is None:
        best, reached = legs[first], first + 1
        for last in _reaches(first, len(legs)):
            limit = cost_before[last] - cost_before[first] + 1e-6
            link = vehicle.link(
                joints[first], joints[last], best.reverse, limit, leads_out=first == 0
            )
            stop.charge(LINK_S * (1 + (cost_before[last] - cost_before[first]) / _CELLS_A_LINK))
            yield
            if link:
                best, reached = Leg(*link, best.reverse), last
                break
        result.append(best)
        first = reached
    return result + legs[first:]


def _reaches(first: int, end: int) -> list[int]:
    """Joints to aim for, farthest first, and more thinly the farther they are."""
    lasts, span = [], 2.0
    while first + span < end:
        lasts.append(first + int(span))
        span = max(span + 1, span * 1.3)
    return [end, *reversed(lasts)] if end > first + 1 else []
