"""Running one query under different settings, and measuring each run."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from astar_planner.cli.memory import resident_mb
from astar_planner.costmap import Costmap
from astar_planner.errors import InputError
from astar_planner.maps import Spot
from astar_planner.plan import Plan
from astar_planner.planner import Planner
from astar_planner.search.registry import search_class
from astar_planner.settings import Settings

Point = Sequence[float]

_REPEATS = 3
_WORTH_REPEATING_S = 0.1


class Trial(NamedTuple):
    plan: Plan
    prepare_s: float
    plan_s: float
    memory_mb: float | None  # None where the system does not tell


def try_out(
    costmap: Costmap, settings: Settings, start: Point, goal: Point, landmarks: bool
) -> tuple[Trial, Planner]:
    """The planner is returned as that query left it, for drawing."""
    search_class(settings.algorithm)  # so that importing it does not count as its memory
    before = resident_mb()
    planner = Planner(costmap, settings)
    began = time.perf_counter()
    (planner.prepare if landmarks else planner.search.prepare)()
    prepare_s = time.perf_counter() - began
    plan = planner.plan(start, goal)
    after = resident_mb()
    seconds = plan.seconds
    for _ in range(_REPEATS if plan.found and seconds < _WORTH_REPEATING_S else 0):
        planner.plan(start, start)  # another goal, so that nothing of the answer is kept
        seconds = min(seconds, planner.plan(start, goal).seconds)
    memory_mb = None if before is None or after is None else max(after - before, 0)
    return Trial(plan, prepare_s, seconds, memory_mb), planner


def try_weights(
    plain: Planner, weights: Sequence[float], start: Point, goal: Point, landmarks: bool
) -> dict[float, Plan]:
    """The plan that `plain` would give at each heuristic weight."""
    if landmarks:
        plain.prepare()
    plans = {}
    for weight in weights:
        planner = Planner(plain.costmap, replace(plain.settings, heuristic_weight=weight))
        if landmarks:
            planner.space.use_landmarks(plain.space.landmarks)
        plans[weight] = planner.plan(start, goal)
    return plans


def far_apart(planner: Planner) -> tuple[Point, Point]:
    """Two points of low cost near opposite corners of the largest open region."""
    regions, count = ndimage.label(planner.space.is_passable[planner.costs])
    if count == 0:
        raise InputError("The map has no room for the robot anywhere. Lower robot_radius_m.")
    largest = regions == np.bincount(regions.ravel())[1:].argmax() + 1
    cells = np.argwhere(largest & (planner.costs <= np.median(planner.costs[largest])))
    along = cells.sum(axis=1)
    start, goal = (
        planner.grid.pose_at(Spot.centre_of(tuple(cells[at].tolist())))[:2]
        for at in (along.argmin(), along.argmax())
    )
    return start, goal
