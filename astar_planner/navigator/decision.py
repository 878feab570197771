"""What the Navigator tells the robot and its user."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.geometry.pose import step_lengths
from astar_planner.status import Status


class State(Enum):
    """The node's statuses, beyond a plan's own."""

    IDLE = auto()
    PLANNING = auto()
    PAUSED = auto()
    APPROACHING = auto()
    LOOKING = auto()
    BACKING_OUT = auto()
    YIELDING = auto()
    NO_PROGRESS = auto()
    ARRIVED = auto()
    MISSED_WAYPOINTS = auto()
    GAVE_UP = auto()
    MAP_CHANGED = auto()
    NO_CLOCK = auto()
    NO_MAP = auto()
    NO_POSE = auto()
    NO_SCAN = auto()
    STALE_POSE = auto()
    STALE_SCAN = auto()
    BLIND = auto()
    LOST = auto()
    CLOCK_FAULT = auto()
    TIME_RESET = auto()
    BAD_MAP = auto()
    BAD_POSE = auto()
    BAD_SCAN = auto()
    BAD_GOAL = auto()
    UNKNOWN_FRAME = auto()
    CONTROLLER_FAILED = auto()
    INTERNAL_ERROR = auto()
    SHUT_DOWN = auto()


@dataclass(frozen=True, eq=False)
class Decision:
    """A path to drive from where the robot is, or a stop. The message gives cause and cure."""

    status: Status | State
    message: str
    poses: Floats = field(default_factory=lambda: np.empty((0, 3)))
    # Differs from the last decision's when this is another path, not just less of the same.
    path_id: int = 0
    # False for a path that is only a step on the way, such as one to the end of the known floor.
    ends_at_goal: bool = True
    # Whether the map or a keepout zone causes this stop, so that waiting is unlikely to cure it.
    is_permanent: bool = False

    @property
    def is_stop(self) -> bool:
        return len(self.poses) == 0

    def bearing(self, along_m: float = 0.0) -> float:
        """Of a place on the path, from its first pose: 0 ahead, and pi in reverse."""
        if len(self.poses) < 3:
            return 0.0
        at = int(step_lengths(self.poses[:100]).cumsum().searchsorted(along_m)) if along_m else 0
        dx, dy, _ = self.poses[min(at + 1, len(self.poses) - 1)] - self.poses[0]
        return math.atan2(dy, dx) - self.poses[0, 2] if dx or dy else 0.0

    @property
    def reverses_m(self) -> float:
        """How far the path runs backwards before it first goes forwards."""
        if math.cos(self.bearing()) >= 0:
            return 0.0
        dx, dy, _ = (self.poses[1:] - self.poses[:-1]).T
        back_m = -dx * np.cos(self.poses[:-1, 2]) - dy * np.sin(self.poses[:-1, 2])
        return float(back_m[: np.append(back_m < 0, True).argmax()].sum())


class ControllerReport(NamedTuple):
    """How the controller fares. Unless its status is OK, that is shown in place of the path's."""

    status: Status | State = Status.OK
    message: str = ""
    ends_goal: bool = False
    # Whether it has sent commands that may yet move the robot. The pose shows those only later.
    is_moving: bool = False
    speed_limit_m_s: float = math.inf
    is_blocked: bool = False  # it cannot go on along this path, though nothing is at fault

    @classmethod
    def of_follower(
        cls, status: str, message: str, is_moving: bool, speed_limit_m_s: float
    ) -> ControllerReport:
        """From the name of our own follower's status."""
        report = cls(Status.OK, "", False, is_moving, speed_limit_m_s, status == "BLOCKED")
        if status in ("IDLE", "FOLLOWING"):
            return report
        state = State.YIELDING if status == "YIELDING" else State.NO_PROGRESS
        return report._replace(status=state, message=message)
