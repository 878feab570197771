"""What the follower is doing, or why it is not driving."""

from __future__ import annotations

import math
from enum import Enum, auto

from astar_planner.common.event_log import EventLog
from astar_planner.follower.velocity import Velocity
from astar_planner.geometry.pose import Pose


class FollowerStatus(Enum):
    IDLE = auto()  # there is no path
    FOLLOWING = auto()
    YIELDING = auto()  # waiting for something that moves, or making way for it
    BLOCKED = auto()  # held up by something that stands still
    NO_PROGRESS = auto()  # commands bring no motion
    NO_SCAN = auto()  # a lidar that it has heard from has fallen silent


_FOLLOWING = FollowerStatus.FOLLOWING, "Following the path."
_CRAWL_M_S, _CRAWL_RAD_S = 0.01, 0.02
_RECENT = 0.07  # the share of each command in the mean of the last second or so
_SAME_STOP_M, _SAME_STOP_S = 0.3, 30.0
# A shorter pause, or a shorter break in yielding, is not news.
_BLOCKED_AFTER_S, _SETTLES_S = 0.6, 1.0


class StatusKeeper:
    """Names what the follower does, and records each change that a user may ask about later."""

    def __init__(self, events: EventLog) -> None:
        self._events = events
        self.rest()

    def rest(self) -> None:
        self.status, self.message = _FOLLOWING
        self._moved_s, self._yielded_s = math.inf, -math.inf
        self._lately = Velocity()

    def stalled(self, robot: Pose, now_s: float) -> None:
        message = (
            "Commands do not move the robot, so it only tries gently now and then. Check the "
            "emergency stop, the motors and the odometry."
        )
        self._become(FollowerStatus.NO_PROGRESS, message, robot, now_s)

    def blind(self, sensor: str, robot: Pose, now_s: float) -> None:
        message = f"Halted: '{sensor}' is silent. Check that lidar."
        self._become(FollowerStatus.NO_SCAN, message, robot, now_s)

    def driving(
        self, velocity: Velocity, is_yielding: bool, timeout_s: float, robot: Pose, now_s: float
    ) -> None:
        lately = self._lately = Velocity(
            *(old + _RECENT * (new - old) for old, new in zip(self._lately, velocity, strict=True))
        )
        moves = all(  # noise lets a blocked robot twitch, which is not driving
            each.speed_m_s > _CRAWL_M_S or abs(each.turn_rad_s) > _CRAWL_RAD_S
            for each in (velocity, lately)
        )
        self._moved_s = now_s if moves else min(self._moved_s, now_s)
        self._yielded_s = now_s if is_yielding else self._yielded_s
        status, message = _FOLLOWING
        if now_s - self._yielded_s < _SETTLES_S:
            status, message = FollowerStatus.YIELDING, "Giving way to someone or something."
        elif now_s - self._moved_s > timeout_s:
            status = FollowerStatus.NO_PROGRESS
            message = "The robot is not moving: its body would touch something. Clear the way."
        elif now_s - self._moved_s > _BLOCKED_AFTER_S:
            status, message = FollowerStatus.BLOCKED, "Something stands in the way of the body."
        self._become(status, message, robot, now_s)

    def _become(self, status: FollowerStatus, message: str, robot: Pose, now_s: float) -> None:
        if message != self.message and status is not FollowerStatus.FOLLOWING:
            is_told = any(  # as when it inches forward and stands again
                event.cause == message
                and abs(now_s - event.time_s) < _SAME_STOP_S
                and robot.distance_to(event.place or robot) < _SAME_STOP_M
                for event in self._events.recent[-1:]
            )
            if not is_told:
                self._events.record(now_s, robot, status.name, message)
        self.status, self.message = status, message
