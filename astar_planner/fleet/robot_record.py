"""All that the coordinator knows about one robot."""

from __future__ import annotations

import math
from collections.abc import Hashable

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.fleet.orders import Order, RobotState
from astar_planner.fleet.robot import Robot
from astar_planner.fleet.schedule import FleetPlan
from astar_planner.fleet.schedule_progress import ScheduleProgress
from astar_planner.fleet.settings import CoordinatorSettings
from astar_planner.geometry.pose import Pose, wrap_angle
from astar_planner.navigator.jobs.progress_watchdog import ProgressWatchdog
from astar_planner.search.reasons import place
from astar_planner.status import Status

_TURNED_RAD, _STOPPED_S = 0.5, 1.0
_SHORTEST_PAUSE_S = 0.5  # or noise in a track would start and stop the robot at every scan
_STAND: Floats = np.empty((0, 3))


class RobotRecord:
    """Unless it is halting, the robot is within `tolerance_m` of the line that it holds."""

    def __init__(self, name: Hashable, settings: CoordinatorSettings) -> None:
        self.name, self.settings = name, settings
        self.tolerance_m = settings.clearance_m / 2
        self.reach_m = settings.robot_radius_m + self.tolerance_m  # of its body, from that line
        self.pose, self.progress = Pose(0.0, 0.0), ScheduleProgress((0.0, 0.0))
        self.heard_s = -math.inf
        self.goal: tuple[float, ...] | None = None
        self.goal_number = 0  # the later a goal came, the higher
        self.is_routed = False  # whether its schedule leads to its goal
        self.failure: FleetPlan | None = None
        self.halt_reason = ""
        self.waits_for: list[RobotRecord] = []
        self.remark = ""  # what the user should know, though it does not stop the robot
        self._pause, self._paused_s = (RobotState.YIELDING, ""), -math.inf
        self._turn = _STAND
        self._watchdog: ProgressWatchdog | None = None  # while it pursues a goal
        self._excused_s = -math.inf
        self._ending: tuple[RobotState, str] | None = None
        self._still_at = self.pose
        self._still_since_s = self._advanced_s = self._halted_s = 0.0
        self._sent: object = []
        self._revision = 0

    def hear(self, pose: Pose, time_s: float) -> bool:
        """Returns whether the robot is where it may be."""
        was_silent = self.is_silent(time_s)
        if self.heard_s == -math.inf:
            self.progress = ScheduleProgress(pose)
        self.pose, self.heard_s = pose, time_s
        moved = self._still_at.distance_to(pose) > self.tolerance_m / 2
        turned = abs(wrap_angle(pose.yaw - self._still_at.yaw)) > _TURNED_RAD
        if moved or turned or was_silent:
            self._still_at, self._still_since_s = pose, time_s
        cleared = self.progress.cleared
        # One that has stopped short of a point will come no nearer to it.
        has_stopped = time_s - self._still_since_s > _STOPPED_S
        reached_m = self.tolerance_m if has_stopped else self.tolerance_m / 2
        is_on_path = self.progress.track(pose[:2], self.tolerance_m, reached_m)
        if moved or self.progress.cleared > cleared:
            self._advanced_s = time_s
        return is_on_path

    def set_goal(self, goal: tuple[float, ...] | None, number: int) -> None:
        self.goal, self.goal_number = goal, number
        self.is_routed, self.failure, self._watchdog, self._ending = False, None, None, None

    def end_goal(self, state: RobotState, message: str) -> None:
        """Explain why the goal has been taken away."""
        self._ending = state, message

    def watch_progress(self, now_s: float) -> None:
        if self.goal is None or self.has_arrived:
            self._watchdog = None
            return
        self._watchdog = self._watchdog or ProgressWatchdog(now_s)
        if self.is_routed:
            self._watchdog.update(self.pose, self.progress.left_m(self.pose[:2]), now_s)
        for other in self.waits_for:
            if other._watchdog:  # a queue that moves is no reason to give up
                self._excused_s = max(self._excused_s, now_s - other.without_progress_s(now_s))

    def without_progress_s(self, now_s: float) -> float:
        if self._watchdog is None:
            return 0.0
        return min(self._watchdog.stalled_for_s(now_s), now_s - self._excused_s)

    def pause(self, state: RobotState, message: str, now_s: float, turn: Floats = _STAND) -> None:
        """Stop it for a moment, or turn it on the spot. Unlike a halt, this keeps its schedule."""
        self._pause, self._paused_s, self._turn = (state, message), now_s, turn

    def is_paused(self, now_s: float) -> bool:
        return now_s - self._paused_s < _SHORTEST_PAUSE_S

    def release_step(self, now_s: float) -> None:
        if not self.progress.is_under_way:
            self._advanced_s = now_s
        self.progress.released += 1

    def halt(self, reason: str, now_s: float) -> None:
        if not self.halt_reason:
            self.halt_reason, self._still_since_s, self._halted_s = reason, now_s, now_s

    def start_afresh(self) -> None:
        """Give up all that it holds. Only for a robot that has settled."""
        if self.has_arrived:
            self.goal = None  # somebody has moved it, and does not expect it to drive back
        self.progress, self.halt_reason, self.is_routed = ScheduleProgress(self.pose), "", False

    def is_silent(self, now_s: float) -> bool:
        return now_s - self.heard_s > self.settings.pose_timeout_s

    def has_settled(self, now_s: float) -> bool:
        still_s = self.heard_s - self._still_since_s
        return still_s >= self.settings.settle_s and not self.is_silent(now_s)

    def is_stalled(self, now_s: float) -> bool:
        """Whether the others should stop counting on it to move."""
        patience_s = self.settings.patience_s
        if self.is_silent(now_s):
            return now_s - self.heard_s > patience_s
        if self.halt_reason:
            return now_s - self._halted_s > self.settings.settle_s + patience_s
        return self.progress.is_under_way and now_s - self._advanced_s > patience_s

    @property
    def has_release(self) -> bool:
        """Whether it holds steps that it is still meant to drive."""
        return self.progress.is_under_way and not self.halt_reason

    @property
    def has_arrived(self) -> bool:
        return self.is_routed and not (self.progress.has_more or self.progress.is_under_way)

    def as_robot(self, moves: bool, is_stalled: bool) -> Robot:
        """For a plan from the end of its release. What it holds needs no place in that plan unless
        it may never be cleared."""
        held, own = self.progress.held, self.settings
        robot = Robot(self.name, held[-1], None, own.robot_radius_m, own.speed_m_s)
        if moves:
            return robot._replace(goal=self.goal)
        return robot._replace(holds=held[-2::-1]) if is_stalled or self.halt_reason else robot

    def order(self, now_s: float, not_ready: str) -> Order:
        """`not_ready` says why the whole fleet must stand, if it must."""
        progress = self.progress
        is_stopped = self.halt_reason or self.is_paused(now_s)
        gist: object  # the robot needs a new copy of its path only when this changes
        if not is_stopped and (self.is_routed or progress.is_under_way):
            poses, times_s = progress.path(now_s, self._last_yaw())
            gist = progress, progress.points[progress.released], self.goal_number, progress.has_more
        else:
            poses = self._turn if self.is_paused(now_s) and not self.halt_reason else _STAND
            times_s, gist = np.full(len(poses), now_s), poses.tolist()
        if gist != self._sent:
            self._sent, self._revision = gist, self._revision + 1
        state, message = self._state(now_s, not_ready)
        return Order(state, f"{message} {self.remark}".strip(), poses, times_s, self._revision)

    def _last_yaw(self) -> float:
        if self.goal and len(self.goal) == 3 and self.is_routed:
            return self.goal[2]
        steps = len(self.progress.begins_s)
        return self.progress.heading(steps - 1) if steps else self.pose.yaw

    def _state(self, now_s: float, not_ready: str) -> tuple[RobotState | Status, str]:
        if self._ending:
            return self._ending
        if not_ready:
            return RobotState.NOT_READY, not_ready
        if self.is_silent(now_s):
            return RobotState.SILENT, (
                "No recent pose, so it keeps all that it was released. Check its localisation, its "
                "network and its clock."
            )
        if self.halt_reason:
            return RobotState.HALTING, self.halt_reason
        if self.is_paused(now_s):
            return self._pause
        if self.is_stalled(now_s) and now_s - self._paused_s > self.settings.patience_s:
            return RobotState.STALLED, (
                "It has a path but does not move. Clear its way, or send it another goal."
            )
        if self.goal is None:
            return RobotState.IDLE, "Send a goal."
        if self.has_arrived:
            return RobotState.ARRIVED, f"Arrived at {place(self.progress.points[-1])}."
        if self.failure:
            return self.failure.status, self.failure.message
        if self.progress.is_under_way:
            return RobotState.DRIVING, f"Driving to {place(self.goal)}."
        names = ", ".join(repr(other.name) for other in self.waits_for)
        return RobotState.WAITING, f"Waiting for {names or 'a schedule'}."
