"""Which detour to take: back along the trail, aside for someone, or up to what blocks the way."""

from __future__ import annotations

import dataclasses

import numpy as np

from astar_planner.common.arrays import Floats, Indices, Mask
from astar_planner.costmap.costmap import MARKED
from astar_planner.costmap.obstacle_layer import Marks
from astar_planner.geometry.pose import step_lengths, wrap_angle
from astar_planner.maps.grid import cells_under
from astar_planner.navigator.decision import Decision, State
from astar_planner.navigator.inputs.world_model import WorldModel
from astar_planner.navigator.moment import Moment
from astar_planner.navigator.recovery.blockage import Blockage, diagnose, plan_on
from astar_planner.navigator.recovery.detour import SEARCH_S, Detour
from astar_planner.navigator.recovery.passing import Oncoming, gives_way_first, passing_place
from astar_planner.navigator.recovery.spots import (
    SPARE_POSES,
    first_on,
    viewpoint,
    way_back,
    way_off,
)
from astar_planner.navigator.route.held_path import HeldPath
from astar_planner.navigator.route.planners import Planners
from astar_planner.navigator.route.route_keeper import RouteKeeper
from astar_planner.plan import Plan
from astar_planner.planner import Planner
from astar_planner.search import Steps, reasons
from astar_planner.search.core.steps import standing
from astar_planner.status import Status

PATIENCE_S = 1.0  # a passer-by is gone sooner. It is also the least time between two remedies.
_LONG_PATIENCE_S = 8.0  # for a robot whose turn it is to give way to set off
_QUIET_S, _LONGEST_WAIT_S = 3.0, 20.0  # at a passing place
_PASSING_GAP_M = 0.25  # and as much again each time that the other still does not pass
_OLD_MARK_S = 3.0  # with no scan to confirm it
# How far short of a blockage the robot stands. It waits near enough to open an automatic door, yet
# clear of whoever comes out. If old marks stay, it looks from as near as they may have been made.
_LOOK_FROM_M = 0.6, 0.1
_SAME_MARK_M = 0.1  # range noise and pose error
_SAME_PLACE_M = 2.0  # a door's width, or the size of a load on the goal
_ASKEW_RAD = 0.5
_TRIES_AT_A_PLACE = 4  # then the robot waits there

NEEDS_DIAGNOSIS = Status.NO_PATH, Status.GOAL_BLOCKED
STAND_BY = object()  # yielded to leave this step's decision to the route
_DRIVING_OFF = "There is no room to turn. Driving to where there is."
_GIVING_WAY = "There is no room to pass what has come the other way. Making way for it."
_FORWARDS = "No sensor looks behind, so the robot takes a longer way forwards."
_WAITING = Decision(State.YIELDING, "Waiting at a passing place for something to go by.")


class Remedies:
    """Each is Steps, which yield the decision for each step that they take."""

    def __init__(self, world: WorldModel, planners: Planners) -> None:
        self.blockage: Blockage | None = None
        # Whether the one under way goes on even if a path opens. The route is then sought afresh.
        self.is_committed = False
        self.gave_way = 0  # how often, since there was last a path
        self._world, self._planners, self._detour = world, planners, Detour(world, planners)
        self._oncoming = Oncoming()
        self._looks = np.empty((0, 2))  # the marks that the robot has gone to see
        self._stuck_at = np.empty((0, 2))

    def note(self, moment: Moment) -> None:
        self._detour.moment = moment
        self._oncoming.note(moment)

    def find_a_way(self, keeper: RouteKeeper, failure: Plan) -> Steps[None]:
        planner, (start, goal) = keeper.planner, keeper.failed_leg
        if len(avoided := planner.costmap.avoided):  # there is no other way any more
            self.is_committed = True
            planner.costmap.avoid(avoided[:0])
            return
        is_first_leg = goal is keeper.goals[0]
        if is_first_leg and (failure.has_headings or self._is_hemmed_in(planner, failure)):
            poses = yield from way_back(planner, self._detour.trail(), goal)
            if len(poses) == 0 and failure.status is Status.START_BLOCKED:
                poses = yield from way_back(planner, self._detour.line_ahead(), goal)
            if len(poses):
                self.is_committed = True
                yield from self._detour.back(poses)
                return
        if failure.status not in NEEDS_DIAGNOSIS:
            return
        self.blockage, way = yield from diagnose(planner, start, goal)
        yield from self._wait(PATIENCE_S)
        marks = self._world.costmap.obstacles.marks
        if not (way and is_first_leg and self.blockage is Blockage.SCAN and len(marks)):
            return
        mark = first_on(way, self._planners.usual, marks)
        other = self._oncoming.near(mark["point"])
        # Someone on the goal needs no room to pass.
        if other is not None and failure.status is Status.NO_PATH and not self._are_old(mark):
            yield from self._give_way(other)
        else:
            yield from self._look(keeper, way, marks)

    def get_unstuck(self, keeper: RouteKeeper, path: Floats) -> Steps[None]:
        """The controller cannot go on. By turns, line the body up afresh, and seek another way."""
        robot, body = self._detour.moment.robot, keeper.planner.settings
        tries = _near(np.array([robot[:2]]), self._stuck_at, _SAME_PLACE_M)[0]
        if tries >= _TRIES_AT_A_PLACE:
            return
        self._stuck_at = np.vstack([self._stuck_at, robot[:2]])
        # A disc that cannot turn to face its path is held up by its pivot, not by what lies ahead.
        is_askew = body.outline is None and abs(wrap_angle(path[0, 2] - robot.yaw)) > _ASKEW_RAD
        is_askew &= body.motion_model == "differential"
        if tries % 2 and not is_askew:
            yield from self._avoid_the_place(keeper, path)
            return
        self.is_committed = True
        is_taken_for_a_disc = body.outline and not body.sweeps_body
        if is_taken_for_a_disc and (off := (yield from way_off(keeper.planner, robot, path))):
            yield from self._detour.along(off, State.BACKING_OUT, _DRIVING_OFF)
            return
        steps_back = (tries or is_askew) and body.motion_model != "car"
        trail = self._detour.step_back(path) if steps_back else self._detour.trail()
        count = np.searchsorted(step_lengths(trail).cumsum(), (1 + tries) * body.enclosing_radius_m)
        yield from self._detour.back(trail[: count + 1 + SPARE_POSES])

    def drive_forwards(self, keeper: RouteKeeper) -> Steps[None]:
        """The best path reverses too far unseen, but a longer one may not."""
        planner, robot = keeper.planner, self._detour.moment.robot
        yield from standing(planner.stop)
        model = "car" if planner.settings.motion_model == "car" else "differential"
        settings = dataclasses.replace(planner.settings, allow_reversing=False, motion_model=model)
        forwards = Planner(planner.costmap, settings, planner.stop)
        plan = yield from forwards.query_in_steps(robot, keeper.goals[0], SEARCH_S)
        if plan.found:
            self.is_committed = True
            yield from self._detour.along(HeldPath(plan, forwards), plan.status, _FORWARDS)

    def _is_hemmed_in(self, planner: Planner, failure: Plan) -> bool:
        """In a tight gap, noise can close the costmap both ahead and behind."""
        marks, robot = self._world.costmap.obstacles.marks["point"], self._detour.moment.robot
        reach_m = planner.costmap.inflation.clear_beyond_m + _SAME_MARK_M
        is_near = failure.status is Status.NO_PATH and (robot.distances_to(marks) < reach_m).any()
        return failure.status is Status.START_BLOCKED or bool(is_near)

    def _avoid_the_place(self, keeper: RouteKeeper, path: Floats) -> Steps[None]:
        """Close the path just ahead of the body, if that leaves another."""
        planner, robot, costmap = keeper.planner, self._detour.moment.robot, keeper.planner.costmap
        ahead_m = planner.settings.enclosing_radius_m + costmap.inflation.clear_beyond_m
        cell = cells_under(planner.grid.to_grid(path[robot.distances_to(path) > ahead_m][:1]))
        before = costmap.avoided
        costmap.avoid(np.unique(np.vstack([before, cell]), axis=0))
        plan = yield from planner.query_in_steps(robot, keeper.goals[0], SEARCH_S)
        if plan.status is not Status.OK:
            costmap.avoid(before)

    def _give_way(self, other: Floats) -> Steps[None]:
        detour = self._detour
        if not (self.gave_way or gives_way_first(detour.moment.robot, other)):
            yield from self._wait(_LONG_PATIENCE_S)
        self._oncoming, self.gave_way = Oncoming(), self.gave_way + 1
        gap_m = _PASSING_GAP_M * self.gave_way
        place = yield from passing_place(self._planners.usual, detour.moment.robot, other, gap_m)
        # The other, by following, counts as moving again and no longer blocks the way.
        self.is_committed = place is not None
        if place and (yield from detour.to(place, State.YIELDING, _GIVING_WAY)):
            came_s = detour.moment.now_s
            while detour.moment.now_s < min(
                max(came_s, self._oncoming.last_s) + _QUIET_S, came_s + _LONGEST_WAIT_S
            ):
                yield _WAITING
            if self.gave_way == 1:  # it may still stand there because that was too little room
                self._oncoming.recall(other, detour.moment.now_s)

    def _look(self, keeper: RouteKeeper, way: Plan, marks: Marks) -> Steps[None]:
        """Drive up to what blocks the way, and face it. Old marks come first, since what made them
        may have left. They stay in the costmap until a scan shows that."""
        planner, is_old = keeper.planner, self._are_old(marks)
        self._looks = looks = self._looks[_near(self._looks, marks["point"], _SAME_MARK_M) > 0]
        # Not round what a look has just confirmed: the far side of a load is not worth a lap.
        confirmed = looks[_near(looks, marks["point"][~is_old], _SAME_MARK_M) > 0]
        is_old &= _near(marks["point"], confirmed, _SAME_PLACE_M) == 0
        is_old &= _near(marks["point"], looks, _SAME_PLACE_M) < len(_LOOK_FROM_M)
        most_looks = 1
        if len(cells := np.setdiff1d(marks["cell"][is_old], marks["cell"][~is_old])):
            cells = self._world.costmap.obstacles.cells_of(cells)
            costmap = yield from planner.costmap.without(MARKED, planner.stop, cells)
            past_old = yield from plan_on(
                costmap, planner, self._detour.moment.robot, keeper.goals[0]
            )
            if past_old.found:
                way, most_looks = past_old, len(_LOOK_FROM_M)
        place = first_on(way, self._planners.usual, marks)["point"]
        if (earlier := _near(place[None], looks, _SAME_PLACE_M)[0]) < most_looks:
            message = (
                f"An obstacle at {reasons.place(place)} blocks the way. Going to see whether it "
                "has gone, or opens."
            )
            robot = self._detour.moment.robot
            spot = viewpoint(way, self._planners.usual, robot, place, _LOOK_FROM_M[earlier])
            yield from self._detour.to(spot, State.LOOKING, message)
            self._looks = np.vstack([looks, place])

    def _wait(self, seconds: float) -> Steps[None]:
        until_s = self._detour.moment.now_s + seconds
        while self._detour.moment.now_s < until_s:
            yield STAND_BY

    def _are_old(self, marks: Marks) -> Mask:
        return marks["seen_s"] < self._detour.moment.now_s - _OLD_MARK_S


def _near(points: Floats, others: Floats, within_m: float) -> Indices:
    """For each of N x 2 points, how many of the others are this near."""
    return (np.abs((points @ [1, 1j])[:, None] - others @ [1, 1j]) < within_m).sum(axis=1)
