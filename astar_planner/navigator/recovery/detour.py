"""A short drive to a nearby spot, from which the robot tries for its goal again."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.costmap.probe import OFF_MAP, costs_at
from astar_planner.costmap.values import LETHAL
from astar_planner.geometry.pose import Pose, step_lengths, wrap_angle
from astar_planner.navigator.decision import Decision, State
from astar_planner.navigator.inputs.world_model import WorldModel
from astar_planner.navigator.jobs.progress_watchdog import ProgressWatchdog
from astar_planner.navigator.moment import Moment
from astar_planner.navigator.recovery.trail import clear_of, with_headings
from astar_planner.navigator.route.held_path import HeldPath
from astar_planner.navigator.route.planners import Planners
from astar_planner.plan import Plan
from astar_planner.search import Steps
from astar_planner.status import Status

SEARCH_S = 1.0  # the most work that any one search for a detour may take
HELD_UP_S = 2.0  # a robot that has stood for this long, with a path, will come no nearer to its end
_THERE_M, _FACING_RAD = 0.1, 0.3
_STEP_BACK_M, _STEP_BACK_RAD, _SPACING_M = 0.25, 0.6, 0.07
_BACKING_OUT = "There is no room to follow a path from here. Moving clear."


class Detour:
    """Its Steps yield the decision for each step that they take. Set `moment` before each."""

    moment: Moment

    def __init__(self, world: WorldModel, planners: Planners) -> None:
        self._world, self._planners = world, planners

    def to(self, spot: Sequence[float], status: State, message: str) -> Steps[bool]:
        """Returns whether there was a way there."""
        while True:
            planner = self._planners.usual
            plan = yield from planner.query_in_steps(self.moment.robot, spot, SEARCH_S)
            if not plan.found or (yield from self.along(HeldPath(plan, planner), status, message)):
                return plan.found
            yield

    def back(self, poses: Floats) -> Steps[bool]:
        # As a lead-out, since the padding need not be kept where the robot has been already.
        plan = Plan(Status.OK, "", with_headings(poses), lead_out=len(poses), has_headings=True)
        path = HeldPath(plan, self._planners.usual)
        return self.along(path, State.BACKING_OUT, _BACKING_OUT, is_trail=True)

    def along(
        self, path: HeldPath, status: Status | State, message: str, is_trail: bool = False
    ) -> Steps[bool]:
        """Until the robot is at the end, or as near as it gets. False if the path became void."""
        watchdog = ProgressWatchdog(self.moment.now_s)
        while True:
            robot, now_s = self.moment.robot, self.moment.now_s
            path.review(robot)
            poses, is_void = path.poses, path.is_void
            if is_trail:
                is_void = path.is_left or len(self._clear(np.vstack([robot, poses]))) <= len(poses)
            watchdog.follow(robot, poses, 0.0, now_s)
            is_facing = abs(wrap_angle(robot.yaw - poses[-1, 2])) < _FACING_RAD
            if (
                is_void
                or (is_facing and step_lengths(poses).sum() < _THERE_M)
                or (
                    watchdog.stalled_for_s(now_s) > HELD_UP_S
                    and not self.moment.controller.is_moving
                )
            ):
                return not is_void
            yield Decision(status, message, poses, path.id, ends_at_goal=False)

    def trail(self) -> Floats:
        """As much of it as the robot may back along."""
        moment = self.moment
        return self._clear(self._world.trail.retraced(moment.robot, moment.sight.may_reverse_m()))

    def line_ahead(self) -> Floats:
        """Far enough to leave something that stands alongside."""
        robot, length_m = self.moment.robot, 3 * self._world.costmap.settings.enclosing_radius_m
        return self._clear(_line(robot, length_m))

    def step_back(self, path: Floats) -> Floats:
        """A base that turns about a point ahead of its origin swings its back out, and cannot turn
        away from a wall beside it. It can turn the other way and reverse, as a driver would."""
        robot, is_round = self.moment.robot, self._world.costmap.settings.outline is None
        turn = -is_round * math.copysign(_STEP_BACK_RAD, wrap_angle(path[0, 2] - robot.yaw))
        line = _line(robot._replace(yaw=robot.yaw + turn), -_STEP_BACK_M)
        return self._clear(np.vstack([robot, line]))

    def _clear(self, poses: Floats) -> Floats:
        """Up to where a sensor shows something on the trail, or the map or a zone forbids it."""
        costmap = self._world.costmap
        is_shut = np.isin(costs_at(costmap.master, poses[1:]), (LETHAL, OFF_MAP))
        poses = poses[: 1 + np.append(is_shut, True).argmax()]
        return clear_of(costmap.obstacles.marks["point"], poses, costmap.settings)


def _line(start: Pose, length_m: float) -> Floats:
    along_m = np.linspace(0, length_m, 1 + math.ceil(abs(length_m) / _SPACING_M))
    return start + np.outer(along_m, (math.cos(start.yaw), math.sin(start.yaw), 0))
