"""What the lidars see, kept in the odometry frame so that pose error cannot hide or shift it."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Collection

import numpy as np

from astar_planner.common.arrays import Floats, Mask
from astar_planner.follower.motion_estimator import MotionEstimator
from astar_planner.follower.points import Points
from astar_planner.perception.scan import Scan
from astar_planner.settings import RobotSettings

# An empty scan may be a blind one, but a run of them is an open field.
_EMPTY_SCANS_DOUBTED = 5
_SCANS_KEPT = 3  # something thinner than the gap between beams shows only in some scans
_SAME_SURFACE_M, _SAME_PLACE_M, _SMOOTH_M = 0.08, 0.04, 0.04
_LONGEST_LATENCY_S = 1.0  # an older stamp is on some other clock
_NO_POINTS = np.empty((0, 2))


class _Sensor:
    def __init__(self) -> None:
        self.waiting: Scan | None = None
        self.received_s: float | None = None
        self.range_m = math.inf
        self.points = _NO_POINTS
        self.seen_s = 0.0
        self._empty_scans = 0
        self._earlier: deque[Floats] = deque(maxlen=_SCANS_KEPT)
        self._thin: deque[Floats] = deque(maxlen=_SCANS_KEPT)

    def believe(self, points: Floats, is_lone: Mask) -> None:
        """A return with no neighbour may be dust. It counts once another scan has shown it too."""
        self._empty_scans = 0 if len(points) else self._empty_scans + 1
        if 0 < self._empty_scans <= _EMPTY_SCANS_DOUBTED:
            return
        lone = points[is_lone]
        if len(lone):
            earlier = Points(np.concatenate([_NO_POINTS, *self._earlier]))
            lone = lone[earlier.are_near(lone, _SAME_PLACE_M)]
        if not len(points):
            self._thin.clear()
        self._earlier.append(points)
        self._thin.append(lone)
        self.points = np.concatenate([points[~is_lone], *self._thin])


class CollisionMonitor:
    """`update` takes in the scans that `see` was given since the last command."""

    def __init__(self) -> None:
        self._sensors: dict[str, _Sensor] = {}

    @property
    def points(self) -> Floats:
        return np.concatenate([_NO_POINTS, *(sensor.points for sensor in self._sensors.values())])

    @property
    def range_m(self) -> float:
        """How far from the robot's origin the best lidar sees."""
        return max((sensor.range_m for sensor in self._sensors.values()), default=math.inf)

    def stalest(self, now_s: float) -> tuple[float, str]:
        """For how long a sensor has been silent, and its name."""
        ages = ((now_s - (each.received_s or 0), name) for name, each in self._sensors.items())
        return max(ages, default=(0.0, ""))

    def see(self, name: str, scan: Scan, received_s: float | None) -> None:
        sensor = self._sensors.get(name) or self._sensors.setdefault(name, _Sensor())
        sensor.waiting, sensor.received_s = scan, received_s

    def keep_only(self, names: Collection[str]) -> None:
        self._sensors = {name: each for name, each in self._sensors.items() if name in names}

    def update(
        self, robot: RobotSettings, estimator: MotionEstimator, reach_m: float, now_s: float
    ) -> None:
        for sensor in self._sensors.values():
            scan, sensor.waiting = sensor.waiting, None
            if scan is None:
                continue
            if sensor.received_s is None:
                sensor.received_s = now_s
            sweep_s = scan.time_increment * (len(scan.ranges) - 1)
            began_s = scan.stamp_s
            if not (began_s and 0 <= now_s - began_s <= _LONGEST_LATENCY_S):
                began_s = sensor.received_s - sweep_s
            sensor.range_m = scan.range_max - math.hypot(*scan.mount[:2])

            hit, points = scan.returns(robot.body_radius_m, robot.outline)
            is_near = np.hypot(*points.T) < reach_m
            beams, points = np.flatnonzero(hit)[is_near], points[is_near]
            placed = estimator.odometry_at(began_s).apply_to_points(points)
            if sweep_s:  # each beam was taken from its own place
                last = estimator.odometry_at(min(began_s + sweep_s, now_s)).apply_to_points(points)
                placed += (beams / (len(hit) - 1))[:, None] * (last - placed)
            sensor.believe(*_surfaces(placed))


def _surfaces(points: Floats) -> tuple[Floats, Mask]:
    """Returns in the order of their beams, with less noise, and which have no neighbour."""
    if not len(points):
        return points, np.zeros(0, bool)
    steps_m = np.concatenate([[math.inf], np.hypot(*(points[1:] - points[:-1]).T), [math.inf]])
    is_smooth = np.maximum(steps_m[1:-2], steps_m[2:-1]) < _SMOOTH_M
    means = (points[:-2] + points[1:-1] + points[2:]) / 3
    np.copyto(points[1:-1], means, where=is_smooth[:, None])
    return points, np.minimum(steps_m[:-1], steps_m[1:]) > _SAME_SURFACE_M
