"""What the planner knows of the floor round the robot, for a controller to look ahead in."""

import math
import zlib
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.perception.sensor.timing import Timing


class Surroundings(NamedTuple):
    """Everything is in the path's frame, as it was at `stamp_s`."""

    stamp_s: float = 0.0
    # N x 2 points on the faces of what the body must not cross: walls, marks and forbidden floor.
    obstacles: Floats = np.empty((0, 2))
    # M x 6, a row for each thing that moves: x, y, its velocity in x and y, its radius, and the
    # standard deviation of that velocity.
    movers: Floats = np.empty((0, 6))
    # How far ahead the planner learns of obstacles that only its own sensors see.
    sight_m: float = math.inf
    # K x 3 points in slow zones, the zones' edges among them: x, y, and the limit there in m/s.
    slow_zones: Floats = np.empty((0, 3))
    # How far from its true place an obstacle may be shown, for the error of the pose.
    pose_error_m: float = 0.15
    timings: Mapping[int, Timing] = {}  # by `sensor_key`


def sensor_key(name: str) -> int:
    """A number for a sensor's name, which fits in a point cloud."""
    return zlib.crc32(name.encode(errors="replace")) // 8
