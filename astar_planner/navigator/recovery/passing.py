"""Meeting someone where there is room for only one: who gives way, and where."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.costmap.boxes import Box
from astar_planner.geometry.pose import Pose
from astar_planner.maps.grid import centres_of
from astar_planner.navigator.moment import Moment
from astar_planner.planner import Planner
from astar_planner.search.core.steps import Steps, standing

# Two robots that meet face opposite ways on the map, so the compass says which goes back first.
# Its line is askew, since corridors tend to run along the axes.
_FIRST_IF_FACING = np.array([-0.92, -0.39])
_ONCOMING_WITHIN_M, _ONCOMING_M_S, _REMEMBERED_S = 5.0, 0.05, 15.0
_FEWEST_SIGHTINGS = 5  # a false mover lasts a scan or two
_SAME_THING_M = 0.8  # a person's width, and the last step that they took
_FARTHEST_M, _CANDIDATE_SPACING_M, _MOST_CANDIDATES = 10.0, 0.15, 300
_CANDIDATE_S = 5e-4  # the work of trying one, measured on a Cortex-A78


class Oncoming:
    """Where and when things were lately seen coming towards the robot."""

    def __init__(self) -> None:
        self._seen: deque[tuple[float, float, float]] = deque()  # x, y and time

    @property
    def last_s(self) -> float:
        return self._seen[-1][2] if self._seen else -math.inf

    def note(self, moment: Moment) -> None:
        robot, seen = moment.robot, self._seen
        for x, y, vx, vy, *_ in moment.traffic.movers.tolist():
            apart_m = robot.distance_to((x, y))
            closes = (robot.x - x) * vx + (robot.y - y) * vy > _ONCOMING_M_S * apart_m
            if closes and apart_m < _ONCOMING_WITHIN_M:
                seen.append((x, y, moment.now_s))
        while seen and seen[0][2] <= moment.now_s - _REMEMBERED_S:
            seen.popleft()

    def recall(self, place: Floats, now_s: float) -> None:
        self._seen += [(place[0], place[1], now_s)] * _FEWEST_SIGHTINGS

    def near(self, mark: Floats) -> Floats | None:
        """The last place of one that has stopped, and so made this mark."""
        places = [each[:2] for each in self._seen if math.dist(each[:2], mark) < _SAME_THING_M]
        return np.array(places[-1]) if len(places) >= _FEWEST_SIGHTINGS else None


def gives_way_first(robot: Pose, other: Floats) -> bool:
    return bool((other - robot[:2]) @ _FIRST_IF_FACING > 0)


def passing_place(
    planner: Planner, robot: Pose, other: Floats, gap_m: float
) -> Steps[list[float] | None]:
    """Where the robot would let another like it get from `other` to beyond: its own place, or
    else the nearest to `other`."""
    yield from standing(planner.stop)
    from scipy import ndimage  # slow to import, and seldom needed

    grid, cell_m = planner.grid, planner.grid.resolution_m
    row, col = grid.spot_at(robot).cell
    apart = (2 * planner.settings.enclosing_radius_m + gap_m) / cell_m
    box = Box(row, col, row + 1, col + 1).grown(round(_FARTHEST_M / cell_m), planner.costs.shape)
    is_open = planner.space.is_passable[planner.costs[box.slices]]
    if not is_open.any():
        return None
    cells = np.argwhere(is_open)
    regions = ndimage.label(is_open)[0][is_open]
    cells = cells[regions == regions[np.hypot(*(cells + box[:2] - (row, col)).T).argmin()]]
    here = cells[np.hypot(*(cells + box[:2] - grid.spot_at(other.tolist()).cell).T).argmin()]
    distances = np.hypot(*(cells - here).T)
    cells, distances = cells[distances.argsort()], np.sort(distances)
    every = math.ceil((_CANDIDATE_SPACING_M / cell_m) ** 2)
    own = np.hypot(*(cells + box[:2] - (row, col)).T).argmin()
    others = np.flatnonzero(distances > apart)[::every][:_MOST_CANDIDATES]
    for index in [own, *others] if distances[own] > apart else others:
        planner.stop.charge(_CANDIDATE_S)
        yield
        beyond = distances[index] + apart
        floor = cells[: np.searchsorted(distances, beyond + 2)]
        floor = floor[np.hypot(*(floor - cells[index]).T) > apart]
        corner = floor.min(axis=0)
        left = np.zeros(floor.max(axis=0) - corner + 1, bool)
        left[tuple((floor - corner).T)] = True
        regions = ndimage.label(left)[0][tuple((floor - corner).T)]
        if np.hypot(*(floor[regions == regions[0]][-1] - here)) > beyond:
            return grid.to_world(centres_of(cells[[index]] + box[:2]))[0].tolist()
    return None
