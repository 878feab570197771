"""The fleet's decisions: events and their times in, one order for each robot out.

Safety rests on order, not on time (Hönig and others, 2019). A step is released only once every
step that comes near it and was scheduled earlier has been cleared. A release is never taken back
from a robot that has not been seen to stop, so each new plan begins where the releases end.
"""

from __future__ import annotations

import math
from collections.abc import Container, Hashable, Mapping, Sequence
from itertools import count
from numbers import Real
from typing import cast

import numpy as np

from astar_planner.errors import InputError
from astar_planner.fleet.orders import Order, RobotState
from astar_planner.fleet.planner import FleetPlanner
from astar_planner.fleet.reservations import comes_within
from astar_planner.fleet.robot import Robot, checked_robots, own_settings
from astar_planner.fleet.robot_record import RobotRecord
from astar_planner.fleet.schedule import FleetPlan
from astar_planner.fleet.settings import CoordinatorSettings
from astar_planner.geometry.pose import Pose, checked_coordinates
from astar_planner.maps import Grid

_BRAKING_M = 1.0  # how far a stray robot and its neighbours may roll before they stand
_ROUNDING_M = 1e-6  # what the planner lets pass must pass here too


class Coordinator:
    """Call `step` about ten times a second, and send each robot its order.

    `radii_m` and `speeds_m_s` give, by name, those that differ from the settings.
    """

    def __init__(
        self,
        names: Sequence[Hashable],
        settings: CoordinatorSettings | None = None,
        *,
        radii_m: Mapping[Hashable, float] | None = None,
        speeds_m_s: Mapping[Hashable, float] | None = None,
    ) -> None:
        self.settings = settings or CoordinatorSettings()
        if isinstance(names, str) or not isinstance(self.settings, CoordinatorSettings):
            raise InputError("A Coordinator needs a list of names, and CoordinatorSettings.")
        radii_m, speeds_m_s = radii_m or {}, speeds_m_s or {}
        self._charges: dict[Hashable, RobotRecord] = {}
        for robot in checked_robots([Robot(name, (0, 0)) for name in names]):
            sized = robot._replace(
                radius_m=radii_m.get(robot.name), speed_m_s=speeds_m_s.get(robot.name)
            )
            own = cast(CoordinatorSettings, own_settings(sized, self.settings))
            self._charges[robot.name] = RobotRecord(robot.name, own)
        for name in (*radii_m, *speeds_m_s):
            self._charge(name)
        self.planner: FleetPlanner | None = None
        self._keepout: Grid | None = None
        self._goal_numbers = count(1)
        self._now_s = -math.inf
        self._must_plan = False
        self._next_try_s = -math.inf
        self._last_tried: list[Robot] = []

    def on_map(self, grid: Grid | None) -> None:
        """None, for a map that could not be read, halts the fleet until there is another."""
        was_open = self._open_steps()
        if grid is not None and self.planner and grid.lies_on(self.planner.grid):
            if np.array_equal(grid.occupancy, self.planner.grid.occupancy):
                return
            self.planner.update(grid.occupancy)
        else:
            self.planner = None
            self._halt_all("The map was replaced.")
            if grid is not None:
                self.planner = FleetPlanner(grid, self.settings)
                self.planner.set_keepout(self._keepout)
        self._check_courses(was_open)

    def on_keepout(self, mask: Grid | None) -> None:
        was_open, self._keepout = self._open_steps(), mask
        if self.planner:
            self.planner.set_keepout(mask)
        self._check_courses(was_open)

    def on_pose(self, name: Hashable, pose: Sequence[float], time_s: float) -> None:
        """`time_s` is when the robot was there, on the clock that `step` is given."""
        charge, place = self._charge(name), Pose(*checked_coordinates("pose", pose))
        if _checked_time(time_s) < charge.heard_s or charge.hear(place, time_s):
            return
        charge.halt(
            f"It is over {charge.tolerance_m:.2f} m off its path. If this recurs, check its "
            "localisation or raise clearance_m.",
            time_s,
        )
        for other in self._charges.values():
            reach_m = charge.radius_m + other.radius_m + _BRAKING_M
            if other.course.is_under_way and comes_within(
                place[:2], place[:2], other.course.held, reach_m
            ):
                other.halt(f"Robot {name!r} is off its path nearby.", time_s)

    def on_goal(self, name: Hashable, goal: Sequence[float] | None) -> None:
        """None cancels. A robot that is under way halts first."""
        charge = self._charge(name)
        target = None if goal is None else checked_coordinates("goal", goal)
        if target == charge.goal and not charge.failure:
            return
        charge.goal, charge.goal_number = target, next(self._goal_numbers)
        charge.is_routed, charge.failure = False, None
        if charge.course.is_under_way:
            charge.halt("It has a new goal." if target else "Its goal was cancelled.", self._now_s)
        else:
            self._must_plan = True

    def step(self, now_s: float) -> dict[Hashable, Order]:
        self._set_clock(_checked_time(now_s))
        unseen = [repr(name) for name, each in self._charges.items() if each.heard_s == -math.inf]
        if self.planner is None or unseen:
            missing = f"a first pose from {', '.join(unseen)}" if unseen else "a map"
            message = f"Nobody may move without {missing}."
            return {
                name: charge.order(now_s)._replace(state=RobotState.NOT_READY, message=message)
                for name, charge in self._charges.items()
            }
        self._plan_if_due(now_s)
        for charge in self._charges.values():
            self._release(charge, now_s)
        return {name: charge.order(now_s) for name, charge in self._charges.items()}

    def way_ahead(self, name: Hashable) -> list[Sequence[float]]:
        """The points that a robot has yet to pass, released or not. For display only."""
        course = self._charge(name).course
        return course.points[course.cleared :]

    def _release(self, charge: RobotRecord, now_s: float) -> None:
        charge.waits_for, course = [], charge.course
        if charge.halt_reason or charge.is_silent(now_s) or not charge.is_routed:
            return
        while course.wants_more(self.settings.release_m):
            charge.waits_for = [
                other
                for other in self._charges.values()
                if other is not charge and self._is_in_the_way(other, charge)
            ]
            if charge.waits_for:
                return
            charge.release_step(now_s)

    def _is_in_the_way(self, other: RobotRecord, charge: RobotRecord) -> bool:
        course, reach_m = charge.course, charge.radius_m + other.radius_m - _ROUNDING_M
        if other.halt_reason:  # it may be off the line that it holds
            a, b = course.points[course.released : course.released + 2]
            if comes_within(a, b, [other.pose[:2]], reach_m):
                return True
        return course.must_wait_for(other.course, reach_m)

    def _plan_if_due(self, now_s: float) -> None:
        charges = list(self._charges.values())
        for charge in charges:
            if charge.halt_reason and charge.has_settled(now_s):
                charge.start_afresh()
                self._must_plan = True
        stalled = {charge for charge in charges if charge.is_stalled(now_s)}
        able = [
            charge
            for charge in charges
            if charge.goal and not (charge.halt_reason or charge in stalled)
            if self.settings.make_way or not charge.has_arrived
        ]
        stuck = _held_up_by(stalled, able)
        robots = [charge.as_robot(charge in able, charge in stalled) for charge in charges]
        may_help = bool(stuck) and now_s >= self._next_try_s and robots != self._last_tried
        if not (self._must_plan or may_help):
            return

        self._last_tried, self._next_try_s = robots, now_s + self.settings.patience_s / 2
        plan, failures = self._plan_for_most(able, stalled)
        moving = [charge for charge in able if charge not in failures]
        # A plan that frees nobody is worse than the old one, which works once the robot moves on.
        if not self._must_plan and len(moving) <= len(able) - len(stuck):
            for charge in failures.keys() & {c for c in able if not c.is_routed}:
                charge.failure = failures[charge]
            return
        self._must_plan = False
        for charge in charges:
            holds_its_goal = charge.is_routed and not charge.course.has_more
            charge.course.continue_with(
                plan.schedules[charge.name] if charge in moving else None, now_s
            )
            charge.is_routed = charge in moving or holds_its_goal
            charge.failure = failures.get(charge)

    def _plan_for_most(
        self, able: list[RobotRecord], stalled: set[RobotRecord]
    ) -> tuple[FleetPlan, dict[RobotRecord, FleetPlan]]:
        """A plan for as many as can move, and the failure of each that must stay."""
        failures: dict[RobotRecord, FleetPlan] = {}

        def plan_without(staying: Container[RobotRecord]) -> FleetPlan:
            assert self.planner is not None
            robots = [
                charge.as_robot(charge in able and charge not in staying, charge in stalled)
                for charge in self._charges.values()
            ]
            return self.planner.plan(robots, tolerate_delays=True)

        while not (plan := plan_without(failures)).found:
            # The latest goal gives way, so that one bad goal stops nobody who was on their way.
            culprits = [c for c in able if c.name in plan.conflict and c not in failures]
            failures[max(culprits, key=lambda charge: charge.goal_number)] = plan
        for charge in list(failures)[:-1]:  # any but the last may have been a bystander
            trial = plan_without(failures.keys() - {charge})
            if trial.found:
                plan = trial
                del failures[charge]
        return plan, failures

    def _open_steps(self) -> dict[RobotRecord, list[bool]]:
        """For each step that a robot has yet to clear, whether the map allows it."""
        if self.planner is None:
            return {}
        grid, steps = self.planner.grid, {}
        for charge in self._charges.values():
            search = self.planner.floor_for(charge.settings).planner.search
            line = grid.to_grid(np.array(self.way_ahead(charge.name)))
            steps[charge] = [
                search.path_cost(line[at : at + 2]) < math.inf for at in range(len(line) - 1)
            ]
        return steps

    def _check_courses(self, was_open: dict[RobotRecord, list[bool]]) -> None:
        self._last_tried = []  # a way may have opened
        for charge, is_open in self._open_steps().items():
            pairs = zip(was_open.get(charge, ()), is_open, strict=False)
            closed = [at for at, (before, now) in enumerate(pairs) if before and not now]
            self._must_plan |= bool(closed)
            if closed and closed[0] < charge.course.released - charge.course.cleared:
                charge.halt("The map now blocks its path.", self._now_s)

    def _set_clock(self, now_s: float) -> None:
        went_back = now_s < self._now_s - self.settings.pose_timeout_s
        self._now_s = now_s
        if went_back:  # a simulation was restarted: nothing that we knew still holds
            self._charges = {
                name: RobotRecord(name, c.settings) for name, c in self._charges.items()
            }
            self._next_try_s = -math.inf

    def _halt_all(self, reason: str) -> None:
        self._must_plan = True
        for charge in self._charges.values():
            if charge.course.is_under_way:
                charge.halt(reason, self._now_s)

    def _charge(self, name: Hashable) -> RobotRecord:
        if name not in self._charges:
            raise InputError(f"There is no robot {name!r}: the fleet is {[*self._charges]}.")
        return self._charges[name]


def _checked_time(time_s: float) -> float:
    if not (isinstance(time_s, Real) and math.isfinite(time_s)):
        raise InputError(f"A time must be a finite number of seconds, not {time_s!r}.")
    return time_s


def _held_up_by(stopped: set[RobotRecord], able: list[RobotRecord]) -> set[RobotRecord]:
    """Those without a schedule, and those who wait, however indirectly, for a stopped robot."""
    stuck = {charge for charge in able if not charge.is_routed}
    while more := {c for c in able if c not in stuck and (stopped | stuck) & {*c.waits_for}}:
        stuck |= more
    return stuck
