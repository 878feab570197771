"""Judging the pursuit of one goal: how far it has got, and whether it has arrived or never will."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable

from astar_planner.costmap.layered import LayeredCostmap
from astar_planner.geometry.pose import Pose, step_lengths, wrap_angle
from astar_planner.navigator.decision import ControllerReport, Decision, State
from astar_planner.navigator.inputs.pose_history import PoseHistory
from astar_planner.navigator.jobs.job import Goal, Progress
from astar_planner.navigator.jobs.mission import Mission
from astar_planner.navigator.jobs.progress_watchdog import ProgressWatchdog
from astar_planner.navigator.route.planners import Planners
from astar_planner.plan import Plan
from astar_planner.search import reasons
from astar_planner.status import Status

_NO_PROGRESS_AFTER_S = 10.0
_LASTING_AFTER_S = 2.0  # a map that blocks the way may only be one that is being replaced
_STANDING_M_S, _STANDING_RAD_S = 0.03, 0.06
_TURN_M_PER_RAD = 0.3  # turning to face the way is progress too


class GoalSupervisor:
    """Watches one mission. `ending` is set once that has arrived, or never will."""

    def __init__(
        self,
        goals: list[Goal],
        costmap: LayeredCostmap,
        planners: Planners,
        on_plan: Callable[[Plan], None],
        now_s: float,
        waits_for_map: bool,
    ) -> None:
        self.mission = Mission(goals, costmap, planners, on_plan, now_s)
        self.controller = ControllerReport()
        self.ending: Decision | None = None
        self._costmap, self._waits_for_map = costmap, waits_for_map
        self._watchdog = ProgressWatchdog(now_s)
        self._last = Decision(State.PLANNING, "No search has finished.")
        self._lasting_since_s = math.inf

    def judge(self, decision: Decision, robot: Pose | None, now_s: float) -> Decision:
        """Returns the decision as the user should hear it."""
        patience_s = self._costmap.settings.give_up_after_s
        # Before counting a path that has just appeared: time may have passed with no step.
        if self._watchdog.stalled_for_s(now_s) >= patience_s:
            cause = decision if decision.is_stop else self._last
            how = "being stopped for" if cause.is_stop else "getting no nearer to the goal for"
            self.ending = Decision(
                State.GAVE_UP,
                f"Gave up after {how} {patience_s:g} s. Send the goal again to retry. "
                f"It was {cause.status.name}: {cause.message}",
            )
        self._lasting_since_s = (
            min(self._lasting_since_s, now_s) if decision.is_lasting else math.inf
        )
        if now_s - self._lasting_since_s >= _LASTING_AFTER_S and not self._waits_for_map:
            self.ending = Decision(decision.status, decision.message)
        if robot and not decision.is_stop:
            turn = abs(wrap_angle(decision.poses[:2][-1, 2] - robot.yaw))
            self._watchdog.update(robot, self._left_m(decision) + _TURN_M_PER_RAD * turn, now_s)
            decision = self._with_trouble(decision, now_s)
        self._last = decision
        return decision

    def judge_arrival(self, decision: Decision, history: PoseHistory) -> None:
        robot, goals, settings = history.latest, self.mission.goals, self._costmap.settings
        if robot is None or decision.is_stop or not decision.ends_at_goal or len(goals) > 1:
            return
        end, near_m, near_rad = (
            decision.poses[-1],
            settings.arrival_tolerance_m,
            settings.arrival_tolerance_rad,
        )
        if (
            robot.distance_to(end) <= near_m
            and (len(goals[0]) == 2 or abs(wrap_angle(robot.yaw - end[2])) <= near_rad)
            # Not if the end is near only as the crow flies, through a wall or before a manoeuvre.
            and self._left_m(decision) <= 2 * max(near_m, self._costmap.map.resolution_m)
            and not self.controller.is_moving
            and history.is_slower_than(min(_STANDING_M_S, near_m), min(_STANDING_RAD_S, near_rad))
        ):
            self.ending = arrival(robot, goals[0])

    def measured(self, progress: Progress, decision: Decision) -> Progress:
        """`progress`, with what is left of the way."""
        goals, job = self.mission.goals, progress.job
        waypoint = progress.waypoint if job.stops_at_each else len(job.poses) - len(goals)
        left_m = time_s = None
        if not decision.is_stop:
            left_m = self._left_m(decision)
            time_s = left_m / self._costmap.settings.max_speed_m_s
            time_s += self._costmap.time_lost_s(decision.poses)
            time_s = max(time_s, left_m / self.controller.speed_limit_m_s)
        return dataclasses.replace(
            progress, goal=goals[-1], waypoint=waypoint, distance_left_m=left_m, time_left_s=time_s
        )

    def _left_m(self, decision: Decision) -> float:
        left_m = float(step_lengths(decision.poses).sum())
        if not decision.ends_at_goal:
            left_m += math.dist(decision.poses[-1, :2], self.mission.goals[-1][:2])
        return left_m

    def _with_trouble(self, decision: Decision, now_s: float) -> Decision:
        status, message = self.controller.status, self.controller.message
        stalled_s = self._watchdog.stalled_for_s(now_s)
        if decision.status is State.YIELDING and status is not State.NO_PROGRESS:
            return decision
        if status is Status.OK and stalled_s >= _NO_PROGRESS_AFTER_S:
            status, message = (
                State.NO_PROGRESS,
                f"There is a path, but the robot has got no nearer to the goal for {stalled_s:.0f} "
                "s. Check that a controller runs and the motors are on, and look for something "
                "that the sensors see only at times, such as glass.",
            )
        if status is Status.OK:
            return decision
        return dataclasses.replace(decision, status=status, message=message)


def arrival(robot: Pose, goal: Goal) -> Decision:
    offset_m = robot.distance_to(goal)
    return Decision(State.ARRIVED, f"Arrived, {offset_m:.2f} m from {reasons.place(goal)}.")
