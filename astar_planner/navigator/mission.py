"""The pursuit of one goal."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.costmap.values import NO_INFORMATION
from astar_planner.geometry.pose import Pose, step_lengths, wrap_angle
from astar_planner.navigator import blockage
from astar_planner.navigator.decision import Decision, State
from astar_planner.navigator.frontier import MAX_BEYOND_EDGE_M, nearest_on_map, over_known_floor
from astar_planner.navigator.route_keeper import RouteKeeper
from astar_planner.navigator.world import World
from astar_planner.plan import Plan
from astar_planner.planner import Planner
from astar_planner.search import reasons
from astar_planner.status import Status

# Marks are worth a look if no scan has confirmed them for this long. Those beside the robot are
# never doubted: it could hit them before it saw them again.
_DOUBT_AFTER_S, _BESIDE_M = 3.0, 1.0
# Without a limit, a robot would shuttle between two closed doors for ever.
_MAX_LOOKS = 4
# An inquiry builds and searches copies of the costmap, so it is rationed by the map's size.
_INQUIRY_EVERY_S, _INQUIRY_S_PER_CELL = 1.0, 1e-6


class Mission:
    """Decides the path to one goal, given that the pose and the scans can be trusted."""

    def __init__(self, goal: tuple[float, ...], on_plan: Callable[[Plan], None]) -> None:
        self.goal, self._on_plan = goal, on_plan
        self._keepers: dict[bool, RouteKeeper] = {}  # by whether it may cross unknown space
        self._goal_was_unknown = False
        self._looks = 0
        self._inquire_at_s = -math.inf
        self._blamed = ""
        self._approach: tuple[int, Floats] = 0, np.empty(0)  # the id and end last announced

    def decide(self, world: World, robot: Pose, now_s: float, is_driving: bool) -> Decision:
        beyond_m = math.dist(nearest_on_map(world.map, self.goal)[:2], self.goal[:2])
        if beyond_m > MAX_BEYOND_EDGE_M:
            return Decision(Status.OFF_MAP, reasons.off_map("goal", self.goal, world.map))
        world.surround(beyond_m > 0)
        world.sensed.free_under(robot)

        cell = world.costmap.grid.spot_at(self.goal).cell
        is_unknown = not world.costmap.grid.contains(cell) or (
            world.costmap.costs[cell] == NO_INFORMATION and not world.settings.allow_unknown
        )
        self._goal_was_unknown |= is_unknown

        if is_unknown:
            approach = self._explore(world, robot, now_s, is_driving)
            if not approach.is_stop:
                return approach
            # A goal just inside unknown space that will not clear is still within tolerance.
            near = self._follow(world, robot, now_s, is_driving)
            return approach if near.is_stop else near
        decision = self._follow(world, robot, now_s, is_driving)
        if decision.status is Status.NO_PATH and self._goal_was_unknown:
            # The goal has been glimpsed, but not yet the way to it.
            return self._explore(world, robot, now_s, is_driving)
        return decision

    def has_arrived(self, decision: Decision, robot: Pose, world: World) -> bool:
        if decision.status not in (Status.OK, Status.NEAR_GOAL):
            return False
        end, settings = decision.poses[-1], world.settings
        turn = abs(wrap_angle(robot.yaw - end[2])) if len(self.goal) == 3 else 0.0
        return (
            robot.distance_to(end) <= settings.arrival_tolerance_m
            and turn <= settings.arrival_tolerance_rad
            # Not if the end is near only as the crow flies, through a wall or before a manoeuvre.
            and float(step_lengths(decision.poses).sum()) <= 2 * settings.arrival_tolerance_m
        )

    def _keeper(self, planner: Planner, target: tuple[float, ...], optimistic: bool) -> RouteKeeper:
        keeper = self._keepers.get(optimistic)
        if keeper is None or keeper.planner is not planner:
            keeper = self._keepers[optimistic] = RouteKeeper(planner, target, self._on_plan)
            self._inquire_at_s = -math.inf
        return keeper

    def _follow(self, world: World, robot: Pose, now_s: float, is_driving: bool) -> Decision:
        keeper = self._keeper(world.planner, self.goal, optimistic=False)
        return self._decision(keeper, world, robot, now_s, is_driving)

    def _explore(self, world: World, robot: Pose, now_s: float, is_driving: bool) -> Decision:
        target = nearest_on_map(world.costmap.grid, self.goal, world.costmap.inflation.radius_m)
        keeper = self._keeper(world.explorer, target, optimistic=True)
        hope = self._decision(keeper, world, robot, now_s, is_driving)
        is_on_map = world.map.contains(world.map.spot_at(self.goal).cell)
        where = f"The goal {reasons.place(self.goal)} is " + (
            "in or beyond unknown space" if is_on_map else "beyond the map's edge"
        )
        failed = Status.NO_PATH if is_on_map else Status.OFF_MAP
        if hope.is_stop:
            status = failed if hope.status is Status.NO_PATH else hope.status
            return Decision(status, f"{where}. {hope.message}")

        poses = over_known_floor(hope.poses, world.planner)
        if len(poses) < 2 or step_lengths(poses).sum() <= world.settings.arrival_tolerance_m:
            return Decision(
                failed,
                f"{where}, and the robot is at the end of the known floor. It goes on when the map "
                "grows. Choose a nearer goal, or set allow_unknown.",
            )
        is_new_route = hope.path_id != self._approach[0]
        if is_new_route or math.dist(poses[-1, :2], self._approach[1]) > 0.1:
            self._approach = hope.path_id, poses[-1, :2]
        path_id = hash((hope.path_id, *self._approach[1]))
        message = f"{where}. Approaching it over known floor, and going on as the map grows."
        return Decision(State.APPROACHING, message, poses, path_id, hope.urgent and is_new_route)

    def _decision(
        self, keeper: RouteKeeper, world: World, robot: Pose, now_s: float, is_driving: bool
    ) -> Decision:
        keeper.update(robot, now_s, is_driving)
        is_blocked = keeper.plan and keeper.plan.status in (Status.NO_PATH, Status.GOAL_BLOCKED)
        if is_blocked and now_s >= self._inquire_at_s and not is_driving:
            self._inquire(keeper, world, robot, now_s)
        plan, held = keeper.plan, keeper.held
        if plan is None:
            return Decision(State.PLANNING, "Stopped until a search finishes.")
        if held:
            self._blamed, self._inquire_at_s = "", -math.inf
            return Decision(plan.status, plan.message, held.poses, held.id, held.urgent)
        if plan.status is not Status.NO_PATH:
            return Decision(plan.status, plan.message)
        if is_driving and not self._blamed:  # stop first: the inquiry takes time
            return Decision(State.PLANNING, "The way is blocked. Finding out by what.")
        cause = plan.message  # a search that checks the body itself has its own words
        if not world.settings.search.checks_body:
            cause = reasons.no_route(robot, self.goal, world.costmap)
        return Decision(plan.status, f"{cause} {self._blamed}")

    def _inquire(self, keeper: RouteKeeper, world: World, robot: Pose, now_s: float) -> None:
        """Name what blocks the goal. If that is only old marks, forget them and go to look."""
        planner = keeper.planner
        if keeper.plan and keeper.plan.status is Status.NO_PATH:
            self._blamed = blockage.what_blocks(planner, robot, keeper.target)
        wait_s = _INQUIRY_EVERY_S + _INQUIRY_S_PER_CELL * planner.costs.size
        self._inquire_at_s = now_s + wait_s * (5 if self._blamed == blockage.BY_MAP else 1)
        if self._looks == _MAX_LOOKS or self._blamed in (blockage.BY_MAP, blockage.BY_KEEPOUT):
            return
        beyond_m = planner.costmap.inflation.radius_m + _BESIDE_M
        doubtful = world.sensed.cells(now_s - _DOUBT_AFTER_S, beyond_m, robot)
        in_the_way = blockage.marks_worth_a_look(planner, robot, keeper.target, doubtful)
        if len(in_the_way):
            self._looks += 1
            world.sensed.drop(in_the_way)
            keeper.retry_now()
            keeper.update(robot, now_s, is_driving=False)
