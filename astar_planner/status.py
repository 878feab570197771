"""Every way that a plan can end."""

from enum import Enum, auto


class Status(Enum):
    """The outcome of a plan. Only `OK` and `NEAR_GOAL` come with a path."""

    OK = auto()
    NEAR_GOAL = auto()
    NO_PATH = auto()
    START_BLOCKED = auto()
    GOAL_BLOCKED = auto()
    OFF_MAP = auto()
    TIMED_OUT = auto()
    CANCELLED = auto()
