"""The path to one goal: on the map, towards unknown space, or with no map at all."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Sequence

from astar_planner.costmap.layered import LayeredCostmap
from astar_planner.costmap.values import NO_INFORMATION
from astar_planner.geometry.pose import step_lengths
from astar_planner.navigator.decision import Decision, State
from astar_planner.navigator.jobs.job import Goal
from astar_planner.navigator.moment import Moment
from astar_planner.navigator.route.frontier import clear_part, is_at_edge, nearest_on_map
from astar_planner.navigator.route.planners import Planners
from astar_planner.navigator.route.route_keeper import SEARCHING, RouteKeeper
from astar_planner.plan import Plan
from astar_planner.search import reasons
from astar_planner.status import Status

# A goal farther than this beyond the map's edge is a mistake, such as centimetres for metres.
_MAX_BEYOND_EDGE_M = 100.0
_INSIDE_WINDOW_M = 1.0


class GoalRoute:
    """`goals` holds any poses still to be passed through, and then the goal itself."""

    def __init__(
        self,
        goals: Sequence[Goal],
        costmap: LayeredCostmap,
        planners: Planners,
        on_plan: Callable[[Plan], None],
    ) -> None:
        self.goals = [*(via[:2] for via in goals[:-1]), goals[-1]]
        self.keeper: RouteKeeper | None = None  # the one on which the last decision rests
        self._costmap, self._planners, self._on_plan = costmap, planners, on_plan
        self._keepers: dict[bool, RouteKeeper] = {}  # by whether it may cross unknown space
        self._goal_was_unknown = False
        self._approach: tuple[int, Goal] = 0, ()  # the id and the end last announced

    @property
    def is_outdated(self) -> bool:
        """Whether the costmap has been replaced since the last decision."""
        return self.keeper is not None and self.keeper.planner.costmap is not self._costmap.master

    def decide(self, moment: Moment) -> Decision:
        costmap = self._costmap
        if not costmap.settings.use_map:
            is_in_window = self._within_reach(self.goals[-1]) == self.goals[-1]
            return dataclasses.replace(self._keep(moment), ends_at_goal=is_in_window)

        for goal in self.goals:
            if math.dist(nearest_on_map(costmap.map, goal)[:2], goal[:2]) > _MAX_BEYOND_EDGE_M:
                words = reasons.off_map("goal", goal, costmap.map)
                return Decision(Status.OFF_MAP, words, is_permanent=True)
        # The map may yet grow, so a goal that the body could not reach within it lies beyond.
        radius_m = costmap.master.inflation.clear_beyond_m
        is_beyond = any(is_at_edge(costmap.map, goal, radius_m) for goal in self.goals)
        if not costmap.surround(is_beyond, self._planners.usual.stop.is_urgent):
            return SEARCHING
        costmap.master.free_under(moment.robot)

        if unknown := next(filter(self._is_unknown, self.goals), None):
            self._goal_was_unknown = True
            return self._explore(unknown, moment)
        decision = self._keep(moment)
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

    def _keep(self, moment: Moment, optimistic: bool = False) -> Decision:
        planner = self._planners.optimistic if optimistic else self._planners.usual
        keeper = self._keepers.get(optimistic)
        if keeper is None or keeper.planner is not planner or len(keeper.goals) > len(self.goals):
            moves_goals = optimistic or not self._costmap.settings.use_map
            goals = list(map(self._within_reach, self.goals)) if moves_goals else self.goals
            keeper = self._keepers[optimistic] = RouteKeeper(planner, goals, self._on_plan)
        self.keeper = keeper
        decision = keeper.update(moment.robot, moment.now_s, moment.traffic)
        del self.goals[: -len(keeper.goals)]
        return decision

    def _explore(self, goal: Goal, moment: Moment) -> Decision:
        """Plan as if unknown cells were open, and drive the part that lies over known floor."""
        whole, grid = self._keep(moment, optimistic=True), self._costmap.map
        is_on_map = grid.contains(grid.spot_at(goal).cell)
        where = f"The goal {reasons.place(goal)} is " + (
            "in or beyond unknown space" if is_on_map else "beyond the map's edge"
        )
        failed = Status.NO_PATH if is_on_map else Status.OFF_MAP
        if whole.is_stop:
            status = failed if whole.status is Status.NO_PATH else whole.status
            # The search was given the nearest place to the goal that it could reach.
            stand_in = reasons.place(self._within_reach(goal))
            cause = whole.message.replace(stand_in, reasons.place(goal))
            return Decision(status, f"{where}. {cause}")

        # Stopping short matters: cells under the robot become floor, so it could creep on blind.
        planner, near_m = self._planners.usual, self._costmap.settings.arrival_tolerance_m
        inflation = planner.costmap.inflation
        short_by_m = grid.resolution_m + (0 if inflation.keeps_to_floor else inflation.radius_m)
        poses = clear_part(whole.poses, planner, short_by_m)
        if len(poses) < 2 or step_lengths(poses).sum() <= near_m:
            return Decision(
                failed,
                f"{where}, and the robot is at the end of the known floor. It goes on when the map "
                "grows. Choose a nearer goal, or set allow_unknown.",
            )
        path_id, end = self._approach
        if whole.path_id != path_id or math.dist(poses[-1, :2], end) > 0.1:
            self._approach = whole.path_id, tuple(poses[-1, :2])
        message = f"{where}. Approaching it over known floor, and going on as the map grows."
        return Decision(State.APPROACHING, message, poses, hash(self._approach), ends_at_goal=False)
