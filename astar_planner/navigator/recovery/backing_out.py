"""Backing along the trail, out of a place from which no path leads."""

from __future__ import annotations

import math
from bisect import bisect_left

import numpy as np

from astar_planner.common.arrays import Floats, Mask
from astar_planner.costmap.layered import LayeredCostmap
from astar_planner.costmap.values import LETHAL
from astar_planner.geometry.pose import Pose
from astar_planner.maps.grid import cells_under
from astar_planner.navigator.decision import Decision, State
from astar_planner.navigator.jobs.job import Goal
from astar_planner.navigator.recovery.trail import Trail
from astar_planner.navigator.route.held_path import HeldPath
from astar_planner.plan import Plan
from astar_planner.planner import Planner
from astar_planner.status import Status

_MESSAGE = "There is no room to drive on or to turn. Backing out the way that the robot came."
_CONSIDER_EVERY_S = _HELD_UP_S = 2.0
_REST_PER_SECOND_SEARCHED = 10  # a search that fails may have tried every place and heading
_SPARE_POSES = 2  # the robot may stop a little short of the last
_RANGE_NOISE_M = 0.02
# Some planners leave every yaw at 0, so a controller takes such a path to have no headings.
_NOT_QUITE_0_RAD = 1e-9


class BackingOut:
    def __init__(self, costmap: LayeredCostmap) -> None:
        self._costmap = costmap
        self._path: HeldPath | None = None
        self._consider_at_s = self._advanced_s = -math.inf

    def consider(
        self, planner: Planner, trail: Trail, robot: Pose, goal: Goal, now_s: float
    ) -> None:
        """Set off for the nearest place on the trail that has a path to the goal, if any has."""
        settings = planner.settings
        may_be_shut_in = settings.sweeps_body and settings.motion_model != "omnidirectional"
        if not may_be_shut_in or now_s < self._consider_at_s:
            return
        self._consider_at_s = now_s + _CONSIDER_EVERY_S
        poses = trail.retraced(robot)
        poses = poses[: np.append(self._is_contradicted(poses), True).argmax()]

        def has_path(at: int) -> bool:
            plan = planner.query(poses[at].tolist(), goal)
            self._consider_at_s += _REST_PER_SECOND_SEARCHED * plan.seconds * (not plan.found)
            return plan.found

        # Ever farther back, since the trail may well have begun in another tight place.
        near, far = 0, 0
        while far == 0 or not has_path(far):
            if far >= len(poses) - 1:
                return
            near, far = far, min(max(3 * far, 8), len(poses) - 1)
        poses = poses[: bisect_left(range(far), True, near + 1, key=has_path) + _SPARE_POSES + 1]
        poses[poses[:, 2] == 0, 2] = _NOT_QUITE_0_RAD
        # As a lead-out, since the padding need not be kept where the robot has been already.
        plan = Plan(Status.OK, _MESSAGE, poses, lead_out=len(poses), has_headings=True)
        self._path, self._advanced_s = HeldPath(plan, planner), now_s

    def decision(self, robot: Pose, now_s: float) -> Decision | None:
        """The way back. None once the robot is out, or if something has come into that way."""
        path = self._path
        if path is None:
            return None
        left_before = len(path.poses)
        path.review(robot)
        if len(path.poses) < left_before:
            self._advanced_s = now_s
        # A robot that is held up has probably strayed, so the trail is retraced from where it is.
        is_astray = path.is_left or now_s - self._advanced_s > _HELD_UP_S
        if is_astray or len(path.poses) == 1 or self._is_contradicted(path.poses).any():
            self._path, self._consider_at_s = None, -math.inf
            return None
        return Decision(State.BACKING_OUT, _MESSAGE, path.poses, path.id, ends_at_goal=False)

    def _is_contradicted(self, poses: Floats) -> Mask:
        """For each pose, whether a sensor or the map shows something there after all."""
        costmap, master, body = self._costmap, self._costmap.master, self._costmap.settings
        cells = cells_under(master.grid.to_grid(poses))
        is_blocked = ~master.grid.contains_each(cells)
        is_blocked[~is_blocked] = master.costs[tuple(cells[~is_blocked].T)] == LETHAL

        offsets = costmap.obstacles.marks["point"] @ [1, 1j] - (poses[:, :2] @ [1, 1j])[:, None]
        at, mark = np.nonzero(np.abs(offsets) < body.enclosing_radius_m)
        local = offsets[at, mark] * np.exp(-1j * poses[at, 2])
        is_inside = body.distances_m(np.column_stack([local.real, local.imag])) < -_RANGE_NOISE_M
        is_blocked[at[is_inside]] = True
        return is_blocked
