"""The fleet's decisions: events and their times in, one order for each robot out.

Safety rests on order, not on time (Hönig and others, 2019). A step is released only once every
step that comes near it and was scheduled earlier has been cleared. A release is never taken back
from a robot that has not been seen to stop, so each new plan begins where the releases end.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping, Sequence
from itertools import count
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from astar_planner.common.arrays import Mask
from astar_planner.common.times import checked_time
from astar_planner.costmap.layered import Layer, LayeredCostmap
from astar_planner.costmap.speed_zones import SpeedMask
from astar_planner.errors import InputError
from astar_planner.fleet.orders import Order, RobotState
from astar_planner.fleet.perception import FleetPerception
from astar_planner.fleet.planner import FleetPlanner
from astar_planner.fleet.reservations import comes_within
from astar_planner.fleet.robot import Robot, checked_robots, own_settings
from astar_planner.fleet.robot_record import RobotRecord
from astar_planner.fleet.scheduler import Scheduler
from astar_planner.fleet.settings import CoordinatorSettings
from astar_planner.fleet.way_check import (
    check_lidars,
    halt_for_obstacles,
    is_schedule_blocked,
    yield_to_movers,
)
from astar_planner.geometry.pose import Pose, checked_coordinates
from astar_planner.maps.grid import Grid, checked_grid
from astar_planner.navigator import NavigatorSettings, State
from astar_planner.navigator.inputs.map_intake import MapIntake
from astar_planner.perception.scan import Scan

_BRAKING_M = 1.0  # how far a stray robot and its neighbours may roll before they stand
_ROUNDING_M = 1e-6  # what the planner lets pass must pass here too
_MAP_CHANGED = (
    "The new map does not resemble the last, so the goal has ended and sensed obstacles are "
    "forgotten. Send a goal on the new map."
)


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
        self._records: dict[Hashable, RobotRecord] = {}
        for robot in checked_robots([Robot(name, (0, 0)) for name in names]):
            sized = robot._replace(
                radius_m=radii_m.get(robot.name), speed_m_s=speeds_m_s.get(robot.name)
            )
            own = cast(CoordinatorSettings, own_settings(sized, self.settings))
            self._records[robot.name] = RobotRecord(robot.name, own)
        for name in (*radii_m, *speeds_m_s):
            self._record(name)
        # It holds the map and the marks. Each size of robot has its own inflated copy.
        self._costmap = LayeredCostmap(
            NavigatorSettings(
                robot_radius_m=0,
                inflation_radius_m=0,
                occupied_threshold=self.settings.occupied_threshold,
                wall_tolerance_m=self.settings.wall_tolerance_m,
            )
        )
        self._maps = MapIntake(self._costmap)
        self._goal_numbers = count(1)
        self._now_s = -math.inf
        self.start_over()

    def start_over(self) -> None:
        """Forget every goal, pose and sensed obstacle: they belong to another time or frame."""
        self._records = {
            name: RobotRecord(name, record.settings) for name, record in self._records.items()
        }
        self._seen = FleetPerception(self._costmap, self._records)
        self._scheduler: Scheduler | None = None  # while there is a good map
        self._planned_on: tuple[object, int] = None, 0  # a costmap, and its revision

    # Events

    def on_map(self, grid: Grid) -> None:
        if self._maps.take_map(checked_grid(grid, "A map")):
            self._seen.forget()
            for name, record in self._records.items():
                if record.goal:
                    self.on_goal(name, None)
                    record.end_goal(RobotState.MAP_CHANGED, _MAP_CHANGED)

    def on_patch(self, values: ArrayLike, row: int, col: int) -> None:
        self._maps.take_patch(values, row, col)

    def on_mask(self, layer: Layer, mask: Grid | SpeedMask | None) -> None:
        """Only a keepout mask has any effect."""
        self._maps.take_mask(layer, mask)

    def on_bad_grid(self, layer: Layer, cause: str, state: State = State.BAD_MAP) -> None:
        """It halts the fleet until a good one takes its place."""
        self._maps.refuse(layer, cause, state)

    def on_scan(self, name: Hashable, scan: Scan, sensor: str = "scan") -> None:
        """Scans are optional. Stamp them on the clock that `step` is given."""
        if not (isinstance(scan, Scan) and isinstance(sensor, str) and sensor.split() == [sensor]):
            raise InputError("on_scan needs a Scan, and a sensor's name without spaces.")
        self._seen.sensors[self._record(name).name].add_scan(sensor, scan)

    def on_pose(self, name: Hashable, pose: Sequence[float], time_s: float) -> None:
        """`time_s` is when the robot was there, on the clock that `step` is given."""
        record, place = self._record(name), Pose(*checked_coordinates("pose", pose))
        if checked_time(time_s) < record.heard_s:
            return
        self._seen.sensors[name].add_pose(place, time_s)
        if record.hear(place, time_s):
            return
        record.halt(
            f"It is over {record.tolerance_m:.2f} m off its path. If this recurs, check its "
            "localisation or raise clearance_m.",
            time_s,
        )
        for other in self._records.values():
            reach_m = record.reach_m + other.reach_m + _BRAKING_M
            if other.progress.is_under_way and comes_within(
                place[:2], place[:2], other.progress.held, reach_m
            ):
                other.halt(f"Robot {name!r} is off its path nearby.", time_s)

    def on_goal(self, name: Hashable, goal: Sequence[float] | None) -> None:
        """None cancels. A robot that is under way halts first."""
        record = self._record(name)
        target = None if goal is None else checked_coordinates("goal", goal)
        if target == record.goal and not record.failure:
            return
        record.set_goal(target, next(self._goal_numbers))
        if target:
            self._maps.carry_on()
            self._seen.forget_stale_marks(self._now_s)
        if record.progress.is_under_way:
            record.halt("It has a new goal." if target else "Its goal was cancelled.", self._now_s)
        elif self._scheduler:
            self._scheduler.must_plan = True

    # Decisions

    def step(self, now_s: float) -> dict[Hashable, Order]:
        if checked_time(now_s) < self._now_s - self.settings.pose_timeout_s:
            self.start_over()  # a simulation was restarted
        self._now_s = now_s
        self._follow_the_map()
        not_ready = self._missing_inputs()
        if self._scheduler and not not_ready:
            self._dispatch(self._scheduler, now_s)
        for name, record in self._records.items():
            record.watch_progress(now_s)
            if record.without_progress_s(now_s) >= self.settings.give_up_after_s:
                cause = record.order(now_s, not_ready)
                self.on_goal(name, None)
                record.end_goal(
                    RobotState.GAVE_UP,
                    f"Gave up after {self.settings.give_up_after_s:g} s without progress. Send the "
                    f"goal again to retry. It was {cause.state.name}: {cause.message}",
                )
        return {name: record.order(now_s, not_ready) for name, record in self._records.items()}

    def way_ahead(self, name: Hashable) -> list[Sequence[float]]:
        """The points that a robot has yet to pass, released or not. For display only."""
        progress = self._record(name).progress
        return progress.points[progress.cleared :]

    def _missing_inputs(self) -> str:
        problems = [problem.message for problem in self._maps.problems()]
        unseen = [repr(name) for name, one in self._records.items() if one.heard_s == -math.inf]
        if unseen:
            problems.append(f"Nobody may move without a first pose from {', '.join(unseen)}.")
        return " ".join(problems)

    def _dispatch(self, scheduler: Scheduler, now_s: float) -> None:
        """Look, plan if need be, and release what is safe."""
        records, appeared = self._records.values(), self._seen.update(now_s)
        for record in records:
            halt_for_obstacles(record, self._seen, scheduler.planned_round, now_s)
            scheduler.must_plan |= is_schedule_blocked(record, appeared, scheduler.planned_round)
        scheduler.plan_if_due(now_s)
        for record in records:
            self._release(record, now_s)
            yield_to_movers(record, self._seen, scheduler.planned_round, now_s)
            check_lidars(record, self._seen, now_s)

    def _release(self, record: RobotRecord, now_s: float) -> None:
        record.waits_for, progress = [], record.progress
        is_stopped = record.halt_reason or record.is_paused(now_s) or record.is_silent(now_s)
        if is_stopped or not record.is_routed:
            return
        while progress.wants_more(self.settings.release_m):
            record.waits_for = [
                other
                for other in self._records.values()
                if other is not record and self._is_in_the_way(other, record)
            ]
            if record.waits_for:
                return
            record.release_step(now_s)

    def _is_in_the_way(self, other: RobotRecord, record: RobotRecord) -> bool:
        progress, reach_m = record.progress, record.reach_m + other.reach_m - _ROUNDING_M
        if other.halt_reason:  # it may be off the line that it holds
            a, b = progress.points[progress.released : progress.released + 2]
            if comes_within(a, b, [other.pose[:2]], reach_m):
                return True
        return progress.must_wait_for(other.progress, reach_m)

    def _follow_the_map(self) -> None:
        """Bring the planner in step with the map and the keepout mask."""
        costmap, scheduler = self._costmap, self._scheduler
        is_good = not self._maps.problems()
        if scheduler and not (is_good and costmap.master is self._planned_on[0]):
            self._scheduler = scheduler = None
            reason = "The map was replaced." if is_good else "A map or a mask was refused."
            for record in self._records.values():
                if record.progress.is_under_way:
                    record.halt(reason, self._now_s)
        if is_good and scheduler is None:
            self._scheduler = self._new_scheduler()
        elif scheduler and costmap.master.map_revision != self._planned_on[1]:
            self._edit_map(scheduler)
        self._planned_on = costmap.master, costmap.master.map_revision

    def _new_scheduler(self) -> Scheduler | None:
        try:
            planner = FleetPlanner(self._costmap.map, self.settings)
            for record in self._records.values():
                planner.roadmap_for(record.settings)
        except InputError as error:  # its cells are too small for some robot
            self._maps.refuse(Layer.MAP, str(error))
            return None
        planner.set_keepout(self._costmap.masks.keepout)
        return Scheduler(planner, self._records.values(), self._seen, self.settings)

    def _edit_map(self, scheduler: Scheduler) -> None:
        planner = scheduler.planner
        was_open = {record: _open_steps(record, planner) for record in self._records.values()}
        planner.update(self._costmap.map.occupancy)
        planner.set_keepout(self._costmap.masks.keepout)
        scheduler.try_again()
        for record, before in was_open.items():
            closed = np.flatnonzero(before & ~_open_steps(record, planner))
            scheduler.must_plan |= len(closed) > 0
            if (closed < record.progress.released - record.progress.cleared).any():
                record.halt("The map now blocks its path.", self._now_s)

    def _record(self, name: Hashable) -> RobotRecord:
        if name not in self._records:
            raise InputError(f"There is no robot {name!r}: the fleet is {[*self._records]}.")
        return self._records[name]


def _open_steps(record: RobotRecord, planner: FleetPlanner) -> Mask:
    """For each step that the robot has yet to clear, whether the map allows it."""
    search, progress = planner.roadmap_for(record.settings).planner.search, record.progress
    line = planner.grid.to_grid(np.array(progress.points[progress.cleared :]))
    return np.isfinite([search.path_cost(line[at : at + 2]) for at in range(len(line) - 1)])
