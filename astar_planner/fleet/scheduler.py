"""When a running fleet needs a new plan, and which robots that plan leaves standing."""

from __future__ import annotations

import math
from collections.abc import Container, Iterable
from dataclasses import replace

import numpy as np

from astar_planner.common.arrays import Floats, Mask
from astar_planner.fleet.obstacles import NO_DISCS, line_through, near_to
from astar_planner.fleet.perception import FleetPerception
from astar_planner.fleet.planner import FleetPlanner
from astar_planner.fleet.robot import Robot
from astar_planner.fleet.robot_record import RobotRecord
from astar_planner.fleet.schedule import FleetPlan
from astar_planner.fleet.settings import CoordinatorSettings
from astar_planner.search.reasons import place


class Scheduler:
    """Each plan begins where the releases end. Set `must_plan` when the last is void."""

    def __init__(
        self,
        planner: FleetPlanner,
        records: Iterable[RobotRecord],
        perception: FleetPerception,
        settings: CoordinatorSettings,
    ) -> None:
        self.planner, self._records = planner, list(records)
        self._perception, self._settings = perception, settings
        self.must_plan = True
        self.planned_round = NO_DISCS  # the obstacles that the present schedules allow for
        self._next_try_s = -math.inf
        self._last_tried: tuple[list[Robot], list] | None = None

    def try_again(self) -> None:
        """A way may have opened for a robot that is stuck."""
        self._last_tried = None

    def plan_if_due(self, now_s: float) -> None:
        records, seen = self._records, self._perception
        for record in records:
            if record.halt_reason and record.has_settled(now_s):
                record.start_afresh()
                self.must_plan = True
        stalled = {record for record in records if record.is_stalled(now_s)}
        able = [
            record
            for record in records
            if record.goal and not (record.halt_reason or record in stalled)
            if self._settings.make_way or not record.has_arrived
        ]
        stuck = _held_up_by(stalled, able)
        if not (self.must_plan or (stuck and now_s >= self._next_try_s)):
            return
        robots = [record.as_robot(record in able, record in stalled) for record in records]
        situation = robots, np.column_stack([seen.standing, seen.is_unseen]).tolist()
        if not self.must_plan and situation == self._last_tried:
            return

        self._last_tried, self._next_try_s = situation, now_s + self._settings.patience_s / 2
        obstacles = seen.standing
        self.planner.set_obstacles(obstacles)
        plan, failures = self._plan_for_most(able, stalled)
        moving = [record for record in able if record not in failures]
        # A plan that frees nobody is worse than the old one, which works once the robot moves on.
        if self.must_plan or len(moving) > len(able) - len(stuck):
            self._adopt(plan, moving, now_s)
            self.must_plan, self.planned_round = False, obstacles
        staying = {
            record: robot._replace(goal=None)
            for record, robot in zip(records, robots, strict=True)
            if record not in moving
        }
        for record, failure in failures.items():
            if not record.is_routed:
                others = [robot for each, robot in staying.items() if each is not record]
                record.failure = self._diagnosed(record, failure, others, now_s)
        self.planner.set_obstacles(obstacles)

    def _adopt(self, plan: FleetPlan, moving: list[RobotRecord], now_s: float) -> None:
        for record in self._records:
            holds_its_goal = record.is_routed and not record.progress.has_more
            schedule = plan.schedules[record.name] if record in moving else None
            record.progress.continue_with(schedule, now_s)
            record.is_routed, record.failure = record in moving or holds_its_goal, None

    def _plan_for_most(
        self, able: list[RobotRecord], stalled: set[RobotRecord]
    ) -> tuple[FleetPlan, dict[RobotRecord, FleetPlan]]:
        """A plan for as many as can move, and the failure of each that must stay."""
        failures: dict[RobotRecord, FleetPlan] = {}

        def plan_without(staying: Container[RobotRecord]) -> FleetPlan:
            robots = [
                record.as_robot(record in able and record not in staying, record in stalled)
                for record in self._records
            ]
            return self.planner.plan(robots, tolerate_delays=True)

        while not (plan := plan_without(failures)).found:
            # The latest goal gives way, so that one bad goal stops nobody who was on their way.
            culprits = [one for one in able if one.name in plan.conflict and one not in failures]
            failures[max(culprits, key=lambda record: record.goal_number)] = plan
        for record in list(failures)[:-1]:  # any but the last may have been a bystander
            trial = plan_without(failures.keys() - {record})
            if trial.found:
                plan = trial
                del failures[record]
        return plan, failures

    def _diagnosed(
        self, record: RobotRecord, failure: FleetPlan, others: list[Robot], now_s: float
    ) -> FleetPlan | None:
        """The failure, naming the sensed obstacle if one is to blame.

        What nobody can see may have left. If only such obstacles shut in a robot that has a
        lidar, they are forgotten, so that it goes and looks, and there is no failure.
        """
        seen, robots = self._perception, [record.as_robot(True, False), *others]
        if seen.sensors[record.name].working:
            unseen = self._in_the_way(robots, seen.standing, seen.is_unseen)
            if len(unseen):
                seen.forget_marks_at(unseen, now_s)
                self.must_plan = True
                return None
        blamed = self._in_the_way(robots, seen.standing, np.ones(len(seen.standing), bool))
        if len(blamed) == 0:
            return failure
        message = (
            f"Something that a lidar has seen standing at {place(blamed[0])} blocks the way to "
            f"{place(robots[0].goal or ())}. Clear the way, or choose another goal."
        )
        return replace(failure, message=message)

    def _in_the_way(self, robots: list[Robot], discs: Floats, are_lifted: Mask) -> Floats:
        """Of the lifted discs, those on the way that the first robot has without them."""
        if not are_lifted.any():
            return NO_DISCS
        self.planner.set_obstacles(discs[~are_lifted])
        plan, robot = self.planner.plan(robots), robots[0]
        if not plan.found:
            return NO_DISCS
        line = line_through(plan.schedules[robot.name].points)
        return near_to(line, robot.radius_m or 0.0, discs[are_lifted])


def _held_up_by(stopped: set[RobotRecord], able: list[RobotRecord]) -> set[RobotRecord]:
    """Those without a schedule, and those who wait, however indirectly, for a stopped robot."""
    stuck = {record for record in able if not record.is_routed}
    while more := {one for one in able if (stopped | stuck) & {*one.waits_for}} - stuck:
        stuck |= more
    return stuck
