"""What the coordinator tells each robot."""

from enum import Enum, auto
from typing import NamedTuple

from astar_planner.common.arrays import Floats
from astar_planner.status import Status


class RobotState(Enum):
    """What a robot is doing. One whose goal has no schedule has the planner's `Status` instead."""

    IDLE = auto()
    DRIVING = auto()
    WAITING = auto()  # for other robots to clear its way
    YIELDING = auto()  # to something that a lidar sees in its way; it keeps its path
    ARRIVED = auto()
    MAP_CHANGED = auto()
    GAVE_UP = auto()
    HALTING = auto()  # it keeps its path until it is seen to stand still
    STALLED = auto()  # it has a path, but does not move
    SILENT = auto()  # its poses have stopped
    LOOKING = auto()  # turning on the spot, to find out whether its lidar works
    LOST = auto()
    BLIND = auto()  # a lidar that worked has failed; it keeps its path
    NOT_READY = auto()  # the map, or some robot's first pose, is missing


class Order(NamedTuple):
    state: RobotState | Status
    message: str
    poses: Floats  # N x 3: all that the robot may drive now. Empty means stop
    times_s: Floats  # when it is expected at each, on the caller's clock
    revision: int  # changes whenever the robot needs a new copy of the path
