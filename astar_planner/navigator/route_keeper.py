"""Keeping one planner's path to one target current: when to search, and which path to hold."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable
from typing import NamedTuple

from astar_planner.maps import Cell
from astar_planner.navigator.corridor import plan_beside
from astar_planner.navigator.held_path import HeldPath
from astar_planner.plan import Plan
from astar_planner.planner import Planner
from astar_planner.pose import Pose
from astar_planner.status import Status

# While the robot drives on a path that is void, a search gets this long; then it is told to stop.
_VOID_PATH_LIMIT_S = 0.1
# Any other search while it drives holds up the scans, so it is limited too.
OPTIONAL_LIMIT_S = 0.5
# Rest after a search, several times its length, so that searching takes a fraction of a core.
_REST_S_PER_EXPANSION = 4e-7
_REST_AFTER_TIME_OUT = 4
_REST_WITHOUT_REPAIR_S = 2.0


class _Situation(NamedTuple):
    revision: int | None
    robot_cell: Cell | None


_NEVER = _Situation(None, None)


class RouteKeeper:
    """After `update`, `held` is the path to drive, or else `plan` says why there is none.
    Both are None if the robot must stop first, for a slow search to follow."""

    def __init__(
        self, planner: Planner, target: tuple[float, ...], on_plan: Callable[[Plan], None]
    ) -> None:
        self.planner, self.target, self._on_plan = planner, target, on_plan
        self.held: HeldPath | None = None
        self.plan: Plan | None = None
        self._has_searched = False
        self._searched_on = _NEVER
        self._rest_until_s = -math.inf

    def update(self, robot: Pose, now_s: float, is_driving: bool) -> None:
        planner = self.planner
        situation = _Situation(planner.costmap.cells.revision, planner.grid.spot_at(robot).cell)
        is_due = situation != self._searched_on and now_s >= self._rest_until_s
        if self.held and self.held.plan.lead_out and situation == self._searched_on:
            return  # a lead-out crosses blocked cells, so it cannot be reviewed
        if self.held:
            self.held.review(robot)
            if self.held.cost == math.inf:
                self.held = self.plan = None

        if self.held:
            if not is_due or situation.revision == self._searched_on.revision:
                return
            limit_s = OPTIONAL_LIMIT_S
        elif self.plan is None or is_due:
            limit_s = _VOID_PATH_LIMIT_S if is_driving else math.inf
        else:
            return
        plan = self._search(robot, now_s, limit_s)
        unfinished = plan.status in (Status.TIMED_OUT, Status.CANCELLED)
        self._searched_on = _NEVER if unfinished else situation
        if plan.status is Status.CANCELLED or (
            unfinished and limit_s < planner.settings.time_limit_s
        ):
            return
        if self.held is None:
            self.plan, self.held = plan, HeldPath(plan, self.planner, True) if plan.found else None
        elif plan.found:
            self._consider(plan, self.held)

    def retry_now(self) -> None:
        self.plan = None

    def _search(self, robot: Pose, now_s: float, limit_s: float) -> Plan:
        planner = self.planner
        with planner.limited_to(limit_s):
            plan = planner.replan(robot) if self._has_searched else planner.plan(robot, self.target)
        self._has_searched = True
        self._on_plan(plan)
        rest_s = plan.expansions * _REST_S_PER_EXPANSION
        if plan.status is Status.TIMED_OUT:
            rest_s = (1 + _REST_AFTER_TIME_OUT) * plan.seconds
        if not planner.search.repairs:
            rest_s = max(rest_s, _REST_WITHOUT_REPAIR_S, _REST_AFTER_TIME_OUT * plan.seconds)
        self._rest_until_s = now_s + rest_s
        return plan

    def _consider(self, plan: Plan, held: HeldPath) -> None:
        cost = self.planner.cost_of(plan.poses)
        ends_elsewhere = (plan.poses[-1, :2] != held.plan.poses[-1, :2]).any()
        if (ends_elsewhere and self._ends_nearer(plan, held)) or held.is_beaten_by(cost):
            self.plan, self.held = plan, HeldPath(plan, self.planner, False)
        elif held.squeezed and cost < held.cost:
            self.plan = self._eased(held) or plan
            self.held = HeldPath(self.plan, self.planner, False)

    def _eased(self, held: HeldPath) -> Plan | None:
        """The held path moved away from whatever has crowded it, if that can be done."""
        if self.planner.settings.plans_headings:
            return None
        beside = plan_beside(self.planner, held.poses)
        if not beside.found or self.planner.cost_of(beside.poses) >= held.cost:
            return None
        if held.plan.status is Status.NEAR_GOAL:
            return dataclasses.replace(beside, status=held.plan.status, message=held.plan.message)
        return beside

    def _ends_nearer(self, plan: Plan, held: HeldPath) -> bool:
        """Whether a goal that was moved off an obstacle can move back, by enough to matter."""
        offset_m, held_offset_m = (
            math.dist(poses[-1, :2], self.target[:2]) for poses in (plan.poses, held.poses)
        )
        return plan.status is Status.OK or offset_m < held_offset_m - self.planner.grid.resolution_m
