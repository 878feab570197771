"""Keeping one planner's path to one target current: when to search, and which path to hold."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable
from typing import NamedTuple

from astar_planner.geometry.pose import Pose
from astar_planner.maps import Cell
from astar_planner.navigator.corridor import plan_beside, runs_beside
from astar_planner.navigator.held_path import HeldPath, is_worth_changing
from astar_planner.plan import Plan
from astar_planner.planner import Planner
from astar_planner.status import Status

# While the robot drives on a path that is void, a search gets this long; then it is told to stop.
_VOID_PATH_LIMIT_S = 0.1
# Any other search while it drives holds up the scans, so it is limited too.
OPTIONAL_LIMIT_S = 0.5
# Rest after a search, several times its length, so that searching takes a fraction of a core.
_REST_S_PER_EXPANSION = 4e-7
_REST_PER_SECOND_SEARCHED = 5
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
        planner, old = self.planner, self.held
        situation = _Situation(planner.costmap.cells.revision, planner.grid.spot_at(robot).cell)
        is_due = situation != self._searched_on and now_s >= self._rest_until_s
        if old and old.plan.lead_out and situation == self._searched_on:
            return  # a lead-out crosses blocked cells, so it cannot be reviewed
        if old:
            old.review(robot)
            if old.cost == math.inf:
                self.held = self.plan = None

        if self.held and is_due and situation.revision != self._searched_on.revision:
            limit_s = OPTIONAL_LIMIT_S
        elif not self.held and (is_due or self.plan is None):
            limit_s = _VOID_PATH_LIMIT_S if is_driving else math.inf
        else:
            return
        with planner.limited_to(limit_s):
            plan = self._search(robot, now_s)
        unfinished = plan.status in (Status.TIMED_OUT, Status.CANCELLED)
        self._searched_on = _NEVER if unfinished else situation
        is_final = plan.status is Status.TIMED_OUT and limit_s >= planner.settings.time_limit_s
        if plan.found and (chosen := self._choose(plan, old) if old else plan):
            self.plan, self.held = chosen, HeldPath(chosen, planner, urgent=self.held is None)
        elif not self.held and (is_final or not unfinished):
            self.plan = plan

    def retry_now(self) -> None:
        self.plan = None

    def _search(self, robot: Pose, now_s: float) -> Plan:
        planner = self.planner
        plan = planner.replan(robot) if self._has_searched else planner.plan(robot, self.target)
        self._has_searched = True
        self._on_plan(plan)
        rest_s = plan.expansions * _REST_S_PER_EXPANSION  # not by the clock, so that runs repeat
        if plan.status is Status.TIMED_OUT or not planner.search.repairs:
            rest_s = max(_REST_WITHOUT_REPAIR_S, _REST_PER_SECOND_SEARCHED * plan.seconds)
        self._rest_until_s = now_s + rest_s
        return plan

    def _choose(self, cheapest: Plan, old: HeldPath) -> Plan | None:
        """The plan to change to, or None to hold on."""
        planner = self.planner
        if old.is_left or cheapest.lead_out:
            return cheapest
        same_end = (cheapest.poses[-1, :2] == old.plan.poses[-1, :2]).all()
        if not same_end and (old.cost == math.inf or self._ends_nearer(cheapest, old)):
            return cheapest
        cost = planner.cost_of(cheapest.poses)
        is_better = is_worth_changing(old.cost, cost) or (old.is_squeezed and cost < old.cost)
        if old.cost < math.inf and not is_better:
            return None
        if planner.settings.search.checks_body or runs_beside(planner, cheapest.poses, old.poses):
            return cheapest

        # One cell of noise can make the old path dear, yet leave its side as good as the other.
        eased = plan_beside(planner, old.poses)
        if (
            eased.status is not Status.OK
            or is_worth_changing(planner.cost_of(eased.poses), cost)
            or not old.is_relieved_by(eased.poses)
        ):
            return cheapest
        if old.plan.status is Status.NEAR_GOAL:
            return dataclasses.replace(eased, status=old.plan.status, message=old.plan.message)
        return eased

    def _ends_nearer(self, plan: Plan, old: HeldPath) -> bool:
        """Whether a goal that was moved off an obstacle can move back, by enough to matter."""
        offset_m, old_offset_m = (
            math.dist(poses[-1, :2], self.target[:2]) for poses in (plan.poses, old.poses)
        )
        return plan.status is Status.OK or offset_m < old_offset_m - self.planner.grid.resolution_m
