"""What the follower is doing, or why it is not driving."""

from enum import Enum, auto


class FollowerStatus(Enum):
    IDLE = auto()  # there is no path
    FOLLOWING = auto()
    YIELDING = auto()  # waiting for something that moves, or making way for it
    BLOCKED = auto()  # held up by something that stands still
    NO_PROGRESS = auto()  # commands bring no motion
    NO_SCAN = auto()  # a lidar that it has heard from has fallen silent
