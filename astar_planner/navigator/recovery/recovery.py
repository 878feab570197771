"""When to try a remedy: there is no path, or the controller cannot drive the one that there is."""

from __future__ import annotations

import math

from astar_planner.navigator.decision import Decision, State
from astar_planner.navigator.jobs.job import Goal
from astar_planner.navigator.moment import Moment
from astar_planner.navigator.recovery.detour import HELD_UP_S
from astar_planner.navigator.recovery.remedies import (
    NEEDS_DIAGNOSIS,
    PATIENCE_S,
    STAND_BY,
    Remedies,
)
from astar_planner.navigator.route.goal_route import GoalRoute
from astar_planner.navigator.route.route_keeper import REST_PER_SECOND_SEARCHED, SEARCHING
from astar_planner.search import Task, reasons
from astar_planner.status import Status

_DIAGNOSING = Decision(State.PLANNING, "The way is blocked. Finding out by what.")


class Recovery:
    """Decides as `route` does, for as long as that gets the robot on."""

    def __init__(self, route: GoalRoute, remedies: Remedies) -> None:
        self._route, self._remedies = route, remedies
        self._usual = SEARCHING  # the route's last decision
        self._remedy: Task[None] | None = None
        self._trouble: object = None  # what that remedy is for
        self._is_searching = False  # two searches on one planner would cancel each other
        self._rest_until_s = -math.inf

    @property
    def goals(self) -> list[Goal]:
        return self._route.goals

    def decide(self, moment: Moment, stalled_s: float) -> Decision:
        remedies = self._remedies
        remedies.note(moment)
        if self._route.is_outdated:
            self._end_remedy()
        if not (remedies.is_committed or self._is_searching):
            self._usual = self._usual_decision(moment)
            self._begin_remedy_if_due(moment, stalled_s)
        if remedy := self._remedy:
            decision = remedy.advance()
            self._is_searching = not (isinstance(decision, Decision) or decision is STAND_BY)
            if isinstance(decision, Decision):
                return decision
            if remedy.is_done:
                rest_s = max(PATIENCE_S, REST_PER_SECOND_SEARCHED * remedy.work_s)
                self._rest_until_s = moment.now_s + rest_s
                self._end_remedy()
                self._usual = self._usual_decision(moment)
            elif remedies.is_committed or not self._usual.is_stop:
                return SEARCHING
        return self._explained(self._usual)

    def _usual_decision(self, moment: Moment) -> Decision:
        decision = self._route.decide(moment)
        return moment.sight.refusal_to_reverse(decision.reverses_m) or decision

    def _begin_remedy_if_due(self, moment: Moment, stalled_s: float) -> None:
        keeper, remedies, path = self._route.keeper, self._remedies, self._usual.poses
        if (trouble := (keeper, keeper and keeper.failure is not None)) != self._trouble:
            self._end_remedy()
            self._trouble, remedies.blockage, self._rest_until_s = trouble, None, -math.inf
        if len(path):
            remedies.gave_way = 0
        if not keeper or self._remedy or keeper.is_searching or moment.now_s < self._rest_until_s:
            return
        if keeper.failure:
            self._remedy = Task(remedies.find_a_way(keeper, keeper.failure), keeper.planner.stop)
        elif self._usual.status is State.BLIND:
            self._remedy = Task(remedies.drive_forwards(keeper), keeper.planner.stop)
        elif moment.controller.is_blocked and stalled_s >= HELD_UP_S and len(path):
            self._remedy = Task(remedies.get_unstuck(keeper, path), keeper.planner.stop)

    def _end_remedy(self) -> None:
        if self._remedies.is_committed and self._route.keeper:
            self._route.keeper.search_next_time(keep_path=False)
        self._remedy, self._remedies.is_committed, self._is_searching = None, False, False

    def _explained(self, decision: Decision) -> Decision:
        failure, blockage = (
            self._route.keeper and self._route.keeper.failure,
            self._remedies.blockage,
        )
        if not (decision.is_stop and failure and failure.status in NEEDS_DIAGNOSIS):
            return decision
        if blockage is None:
            return _DIAGNOSING
        message = decision.message
        if failure.status is Status.NO_PATH:
            message = f"{message.removesuffix(reasons.NO_PATH_CURE).rstrip()} {blockage.value}"
        return Decision(decision.status, message, is_permanent=blockage.is_permanent)
