"""What the Navigator tells the robot and its user."""

from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.status import Status


class State(Enum):
    """The node's statuses, beyond a plan's own."""

    IDLE = auto()
    PLANNING = auto()
    APPROACHING = auto()
    ARRIVED = auto()
    GAVE_UP = auto()
    NO_CLOCK = auto()
    NO_MAP = auto()
    NO_POSE = auto()
    NO_SCAN = auto()
    STALE_POSE = auto()
    STALE_SCAN = auto()
    BLIND = auto()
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
    # Whether the path before this one could no longer be driven.
    urgent: bool = False

    @property
    def is_stop(self) -> bool:
        return len(self.poses) == 0
