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
from astar_planner.status import Status

SEARCHING = Decision(State.PLANNING, "Stopped until a search finishes.")
# While the robot drives on a path that is void, a search gets this long; then it is told to stop.
_VOID_PATH_LIMIT_S = 0.1
# Any other search while it drives holds up the scans, so it is limited too.
OPTIONAL_LIMIT_S = 0.5
# Rest after a search, several times its length, so that searching takes a fraction of a core.
_REST_S_PER_EXPANSION = 4e-7
_REST_PER_SECOND_SEARCHED = 5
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
        self._held: HeldPath | None = None
        self._failure: Decision | None = None  # why the last finished search found no path
        self._searched_for: Goal | None = None
        self._searched_on = _NEVER
        self._later_legs: list[Plan] = []
        self._rest_until_s = self._changed_s = -math.inf

    def update(
        self, robot: Pose, now_s: float, is_driving: bool, traffic: Traffic = _NO_TRAFFIC
    ) -> Decision:
        """The path to drive, or why there is none, or SEARCHING if the robot must stop first."""
        planner, old = self.planner, self._held
        if old:
            old.review(robot, _DODGING_M if traffic.is_near(robot.x, robot.y) else OFF_PATH_M)
            del self.goals[: -len(old.vias) - 1]
            self._held = None if old.is_void else old

        situation = _Situation(planner.costmap.cells.revision, planner.grid.spot_at(robot).cell)
        is_due = situation != self._searched_on and now_s >= self._rest_until_s
        if self._held is None and (is_due or self._failure is None):
            limit_s = _VOID_PATH_LIMIT_S if is_driving else math.inf
            self._replan(robot, now_s, limit_s, situation, old, traffic)
        elif (
            self._held
            and is_due
            and (situation.revision != self._searched_on.revision or self._held.is_bent)
            and now_s >= self._changed_s + _HOLD_S
        ):
            self._replan(robot, now_s, OPTIONAL_LIMIT_S, situation, old, traffic)

        held = self._held
        if held is None:
            return self._failure or SEARCHING
        may_bend = held is not old or now_s >= self._changed_s + _HOLD_A_BEND_S
        if may_bend and (bent := bent_round_traffic(held, traffic)):
            held = self._hold(bent, held.vias, now_s)
            held.is_bent = True
        return Decision(held.plan.status, held.plan.message, held.poses, held.id)

    def search_next_time(self, keep_path: bool = True) -> None:
        """Let no earlier failure, and perhaps no earlier path, answer the next `update`."""
        self._failure, self._held = None, self._held if keep_path else None

    def _replan(
        self,
        robot: Pose,
        now_s: float,
        limit_s: float,
        situation: _Situation,
        old: HeldPath | None,
        traffic: Traffic,
    ) -> None:
        with self.planner.limited_to(limit_s):
            legs = self._search(robot, now_s)
        plan = legs[-1]
        is_unfinished = plan.status in (Status.TIMED_OUT, Status.CANCELLED)
        self._searched_on = _NEVER if is_unfinished else situation
        had_full_time = limit_s >= self.planner.settings.time_limit_s
        if plan.found:
            plan = joined(legs, self.planner) if len(legs) > 1 else plan
            if chosen := replacement_for(old, plan, self.goals[-1], traffic) if old else plan:
                vias = [leg.poses[-1, :2] for leg in legs[:-1]]
                self._hold(chosen, vias, now_s if old else -math.inf)
        elif not is_unfinished or (plan.status is Status.TIMED_OUT and had_full_time):
            self._failure = None if self._held else Decision(plan.status, plan.message)

    def _hold(self, plan: Plan, vias: Sequence[Floats], now_s: float) -> HeldPath:
        self._held, self._failure, self._changed_s = HeldPath(plan, self.planner, vias), None, now_s
        return self._held

    def _search(self, robot: Pose, now_s: float) -> list[Plan]:
        """A plan for each leg, up to the first that fails."""
        planner, first = self.planner, self.goals[0]
        plan = planner.replan(robot) if first is self._searched_for else planner.plan(robot, first)
        self._searched_for, self.failed_leg = first, (robot, first)
        self._on_plan(plan)
        rest_s = plan.expansions * _REST_S_PER_EXPANSION  # not by the clock, so that runs repeat
        if plan.status is Status.TIMED_OUT or plan.has_headings or not planner.search.repairs:
            rest_s = max(_REST_WITHOUT_REPAIR_S, _REST_PER_SECOND_SEARCHED * plan.seconds)
        self._rest_until_s = now_s + rest_s

        legs = [plan]
        earlier = self._later_legs[::-1]  # counted from the end, since the first ones get passed
        for from_end, goal in zip(range(len(self.goals) - 1)[::-1], self.goals[1:], strict=True):
            if not legs[-1].found:
                break
            start = legs[-1].poses[-1].tolist()
            self.failed_leg = start, goal
            kept = earlier[from_end] if from_end < len(earlier) else None
            legs.append(
                kept if kept and self._still_serves(kept, start) else planner.query(start, goal)
            )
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
