"""Keeping one planner's path to one goal current: when to search, and which path to hold."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from astar_planner.common.arrays import Floats
from astar_planner.geometry.pose import Pose
from astar_planner.maps import Cell
from astar_planner.navigator.decision import Decision, State
from astar_planner.navigator.jobs.job import Goal
from astar_planner.navigator.route.held_path import OFF_PATH_M, HeldPath
from astar_planner.navigator.route.path_choice import bent_round_traffic, replacement_for
from astar_planner.navigator.route.traffic import Traffic
from astar_planner.path.joining import joined
from astar_planner.plan import Plan
from astar_planner.planner import Planner
from astar_planner.search import Steps, Task
from astar_planner.status import Status

SEARCHING = Decision(State.PLANNING, "Stopped until a search finishes.")
# Rest after a search, for several times its work, so that searching takes a fraction of a core.
REST_PER_SECOND_SEARCHED = 4
_REST_WITHOUT_REPAIR_S = 2.0
# After a change, a path that can still be driven is held this long, so that controllers settle.
_HOLD_S, _HOLD_A_BEND_S = 0.5, 1.5
_DODGING_M = 1.0  # how far from the path a controller may go round people
_NO_TRAFFIC = Traffic()


class _Situation(NamedTuple):
    revision: int | None
    robot_cell: Cell | None


_NEVER = _Situation(None, None)


class RouteKeeper:
    """`goals` are the poses still to be passed through, and then the one to stop at."""

    def __init__(
        self, planner: Planner, goals: Sequence[Goal], on_plan: Callable[[Plan], None]
    ) -> None:
        self.planner, self.goals, self._on_plan = planner, list(goals), on_plan
        self.failed_leg: tuple[Sequence[float], Goal] = (), goals[0]  # its start and its end
        self.failure: Plan | None = None  # of the last search, unless there is a path
        self._held: HeldPath | None = None  # kept while it is void, to compare the next with
        self._search: Task[list[Plan]] | None = None
        self._searched_for: Goal | None = None
        self._searched_on, self._searched_from = _NEVER, Pose(0.0, 0.0)
        self._later_legs: list[Plan] = []
        self._rest_until_s = self._changed_s = -math.inf

    @property
    def is_searching(self) -> bool:
        return self._search is not None

    def update(self, robot: Pose, now_s: float, traffic: Traffic = _NO_TRAFFIC) -> Decision:
        """The path to drive, or why there is none, or SEARCHING."""
        old = self._held
        if old:
            before = old.is_void, len(self.goals)
            old.review(robot, _DODGING_M if traffic.is_near(robot.x, robot.y) else OFF_PATH_M)
            del self.goals[: -len(old.vias) - 1]
            if (old.is_void, len(self.goals)) != before:
                self._search = None  # it set out from where the robot was, for what was left then
        self._search = self._search or self._search_if_due(robot, now_s)
        if search := self._search:
            search.advance()
            if search.is_done:
                self._search = None
                self._take(search.result, search.work_s, robot, now_s, traffic)

        held = self._held
        if held is None or held.is_void:
            return (
                Decision(self.failure.status, self.failure.message) if self.failure else SEARCHING
            )
        may_bend = held is not old or now_s >= self._changed_s + _HOLD_A_BEND_S
        if may_bend and (bent := bent_round_traffic(held, traffic)):
            held = self._hold(bent, held.vias, now_s)
            held.is_bent = True
        return Decision(held.plan.status, held.plan.message, held.poses, held.id)

    def search_next_time(self, keep_path: bool = True) -> None:
        """Let no earlier failure, and perhaps no earlier path, answer the next `update`."""
        self.failure, self._search, self._held = None, None, self._held if keep_path else None

    def _search_if_due(self, robot: Pose, now_s: float) -> Task[list[Plan]] | None:
        planner, held = self.planner, self._held
        situation = _Situation(planner.costmap.cells.revision, planner.grid.spot_at(robot).cell)
        is_due = situation != self._searched_on and now_s >= self._rest_until_s
        if held and not held.is_void:
            is_due &= situation.revision != self._searched_on.revision or held.is_bent
            is_due &= now_s >= self._changed_s + _HOLD_S
        elif self.failure is None:
            is_due = True
        if not is_due:
            return None
        self._searched_on, self._searched_from = situation, robot
        return Task(self._legs_from(robot), planner.stop)

    def _take(
        self, legs: list[Plan], work_s: float, robot: Pose, now_s: float, traffic: Traffic
    ) -> None:
        plan, old, rest_s = legs[-1], self._held, REST_PER_SECOND_SEARCHED * work_s
        is_timed_out = plan.status is Status.TIMED_OUT
        if is_timed_out or legs[0].has_headings or not self.planner.search.repairs:
            rest_s = max(rest_s, _REST_WITHOUT_REPAIR_S)
        self._rest_until_s = now_s + rest_s
        if is_timed_out or plan.status is Status.CANCELLED:
            self._searched_on = _NEVER
        if not plan.found:
            if plan.status is not Status.CANCELLED and (old is None or old.is_void):
                self.failure, self._held = plan, None
            return

        self.failure, vias = None, [leg.poses[-1, :2] for leg in legs[:-1]]
        plan = joined(legs, self.planner) if vias else plan
        if robot != self._searched_from:
            rest = HeldPath(plan, self.planner, vias)
            rest.review(robot)
            if rest.is_void:
                self._searched_on = _NEVER
                return
            lead_out = max(plan.lead_out + len(rest.poses) - len(plan.poses), 0)
            plan = dataclasses.replace(plan, poses=rest.poses, lead_out=lead_out)
        if chosen := replacement_for(old, plan, self.goals[-1], traffic) if old else plan:
            self._hold(chosen, vias, now_s if old else -math.inf)

    def _hold(self, plan: Plan, vias: Sequence[Floats], now_s: float) -> HeldPath:
        self._held, self._changed_s = HeldPath(plan, self.planner, vias), now_s
        return self._held

    def _legs_from(self, robot: Pose) -> Steps[list[Plan]]:
        """A plan for each leg, up to the first that fails."""
        planner, first = self.planner, self.goals[0]
        is_same, self._searched_for = first is self._searched_for, first
        plan = yield from (
            planner.replan_in_steps(robot) if is_same else planner.plan_in_steps(robot, first)
        )
        self.failed_leg = robot, first
        self._on_plan(plan)

        legs = [plan]
        earlier = self._later_legs[::-1]  # counted from the end, since the first ones get passed
        for from_end, goal in zip(range(len(self.goals) - 1)[::-1], self.goals[1:], strict=True):
            if not legs[-1].found:
                break
            start = legs[-1].poses[-1].tolist()
            self.failed_leg = start, goal
            kept = earlier[from_end] if from_end < len(earlier) else None
            if not (kept and self._still_serves(kept, start)):
                kept = yield from planner.query_in_steps(start, goal)
            legs.append(kept)
        if legs[-1].found:
            self._later_legs = legs[1:]
        elif len(self.goals) > 1:
            message = f"On the way to pose {len(legs)} of the {len(self.goals)} left: "
            legs[-1] = dataclasses.replace(legs[-1], message=message + legs[-1].message)
        return legs

    def _still_serves(self, leg: Plan, start: list[float]) -> bool:
        same = 3 if leg.has_headings else 2
        begins_there = leg.poses[0, :same].tolist() == start[:same]
        return begins_there and self.planner.cost_of(leg.poses, leg.has_headings) < math.inf
