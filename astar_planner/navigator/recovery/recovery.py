"""What the robot does when there is no path, or the controller cannot drive the one that there is.

Each remedy is a detour to a nearby spot: back along the trail, aside for someone, or up to the
blockage. They are written as Steps, which yield the decision for each step that they take.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from astar_planner.common.arrays import Floats, Indices, Mask
from astar_planner.costmap.costmap import AVOIDED, MARKED
from astar_planner.costmap.obstacle_layer import Marks
from astar_planner.costmap.probe import OFF_MAP, costs_at
from astar_planner.costmap.values import LETHAL
from astar_planner.geometry.pose import Pose, step_lengths
from astar_planner.maps.grid import cells_under
from astar_planner.navigator.decision import Decision, State
from astar_planner.navigator.inputs.world_model import WorldModel
from astar_planner.navigator.jobs.job import Goal
from astar_planner.navigator.moment import Moment
from astar_planner.navigator.recovery.blockage import Blockage, diagnose, plan_on
from astar_planner.navigator.recovery.detour import HELD_UP_S, Detour, clear_of, unplanned
from astar_planner.navigator.recovery.passing import (
    Oncoming,
    gives_way_first,
    passing_place,
)
from astar_planner.navigator.recovery.spots import SEARCH_S, first_on, viewpoint, way_back, way_off
from astar_planner.navigator.route.goal_route import GoalRoute
from astar_planner.navigator.route.planners import Planners
from astar_planner.navigator.route.route_keeper import (
    REST_PER_SECOND_SEARCHED,
    SEARCHING,
    RouteKeeper,
)
from astar_planner.plan import Plan
from astar_planner.search import Steps, Task, reasons
from astar_planner.status import Status

_PATIENCE_S = 1.0  # a passer-by is gone sooner. It is also the least time between two remedies.
_LONG_PATIENCE_S = 9.0  # for a robot whose turn it is to give way to set off
_QUIET_S, _LONGEST_WAIT_S = 3.0, 20.0  # at a passing place
_PASSING_GAP_M = 0.25  # and as much again each time that the other still does not pass
_OLD_MARK_S = 3.0  # with no scan to confirm it
# How far short of a blockage the robot stands. It waits near enough to open an automatic door, yet
# clear of whoever comes out. If old marks stay, it looks from as near as they may have been made.
_LOOK_FROM_M = 0.6, 0.1
_SAME_MARK_M = 0.1  # range noise and pose error
_SAME_PLACE_M = 2.0  # a door's width, or the size of a load on the goal
_TRIES_AT_A_PLACE = 4  # then the robot waits there

_DIAGNOSING = Decision(State.PLANNING, "The way is blocked. Finding out by what.")
_BACKING_OUT = "There is no room to drive on or to turn. Backing out the way that the robot came."
_DRIVING_OFF = "There is no room to turn. Driving to where there is."
_GIVING_WAY = "There is no room to pass what has come the other way. Going back to let it by."
_WAITING = Decision(State.YIELDING, "Waiting at a passing place for something to go by.")


class Recovery:
    """Decides as `route` does, for as long as that gets the robot on."""

    _moment: Moment
    _usual: Decision  # the route's

    def __init__(self, route: GoalRoute, world: WorldModel, planners: Planners) -> None:
        self._route, self._world, self._planners = route, world, planners
        self._remedy: Task[None] | None = None
        self._remedy_is_for: object = None
        self._has_the_floor = False  # whether the remedy goes on whatever becomes of the route
        self._is_searching = False
        self._rest_until_s = -math.inf
        self._blockage: Blockage | None = None
        self._oncoming = Oncoming()
        self._gave_way = 0  # how often, since there was last a path
        self._looks = np.empty((0, 2))  # the marks that the robot has gone to see
        self._stuck_at: list[Pose] = []
        self._avoided = self._world.costmap.master, np.empty((0, 2), np.intp)

    @property
    def goals(self) -> list[Goal]:
        return self._route.goals

    def decide(self, moment: Moment, stalled_s: float) -> Decision:
        self._moment = moment
        self._oncoming.note(moment)
        keeper = self._route.keeper
        if keeper and keeper.planner.costmap is not self._world.costmap.master:
            self._end_remedy()
        if not (self._has_the_floor or self._is_searching):
            self._usual = self._route.decide(moment)
            self._begin_remedy_if_due(stalled_s)
        if remedy := self._remedy:
            decision = remedy.advance()
            self._is_searching = not isinstance(decision, Decision)
            if remedy.is_done:
                rest_s = max(_PATIENCE_S, REST_PER_SECOND_SEARCHED * remedy.work_s)
                self._rest_until_s = moment.now_s + rest_s
                if self._end_remedy():
                    self._usual = self._route.decide(moment)
            elif isinstance(decision, Decision) and decision is not self._usual:
                return decision
            elif self._is_searching and (self._has_the_floor or not self._usual.is_stop):
                return SEARCHING
        return self._explained(self._usual)

    def close(self) -> None:
        """Open again what was closed to the planner for this goal."""
        costmap, cells = self._avoided
        costmap.flip_marks(cells, AVOIDED)
        self._avoided = costmap, cells[:0]

    def _begin_remedy_if_due(self, stalled_s: float) -> None:
        keeper, moment = self._route.keeper, self._moment
        trouble = keeper, keeper and keeper.failure is not None
        if trouble != self._remedy_is_for:
            self._end_remedy()
            self._remedy_is_for, self._blockage, self._rest_until_s = trouble, None, -math.inf
        if not self._usual.is_stop:
            self._gave_way = 0
        if not keeper or self._remedy or keeper.is_searching or moment.now_s < self._rest_until_s:
            return
        if keeper.failure:
            self._remedy = Task(self._find_a_way(keeper, keeper.failure), keeper.planner.stop)
        elif moment.controller.is_blocked and stalled_s >= HELD_UP_S and not self._usual.is_stop:
            self._remedy = Task(self._get_unstuck(keeper), keeper.planner.stop)

    def _end_remedy(self) -> bool:
        """Returns whether the route is to be sought afresh."""
        is_afresh = self._has_the_floor
        if is_afresh and self._route.keeper:
            self._route.keeper.search_next_time(keep_path=False)
        self._remedy, self._has_the_floor, self._is_searching = None, False, False
        return is_afresh

    def _explained(self, decision: Decision) -> Decision:
        failure = self._route.keeper and self._route.keeper.failure
        if not (decision.is_stop and failure and _needs_diagnosis(failure)):
            return decision
        if self._blockage is None:
            return _DIAGNOSING
        message = decision.message
        if failure.status is Status.NO_PATH:
            cause = message.removesuffix(reasons.NO_PATH_CURE).rstrip()
            message = f"{cause} {self._blockage.value}"
        return Decision(decision.status, message, is_permanent=self._blockage.is_permanent)

    # The remedies

    def _find_a_way(self, keeper: RouteKeeper, failure: Plan) -> Steps[None]:
        if len(self._avoided[1]):  # there is no other way any more
            self._has_the_floor = True
            return self.close()
        start, goal = keeper.failed_leg
        is_first_leg = goal is keeper.goals[0]
        if is_first_leg and (failure.has_headings or failure.status is Status.START_BLOCKED):
            poses = yield from way_back(keeper.planner, self._trail(), goal)
            if len(poses):
                return (yield from self._back_along(poses))
        if not _needs_diagnosis(failure):
            return None
        self._blockage, way = yield from diagnose(keeper.planner, start, goal)
        if not (way and is_first_leg and self._blockage is Blockage.SCAN):
            return None

        yield from self._wait(_PATIENCE_S)
        marks = self._world.costmap.obstacles.marks
        if len(marks) == 0:
            return None
        mark = first_on(way, self._planners.usual, marks)
        # Someone on the goal needs no room to pass.
        other = self._oncoming.near(mark["point"])
        if other is not None and failure.status is Status.NO_PATH and not self._are_old(mark):
            return (yield from self._give_way(other))
        return (yield from self._look(keeper, way, marks))

    def _give_way(self, other: Floats) -> Steps[None]:
        if not (self._gave_way or gives_way_first(self._moment.robot, other)):
            yield from self._wait(_LONG_PATIENCE_S - _PATIENCE_S)
        self._oncoming, self._gave_way = Oncoming(), self._gave_way + 1
        gap_m = _PASSING_GAP_M * self._gave_way
        place = yield from passing_place(self._planners.usual, self._moment.robot, other, gap_m)
        if place is None:
            return
        # The other, by following, counts as moving again and no longer blocks the way.
        self._has_the_floor = True
        if (yield from self._drive_to(place, State.YIELDING, _GIVING_WAY)):
            came_s = self._moment.now_s
            while self._moment.now_s < min(
                max(came_s, self._oncoming.last_s) + _QUIET_S, came_s + _LONGEST_WAIT_S
            ):
                yield _WAITING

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
            past_old = yield from plan_on(costmap, planner, self._moment.robot, keeper.goals[0])
            if past_old.found:
                way, most_looks = past_old, len(_LOOK_FROM_M)
        place = first_on(way, self._planners.usual, marks)["point"]
        if (earlier := _near(place[None], looks, _SAME_PLACE_M)[0]) < most_looks:
            message = (
                f"An obstacle at {reasons.place(place)} blocks the way. Going to see whether it "
                "has gone, or opens."
            )
            spot = viewpoint(way, self._planners.usual, place, _LOOK_FROM_M[earlier])
            yield from self._drive_to(spot, State.LOOKING, message)
            self._looks = np.vstack([looks, place])

    def _get_unstuck(self, keeper: RouteKeeper) -> Steps[None]:
        """By turns, line the body up afresh, and seek a way round the place."""
        robot, planner = self._moment.robot, keeper.planner
        self._stuck_at = [at for at in self._stuck_at if robot.distance_to(at) < _SAME_PLACE_M]
        tries, body = len(self._stuck_at), planner.settings
        if tries == _TRIES_AT_A_PLACE:
            return
        self._stuck_at.append(robot)
        if tries % 2 or not (body.outline or body.motion_model == "car"):
            yield from self._avoid_the_place(keeper)
        elif not body.sweeps_body and (
            off := (yield from way_off(planner, robot, self._usual.poses))
        ):
            self._has_the_floor = True
            yield from self._drive(
                Detour(State.BACKING_OUT, _DRIVING_OFF, *off, self._moment.now_s)
            )
        else:
            trail = self._trail()
            count = np.searchsorted(step_lengths(trail).cumsum(), body.enclosing_radius_m)
            yield from self._back_along(trail[: count + 2])

    def _avoid_the_place(self, keeper: RouteKeeper) -> Steps[None]:
        """Close the path just ahead of the body, if that leaves another."""
        planner, poses = keeper.planner, self._usual.poses
        costmap, grid = planner.costmap, planner.grid
        ahead_m = planner.settings.enclosing_radius_m + costmap.inflation.clear_beyond_m
        cell = cells_under(
            grid.to_grid(poses[self._moment.robot.distances_to(poses) > ahead_m][:1])
        )
        if self._avoided[0] is not costmap:
            self._avoided = costmap, cell[:0]
        if len(cell) == 0 or costmap.overlay[tuple(cell[0])] & AVOIDED:
            return
        before = self._avoided
        costmap.flip_marks(cell, AVOIDED)
        self._avoided = costmap, np.vstack([before[1], cell])
        plan = yield from planner.query_in_steps(self._moment.robot, keeper.goals[0], SEARCH_S)
        if plan.status is not Status.OK:
            costmap.flip_marks(cell, AVOIDED)
            self._avoided = before

    # What they are made of

    def _drive(self, detour: Detour) -> Steps[None]:
        while decision := detour.decide(self._moment):
            yield decision

    def _drive_to(self, spot: Sequence[float], status: State, message: str) -> Steps[bool]:
        """Returns whether there was a way there."""
        while True:
            planner = self._planners.usual
            plan = yield from planner.query_in_steps(self._moment.robot, spot, SEARCH_S)
            if not plan.found:
                return False
            detour = Detour(status, message, plan, planner, self._moment.now_s)
            yield from self._drive(detour)
            if not detour.is_void:
                return True

    def _back_along(self, poses: Floats) -> Steps[None]:
        def is_clear(rest: Floats) -> bool:
            return len(self._clear(np.vstack([self._moment.robot, rest]))) > len(rest)

        self._has_the_floor, now_s = True, self._moment.now_s
        plan, planner = unplanned(poses), self._planners.usual
        yield from self._drive(
            Detour(State.BACKING_OUT, _BACKING_OUT, plan, planner, now_s, is_clear)
        )

    def _wait(self, seconds: float) -> Steps[None]:
        until_s = self._moment.now_s + seconds
        while self._moment.now_s < until_s:
            yield self._usual

    def _trail(self) -> Floats:
        return self._clear(
            self._world.trail.retraced(self._moment.robot, self._moment.may_reverse_m)
        )

    def _clear(self, poses: Floats) -> Floats:
        """Up to where a sensor shows something on the trail, or the map or a zone forbids it."""
        costmap = self._world.costmap
        is_open = ~np.isin(costs_at(costmap.master, poses), (LETHAL, OFF_MAP))
        is_open[0] = True
        poses = poses[: np.append(is_open, False).argmin()]
        return clear_of(costmap.obstacles.marks["point"], poses, costmap.settings)

    def _are_old(self, marks: Marks) -> Mask:
        return marks["seen_s"] < self._moment.now_s - _OLD_MARK_S


def _near(points: Floats, others: Floats, within_m: float) -> Indices:
    """For each of N x 2 points, how many of the others are this near."""
    return (np.abs((points @ [1, 1j])[:, None] - others @ [1, 1j]) < within_m).sum(axis=1)


def _needs_diagnosis(failure: Plan) -> bool:
    return failure.status in (Status.NO_PATH, Status.GOAL_BLOCKED)
