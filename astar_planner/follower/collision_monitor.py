"""What the lidars see right now, relative to the robot, so that pose error cannot hide it."""

from __future__ import annotations

import math

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.follower.velocity import Velocity
from astar_planner.geometry.pose import Pose
from astar_planner.perception.scan import Scan
from astar_planner.settings import RobotSettings

_MARGIN_M = 0.025
_RANGE_M = 2.0
# An empty scan may be a blind one, but a run of them is an open field.
_EMPTY_SCANS_DOUBTED = 5
# Less than the padding of a swept body's path, or the guard would stop the robot on it.
_SWEEP_MARGIN_M = 0.012
_SWEEP_STEP_M = 0.01


class CollisionMonitor:
    """The latest returns of each sensor, carried along by the robot's own commanded motion."""

    def __init__(self, robot: RobotSettings) -> None:
        self.robot = robot
        self._returns: dict[str, Floats] = {}
        self._empty_scans: dict[str, int] = {}
        self._points = np.empty((0, 2))

    def see(self, sensor: str, scan: Scan) -> None:
        points = scan.returns(self.robot.body_radius_m, self.robot.outline)[1]
        self._empty_scans[sensor] = 0 if len(points) else self._empty_scans.get(sensor, 0) + 1
        if not 0 < self._empty_scans[sensor] <= _EMPTY_SCANS_DOUBTED:
            reach_m = self.robot.enclosing_radius_m + _RANGE_M
            self._returns[sensor] = points[np.hypot(*points.T) < reach_m]
            self._points = np.concatenate(list(self._returns.values()))

    def move(self, motion: Pose) -> None:
        back = motion.inverse()
        self._returns = {name: back.apply_to_points(seen) for name, seen in self._returns.items()}
        self._points = back.apply_to_points(self._points)

    @property
    def clearance_m(self) -> float:
        """From the body to the nearest return."""
        return float(self.robot.distances_m(self._points).min(initial=math.inf))

    def room_m(self, bearings: Floats) -> Floats:
        """How far the disc that encloses the robot could drive straight along each bearing."""
        x, y = self._points[:, :1], self._points[:, 1:]
        cos, sin = np.cos(bearings), np.sin(bearings)
        ahead, aside = x * cos + y * sin, y * cos - x * sin
        overlap = (self.robot.enclosing_radius_m + _MARGIN_M) ** 2 - aside**2
        until_contact = np.maximum(ahead - np.sqrt(np.maximum(overlap, 0)), 0)
        in_the_way = (overlap > 0) & (ahead > 0)
        return np.where(in_the_way, until_contact, math.inf).min(axis=0, initial=math.inf)

    def room_along_m(self, way: Velocity, up_to_m: float) -> float:
        """How far the body itself could go along a curve; infinite if more than `up_to_m`.

        `way` moves no part of the body faster than 1 m/s. A return that is within the margin
        already only forbids going nearer.
        """
        up_to_m = min(up_to_m, _RANGE_M)
        gaps_m = self.robot.distances_m(self._points)
        in_reach = gaps_m < up_to_m + _SWEEP_STEP_M + _SWEEP_MARGIN_M
        points, gaps_m = self._points[in_reach], gaps_m[in_reach]
        least_m, travelled_m = np.minimum(gaps_m, _SWEEP_MARGIN_M), 0.0
        while len(points) and travelled_m <= up_to_m:
            step_m = min(max(float((gaps_m - least_m).min()), _SWEEP_STEP_M), 10 * _SWEEP_STEP_M)
            points = way.over(step_m).inverse().apply_to_points(points)
            gaps_m = self.robot.distances_m(points)
            if (gaps_m < least_m - 1e-6).any():
                return travelled_m
            travelled_m += step_m
        return math.inf
