"""The pursuit of one goal: how far it has got, and whether it has arrived or never will."""

from __future__ import annotations

import dataclasses
import math

from astar_planner.geometry.pose import Pose, step_lengths, wrap_angle
from astar_planner.navigator.decision import ControllerReport, Decision, State
from astar_planner.navigator.inputs.world_model import WorldModel
from astar_planner.navigator.jobs.job import Progress
from astar_planner.navigator.jobs.manoeuvre import Manoeuvre
from astar_planner.navigator.jobs.progress_watchdog import ProgressWatchdog, turn_on_the_spot_rad
from astar_planner.navigator.moment import Moment
from astar_planner.navigator.recovery.recovery import Recovery
from astar_planner.search import reasons
from astar_planner.status import Status

_NO_PROGRESS_AFTER_S = 10.0
_PERMANENT_AFTER_S = 2.0  # a map that blocks the way may only be one that is being replaced
# A manoeuvre may lie wholly within the arrival tolerance, so standing there ends it only once the
# controller has had time to set off.
_SETTLED_AFTER_S = 1.0
_STANDING_M_S, _STANDING_RAD_S = 0.03, 0.06
_SETS_OFF_S = 2.0  # for a base that has just begun to answer again


class Mission:
    """Watches what `way` decides. `ending` is set once the robot has arrived, or never will."""

    def __init__(
        self, way: Recovery | Manoeuvre, world: WorldModel, waits_for_map: bool, now_s: float
    ) -> None:
        self.way, self._world, self._waits_for_map = way, world, waits_for_map
        self.ending: Decision | None = None
        self._watchdog = ProgressWatchdog(now_s)
        self._last = Decision(State.PLANNING, "No search has finished.")
        self._permanent_since_s = self._stands_since_s = math.inf
        self._held_up_s = -math.inf

    def decide(self, moment: Moment) -> Decision:
        return self.way.decide(moment, self._watchdog.stalled_for_s(moment.now_s))

    def judge(self, decision: Decision, controller: ControllerReport, now_s: float) -> Decision:
        """Returns the decision as the user should hear it."""
        patience_s, robot = self._world.costmap.settings.give_up_after_s, self._world.robot
        if State.PAUSED in (decision.status, self._last.status):
            self._watchdog.excuse(now_s)
        if controller.status is State.NO_PROGRESS:
            self._held_up_s = now_s
        grace_s = _SETS_OFF_S * (0 < now_s - self._held_up_s < _SETS_OFF_S)
        # Before counting a path that has just appeared: time may have passed with no step.
        if self._watchdog.stalled_for_s(now_s) >= patience_s + grace_s:
            cause = decision if decision.is_stop else self._last
            how = "being stopped for" if cause.is_stop else "getting no nearer to the goal for"
            self.ending = Decision(
                State.GAVE_UP,
                f"Gave up after {how} {patience_s:g} s. Send the goal again to retry. "
                f"It was {cause.status.name}: {cause.message}",
            )
        since_s = min(self._permanent_since_s, now_s) if decision.is_permanent else math.inf
        self._permanent_since_s = since_s
        if now_s - since_s >= _PERMANENT_AFTER_S and not self._waits_for_map:
            self.ending = Decision(decision.status, decision.message)
        if robot and not decision.is_stop:
            self._watchdog.follow(robot, decision.poses, self._beyond_m(decision), now_s)
            decision = self._with_trouble(decision, controller, now_s)
        self._last = decision
        return decision

    def has_arrived(self, decision: Decision, controller: ControllerReport, now_s: float) -> bool:
        stands = self._stands_at_goal(decision, controller)
        self._stands_since_s = min(self._stands_since_s, now_s) if stands else math.inf
        wait_s = _SETTLED_AFTER_S if isinstance(self.way, Manoeuvre) else 0.0
        return now_s - self._stands_since_s >= wait_s

    def _stands_at_goal(self, decision: Decision, controller: ControllerReport) -> bool:
        robot, goals, costmap = self._world.robot, self.way.goals, self._world.costmap
        if robot is None or decision.is_stop or not decision.ends_at_goal or len(goals) > 1:
            return False
        end, settings = decision.poses[-1], costmap.settings
        near_m, near_rad = settings.arrival_tolerance_m, settings.arrival_tolerance_rad
        return (
            robot.distance_to(end) <= near_m
            and (len(goals[0]) == 2 or abs(wrap_angle(robot.yaw - end[2])) <= near_rad)
            # Not if the end is near only as the crow flies, through a wall or before a manoeuvre.
            and step_lengths(decision.poses).sum() <= 2 * max(near_m, costmap.map.resolution_m)
            and not controller.is_moving
            and self._world.inputs.history.is_slower_than(
                min(_STANDING_M_S, near_m), min(_STANDING_RAD_S, near_rad)
            )
        )

    def arrival(self, robot: Pose, remark: str = "") -> Decision:
        goal = self.way.goals[-1]
        words = f"Arrived, {robot.distance_to(goal):.2f} m from {reasons.place(goal)}. {remark}"
        return Decision(State.ARRIVED, words.rstrip())

    def measured(
        self, progress: Progress, decision: Decision, controller: ControllerReport
    ) -> Progress:
        """`progress`, with what is left of the way."""
        goals, job, costmap = self.way.goals, progress.job, self._world.costmap
        is_through = not (job.stops_at_each or job.manoeuvre)
        left_m = time_s = turn_rad = None
        if not decision.is_stop:
            left_m = float(step_lengths(decision.poses).sum()) + self._beyond_m(decision)
            time_s = left_m / costmap.settings.max_speed_m_s + costmap.time_lost_s(decision.poses)
            time_s = max(time_s, left_m / controller.speed_limit_m_s)
            turn_rad = turn_on_the_spot_rad(decision.poses) if job.manoeuvre else None
        return dataclasses.replace(
            progress,
            goal=goals[-1] if goals else None,
            waypoint=len(job.poses) - len(goals) if is_through else progress.waypoint,
            distance_left_m=left_m,
            time_left_s=time_s,
            turn_left_rad=turn_rad,
        )

    def _beyond_m(self, decision: Decision) -> float:
        goal = self.way.goals[-1]
        return 0.0 if decision.ends_at_goal else math.dist(decision.poses[-1, :2], goal[:2])

    def _with_trouble(
        self, decision: Decision, controller: ControllerReport, now_s: float
    ) -> Decision:
        status, message = controller.status, controller.message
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
        if decision.status is State.LOOKING:
            message = f"{decision.message} {message}"
        return dataclasses.replace(decision, status=status, message=message)
