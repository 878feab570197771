"""Backing out to a passing place, for someone who is met where there is room for only one."""

from __future__ import annotations

import math

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.costmap.boxes import Box
from astar_planner.geometry.pose import Pose
from astar_planner.maps.grid import centres_of
from astar_planner.navigator.decision import Decision, State
from astar_planner.navigator.route.held_path import HeldPath
from astar_planner.planner import Planner

# Two robots that meet face opposite ways on the map, so the compass says which goes back first.
# Its line is askew, since corridors tend to run along the axes.
_FIRST_IF_FACING = np.array([-0.92, -0.39])
_PATIENCE_S, _LONG_PATIENCE_S = 1.0, 9.0
_ONCOMING_WITHIN_M, _ONCOMING_M_S, _REMEMBERED_S = 5.0, 0.05, 15.0
_SAME_THING_M, _PASSING_GAP_M, _THERE_M = 0.6, 0.25, 0.15
_FARTHEST_M, _CANDIDATE_SPACING_M, _MOST_CANDIDATES = 10.0, 0.15, 300
_QUIET_S, _LONGEST_WAIT_S = 3.0, 20.0
_BACKING_OUT = "There is no room to pass what has come the other way. Going back to let it by."
_WAITING = Decision(State.YIELDING, "Waiting at a passing place for something to go by.")


class GivingWay:
    """Once it has set off for a passing place it goes there, although the other, by following,
    counts as moving again and no longer blocks the way."""

    def __init__(self) -> None:
        self._oncoming = np.empty((0, 3))  # where and when things were seen coming nearer
        self._other, self._blocked_s = np.zeros(2), math.inf
        self._path: HeldPath | None = None
        self._waiting_since_s: float | None = None

    def decision(
        self, planner: Planner, robot: Pose, movers: Floats, now_s: float
    ) -> Decision | None:
        """Call at every step. None unless the robot is giving way."""
        self._note_oncoming(robot, movers, now_s)
        if path := self._path:
            path.review(robot)
            if path.planner is not planner or path.is_void:
                self._path = self._path_aside(planner, robot)
            elif robot.distance_to(path.poses[-1]) < _THERE_M:
                self._path, self._waiting_since_s = None, now_s
        if path := self._path:
            return Decision(State.YIELDING, _BACKING_OUT, path.poses, path.id, ends_at_goal=False)
        if self._waiting_since_s is None:
            return None
        last_s = self._oncoming[:, 2].max(initial=self._waiting_since_s)
        if now_s < min(last_s + _QUIET_S, self._waiting_since_s + _LONGEST_WAIT_S):
            return _WAITING
        self._waiting_since_s, self._oncoming = None, self._oncoming[:0]
        return None

    def consider(self, planner: Planner, robot: Pose, marks: Floats, now_s: float) -> None:
        """Marks block the goal. Give way if they are of something that came to meet the robot."""
        self._blocked_s = min(self._blocked_s, now_s)
        for place in self._oncoming[::-1, :2]:
            if (np.hypot(*(marks - place).T) < _SAME_THING_M).any():
                self._other = place
                is_first = (place - robot[:2]) @ _FIRST_IF_FACING > 0
                if now_s - self._blocked_s >= (_PATIENCE_S if is_first else _LONG_PATIENCE_S):
                    self._path, self._oncoming = (
                        self._path_aside(planner, robot),
                        self._oncoming[:0],
                    )
                return

    def on_clear_way(self) -> None:
        self._blocked_s = math.inf

    def _note_oncoming(self, robot: Pose, movers: Floats, now_s: float) -> None:
        if len(movers) or len(self._oncoming):
            offsets = movers[:, :2] - robot[:2]
            apart_m = np.hypot(*offsets.T)
            closes = -(offsets * movers[:, 2:4]).sum(axis=1) > _ONCOMING_M_S * apart_m
            seen = np.insert(movers[closes & (apart_m < _ONCOMING_WITHIN_M), :2], 2, now_s, axis=1)
            kept = self._oncoming[self._oncoming[:, 2] > now_s - _REMEMBERED_S]
            self._oncoming = np.vstack([kept, seen])

    def _path_aside(self, planner: Planner, robot: Pose) -> HeldPath | None:
        self._blocked_s = math.inf
        place = _passing_place(planner, robot, self._other)
        plan = place and planner.query(robot, place)
        return HeldPath(plan, planner) if plan and plan.found else None


def _passing_place(planner: Planner, robot: Pose, other: Floats) -> list[float] | None:
    """The nearest at which the robot would let another like it get from `other` to beyond."""
    from scipy import ndimage  # slow to import, and seldom needed

    grid, cell_m = planner.grid, planner.grid.resolution_m
    row, col = grid.spot_at(robot).cell
    apart = (2 * planner.settings.enclosing_radius_m + _PASSING_GAP_M) / cell_m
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
    for index in np.flatnonzero(distances > apart)[::every][:_MOST_CANDIDATES]:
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
