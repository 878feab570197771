"""The pursuit of one goal."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Sequence

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.costmap.layered import LayeredCostmap
from astar_planner.costmap.values import NO_INFORMATION
from astar_planner.geometry.pose import Pose, step_lengths
from astar_planner.navigator.decision import Decision, Phase, State
from astar_planner.navigator.jobs.job import Goal
from astar_planner.navigator.recovery.backing_out import BackingOut
from astar_planner.navigator.recovery.blockage import Blockage, diagnose
from astar_planner.navigator.recovery.giving_way import GivingWay
from astar_planner.navigator.recovery.lookout import Lookout
from astar_planner.navigator.recovery.trail import Trail
from astar_planner.navigator.route.frontier import (
    MAX_BEYOND_EDGE_M,
    clear_part,
    is_at_edge,
    nearest_on_map,
)
from astar_planner.navigator.route.planners import Planners
from astar_planner.navigator.route.route_keeper import RouteKeeper
from astar_planner.navigator.route.traffic import Traffic
from astar_planner.plan import Plan
from astar_planner.planner import Planner
from astar_planner.search import reasons
from astar_planner.status import Status

# A diagnosis builds and searches copies of the costmap, so it is rationed by the map's size.
_DIAGNOSE_EVERY_S, _DIAGNOSE_S_PER_CELL = 1.0, 1e-6
_DIAGNOSING = Decision(State.PLANNING, "The way is blocked. Finding out by what.")
_INSIDE_WINDOW_M = 1.0
_SHUT_IN = (Status.START_BLOCKED, Status.NO_PATH, Status.GOAL_BLOCKED)  # or so it may be


@dataclasses.dataclass(frozen=True)
class Moment:
    """What a decision is made on."""

    robot: Pose
    now_s: float
    phase: Phase
    traffic: Traffic
    trail: Trail


class Mission:
    """Decides the path to one goal, given that the pose and the scans can be trusted.

    `goals` holds any poses still to be passed through, and then the goal itself.
    """

    def __init__(
        self,
        goals: Sequence[Goal],
        costmap: LayeredCostmap,
        planners: Planners,
        on_plan: Callable[[Plan], None],
        now_s: float,
    ) -> None:
        self.goals = [*(via[:2] for via in goals[:-1]), goals[-1]]
        self._costmap, self._planners, self._on_plan = costmap, planners, on_plan
        self._keepers: dict[bool, RouteKeeper] = {}  # by whether it may cross unknown space
        self._lookout, self._backing_out = Lookout(now_s), BackingOut(costmap)
        self._giving_way = GivingWay()
        self._goal_was_unknown = False
        self._diagnose_at_s = -math.inf
        self._blockage: Blockage | None = None
        self._approach: tuple[int, Floats] = 0, np.empty(0)  # the id and end last announced

    @property
    def beyond_window_m(self) -> float:
        """With no map, how much farther the goal is than any path can reach."""
        if self._costmap.settings.use_map:
            return 0.0
        return math.dist(self._within_reach(self.goals[-1])[:2], self.goals[-1][:2])

    def decide(self, moment: Moment) -> Decision:
        costmap = self._costmap
        if not costmap.settings.use_map:
            decision = self._follow(moment)
            return (
                dataclasses.replace(decision, ends_at_goal=False)
                if self.beyond_window_m
                else decision
            )

        beyond_m = [math.dist(nearest_on_map(costmap.map, at)[:2], at[:2]) for at in self.goals]
        if max(beyond_m) > MAX_BEYOND_EDGE_M:
            words = reasons.off_map("goal", self.goals[int(np.argmax(beyond_m))], costmap.map)
            return Decision(Status.OFF_MAP, words, is_lasting=True)
        # The map may yet grow, so a goal that the body could not reach within it lies beyond.
        radius_m = costmap.master.inflation.clear_beyond_m
        costmap.surround(any(is_at_edge(costmap.map, goal, radius_m) for goal in self.goals))
        costmap.master.free_under(moment.robot)

        if unknown := next(filter(self._is_unknown, self.goals), None):
            self._goal_was_unknown = True
            approach = self._explore(unknown, moment)
            if not approach.is_stop:
                return approach
            # A goal just inside unknown space that will not clear is still within tolerance.
            near = self._follow(moment)
            return approach if near.is_stop else near
        decision = self._follow(moment)
        if decision.status is Status.NO_PATH and self._goal_was_unknown:
            # The goal has been glimpsed, but not yet the way to it.
            return self._explore(self.goals[-1], moment)
        return decision

    def _is_unknown(self, goal: Goal) -> bool:
        master = self._costmap.master
        cell = master.grid.spot_at(goal).cell
        return is_at_edge(master.grid, goal, master.inflation.clear_beyond_m + 1e-9) or (
            master.costs[cell] == NO_INFORMATION and not self._costmap.settings.allow_unknown
        )

    def _within_reach(self, goal: Goal) -> Goal:
        master = self._costmap.master
        return nearest_on_map(master.grid, goal, master.inflation.radius_m + _INSIDE_WINDOW_M)

    def _follow(self, moment: Moment) -> Decision:
        return self._keep_route(self._planners.usual, moment, optimistic=False)

    def _explore(self, goal: Goal, moment: Moment) -> Decision:
        hope = self._keep_route(self._planners.optimistic, moment, optimistic=True)
        if hope.status is State.BACKING_OUT:
            return hope
        grid = self._costmap.map
        is_on_map = grid.contains(grid.spot_at(goal).cell)
        where = f"The goal {reasons.place(goal)} is " + (
            "in or beyond unknown space" if is_on_map else "beyond the map's edge"
        )
        failed = Status.NO_PATH if is_on_map else Status.OFF_MAP
        if hope.is_stop:
            status = failed if hope.status is Status.NO_PATH else hope.status
            # The search was given the nearest place to the goal that it could reach.
            stand_in = reasons.place(self._within_reach(goal))
            cause = hope.message.replace(stand_in, reasons.place(goal))
            return Decision(status, f"{where}. {cause}", is_lasting=hope.is_lasting)

        # Stopping short matters: cells under the robot become floor, so it could creep on blind.
        planner = self._planners.usual
        inflation = planner.costmap.inflation
        short_by_m = grid.resolution_m + (0 if inflation.keeps_to_floor else inflation.radius_m)
        poses = clear_part(hope.poses, planner, short_by_m)
        if (
            len(poses) < 2
            or step_lengths(poses).sum() <= self._costmap.settings.arrival_tolerance_m
        ):
            return Decision(
                failed,
                f"{where}, and the robot is at the end of the known floor. It goes on when the map "
                "grows. Choose a nearer goal, or set allow_unknown.",
            )
        if hope.path_id != self._approach[0] or math.dist(poses[-1, :2], self._approach[1]) > 0.1:
            self._approach = hope.path_id, poses[-1, :2]
        path_id = hash((hope.path_id, *self._approach[1]))
        message = f"{where}. Approaching it over known floor, and going on as the map grows."
        return Decision(State.APPROACHING, message, poses, path_id, ends_at_goal=False)

    def _keep_route(self, planner: Planner, moment: Moment, optimistic: bool) -> Decision:
        keeper = self._keepers.get(optimistic)
        if keeper is None or keeper.planner is not planner or len(keeper.goals) > len(self.goals):
            moves_goals = optimistic or not self._costmap.settings.use_map
            goals = list(map(self._within_reach, self.goals)) if moves_goals else self.goals
            keeper = self._keepers[optimistic] = RouteKeeper(planner, goals, self._on_plan)
            self._diagnose_at_s = -math.inf
        if backing := self._backing_out.decision(moment.robot, moment.now_s):
            keeper.search_next_time(keep_path=False)
            return backing
        robot, now_s = moment.robot, moment.now_s
        if aside := self._giving_way.decision(planner, robot, moment.traffic.movers, now_s):
            return aside
        is_driving = moment.phase is Phase.DRIVING
        decision = keeper.update(robot, now_s, is_driving, moment.traffic)
        del self.goals[: -len(keeper.goals)]
        if not decision.is_stop:
            self._blockage, self._diagnose_at_s = None, -math.inf
            self._lookout.abandon()
            self._giving_way.on_clear_way()
            return decision
        is_first_leg = keeper.failed_leg[1] is keeper.goals[0]
        if decision.status in _SHUT_IN and is_first_leg and not is_driving:
            goal = keeper.goals[0]
            self._backing_out.consider(planner, moment.trail, moment.robot, goal, moment.now_s)
            if backing := self._backing_out.decision(moment.robot, moment.now_s):
                return backing
        if decision.status not in (Status.NO_PATH, Status.GOAL_BLOCKED):
            return decision
        return self._lookout.decision(planner, moment.robot) or self._explain(
            decision, keeper, moment
        )

    def _explain(self, failure: Decision, keeper: RouteKeeper, moment: Moment) -> Decision:
        """Name what blocks the goal. If that is only old marks, go to look at them."""
        planner, robot = keeper.planner, moment.robot
        if moment.phase is Phase.DRIVING and self._blockage is None:
            return _DIAGNOSING  # stop first: it takes time
        if moment.phase is not Phase.DRIVING and moment.now_s >= self._diagnose_at_s:
            self._blockage = diagnose(planner, *keeper.failed_leg)
            wait_s = _DIAGNOSE_EVERY_S + _DIAGNOSE_S_PER_CELL * planner.costs.size
            self._diagnose_at_s = moment.now_s + wait_s * (5 if self._blockage.is_lasting else 1)
            if self._blockage is Blockage.SCAN and keeper.failed_leg[1] is keeper.goals[0]:
                obstacles, goal = self._costmap.obstacles, keeper.goals[0]
                if failure.status is Status.NO_PATH:  # someone on the goal needs no room to pass
                    self._giving_way.consider(
                        planner, robot, obstacles.marks["point"], moment.now_s
                    )
                self._lookout.consider(planner, obstacles, robot, goal, moment.now_s)
                if looking := self._lookout.decision(planner, robot):
                    return looking
        blockage, message = self._blockage or Blockage.UNDIAGNOSED, failure.message
        if failure.status is Status.NO_PATH:
            message = f"{message.removesuffix(reasons.NO_PATH_CURE).rstrip()} {blockage.value}"
        return Decision(failure.status, message, is_lasting=blockage.is_lasting)
