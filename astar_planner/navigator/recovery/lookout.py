"""Going to look at old marks that block the way, in case what made them has left."""

from __future__ import annotations

import math

import numpy as np

from astar_planner.costmap.costmap import MARKED
from astar_planner.costmap.obstacle_layer import ObstacleLayer
from astar_planner.geometry.pose import Pose, wrap_angle
from astar_planner.navigator.decision import Decision, State
from astar_planner.navigator.jobs.job import Goal
from astar_planner.navigator.recovery.blockage import plan_without
from astar_planner.navigator.route.frontier import clear_part
from astar_planner.navigator.route.held_path import HeldPath
from astar_planner.planner import Planner
from astar_planner.search import reasons
from astar_planner.status import Status

_DOUBT_AFTER_S = 3.0  # with no scan to confirm a mark
# The far side of a load that stands on the goal is never in view, and is not worth a second lap.
_ROUND_THE_GOAL_M = 2.0
_VIEW_FROM_M = 1.0  # and nearer at each look, since a far view may not clear a mark made close by
_FACING_RAD, _THERE_M = 0.3, 0.3
_MAX_LOOKS = 4  # or a robot would shuttle between two closed doors for ever


class Lookout:
    """The marks stay in the costmap throughout: only a scan that sees them gone clears them."""

    def __init__(self, since_s: float) -> None:
        self._since_s, self._looks = since_s, 0
        self._path: HeldPath | None = None
        self._marks_at = (0.0, 0.0)

    def consider(
        self, planner: Planner, obstacles: ObstacleLayer, robot: Pose, goal: Goal, now_s: float
    ) -> None:
        """Set off for a place from which to see, if only doubtful marks block the goal."""
        marks = obstacles.marks
        is_round_goal = np.hypot(*(marks["point"] - goal[:2]).T) < _ROUND_THE_GOAL_M
        is_doubtful = marks["seen_s"] < now_s - _DOUBT_AFTER_S
        if (is_round_goal & ~is_doubtful).any():
            is_doubtful &= ~is_round_goal | (marks["seen_s"] < self._since_s)
        cells = np.setdiff1d(marks["cell"][is_doubtful], marks["cell"][~is_doubtful])
        if self._looks == _MAX_LOOKS or len(cells) == 0:
            return
        hope = plan_without(planner, robot, goal, MARKED, obstacles.cells_of(cells))
        if not hope.found:
            return
        blocked_at, viewpoint = (
            [robot, *clear_part(hope.poses, planner, short_by_m)][-1]
            for short_by_m in (0, _VIEW_FROM_M / (1 + 2 * self._looks))
        )
        points = marks["point"][is_doubtful]
        x, y = self._marks_at = points[np.hypot(*(points - blocked_at[:2]).T).argmin()].tolist()
        facing = math.atan2(y - viewpoint[1], x - viewpoint[0])
        plan = planner.query(robot, (*viewpoint[:2], facing))
        self._looks += 1
        self._path = HeldPath(plan, planner) if plan.found else None

    def decision(self, planner: Planner, robot: Pose) -> Decision | None:
        """The way to the viewpoint. None once the robot is there, or can no longer get there."""
        path, self._path = self._path, None
        if path is None or path.planner is not planner:
            return None
        path.review(robot)
        end = path.plan.poses[-1]
        is_there = robot.distance_to(end) < _THERE_M
        if is_there and abs(wrap_angle(robot.yaw - end[2])) < _FACING_RAD:
            return None
        if path.is_void:
            plan = planner.query(robot, end.tolist())
            if plan.status is not Status.OK:
                return None
            path = HeldPath(plan, planner)
        self._path = path
        message = (
            f"An obstacle that was seen earlier at {reasons.place(self._marks_at)} blocks the way. "
            "Going to see whether it is still there."
        )
        return Decision(State.LOOKING, message, path.poses, path.id, ends_at_goal=False)

    def abandon(self) -> None:
        self._path = None
