"""What the lidars see right now, relative to the robot, so that pose error cannot hide it."""

from __future__ import annotations

import math

import numpy as np

from astar_planner.arrays import Floats
from astar_planner.costmap.scan import Scan
from astar_planner.pose import Pose

_MARGIN_M = 0.025
_RANGE_M = 2.0


class Guard:
    """The latest returns of each sensor, carried along by the robot's own commanded motion."""

    def __init__(self, radius_m: float) -> None:
        self.radius_m = radius_m
        self._returns: dict[str, Floats] = {}
        self._points = np.empty((0, 2))

    def see(self, sensor: str, scan: Scan) -> None:
        points = scan.returns(self.radius_m)[1]
        if len(points):  # a blind scan does not mean that the way is clear
            self._returns[sensor] = points[np.hypot(*points.T) < self.radius_m + _RANGE_M]
            self._points = np.concatenate(list(self._returns.values()))

    def move(self, motion: Pose) -> None:
        back = motion.inverse()
        self._returns = {name: back.apply_to_points(seen) for name, seen in self._returns.items()}
        self._points = back.apply_to_points(self._points)

    @property
    def clearance_m(self) -> float:
        """From the body to the nearest return."""
        return float(np.hypot(*self._points.T).min(initial=math.inf)) - self.radius_m

    def room_m(self, bearings: Floats) -> Floats:
        """How far the robot could drive straight along each bearing."""
        x, y = self._points[:, :1], self._points[:, 1:]
        cos, sin = np.cos(bearings), np.sin(bearings)
        ahead, aside = x * cos + y * sin, y * cos - x * sin
        overlap = (self.radius_m + _MARGIN_M) ** 2 - aside**2
        until_contact = np.maximum(ahead - np.sqrt(np.maximum(overlap, 0)), 0)
        in_the_way = (overlap > 0) & (ahead > 0)
        return np.where(in_the_way, until_contact, math.inf).min(axis=0, initial=math.inf)
