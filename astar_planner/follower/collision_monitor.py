"""What the lidars see, kept in the odometry frame so that pose error cannot hide or shift it."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Collection, Mapping

import numpy as np

from astar_planner.common.arrays import Floats, Mask
from astar_planner.follower.motion_estimator import MotionEstimator
from astar_planner.geometry.pose import Pose
from astar_planner.perception.scan import Scan
from astar_planner.perception.sensor.sweep import Sweep
from astar_planner.perception.sensor.timing import Timing
from astar_planner.perception.surroundings import sensor_key
from astar_planner.settings import RobotSettings

# An empty scan may be a blind one, but a run of them is an open field.
_EMPTY_SCANS_IGNORED = 5
# Something thinner than the gap between beams shows only in some scans, and dust in just one.
_SCANS_KEPT, _THIN_HITS = 4, 2
_SAME_PLACE_M, _SMOOTH_M, _CLOSE_M = 0.015, 0.04, 0.01
_LONGEST_LATENCY_S = 1.0  # an older stamp is on some other clock
_NO_POINTS = np.empty((0, 2))


class _Sensor:
    def __init__(self) -> None:
        self.waiting: Scan | None = None
        self.received_s: float | None = None
        self.range_m = math.inf
        self.points = _NO_POINTS
        self._empty_scans = 0
        self._earlier: deque[Sweep] = deque(maxlen=_SCANS_KEPT)
        self._kept: deque[Floats] = deque(maxlen=_SCANS_KEPT)

    @property
    def latest(self) -> list[Sweep]:
        return list(self._earlier)[-1:]

    def believe(self, sweep: Sweep, reach_m: float, robot: RobotSettings, pose: Pose) -> None:
        self._empty_scans = 0 if sweep.hit.any() else self._empty_scans + 1
        if 0 < self._empty_scans <= _EMPTY_SCANS_IGNORED:
            return
        is_near = sweep.hit & (sweep.scan.ranges < reach_m)
        thin = sweep.points.compress(is_near & sweep.is_thin, 0)
        if len(thin):
            hits = sum(earlier.emptiness_at(thin, _SAME_PLACE_M) < 0 for earlier in self._earlier)
            thin = thin[np.zeros(len(thin)) + hits >= _THIN_HITS]
        if self._empty_scans:
            self._kept.clear()
        self._earlier.append(sweep)
        solid = _smoothed(sweep.points.compress(is_near & ~sweep.is_thin, 0))
        self._kept.append(np.concatenate([thin, _closest(robot, pose, solid)]))
        self.points = np.concatenate([solid, *self._kept])


class CollisionMonitor:
    """`update` takes in the scans that `see` was given since the last command."""

    def __init__(self) -> None:
        self._sensors: dict[str, _Sensor] = {}
        self.timings: Mapping[int, Timing] = {}  # as the planner has learned them

    @property
    def points(self) -> Floats:
        return np.concatenate([_NO_POINTS, *(sensor.points for sensor in self._sensors.values())])

    @property
    def range_m(self) -> float:
        """How far from the robot's origin the best lidar sees."""
        return max((sensor.range_m for sensor in self._sensors.values()), default=math.inf)

    def covers(self, points: Floats, frame: Pose) -> Mask | bool:
        """Which of N x 2 points, given in this frame, some lidar's beams are aimed at."""
        is_covered: Mask | bool = False
        for sweep in (each for sensor in self._sensors.values() for each in sensor.latest):
            first, step, count = sweep.scan.angle_min, sweep.scan.angle_increment, len(sweep.hit)
            if abs(step) * (count + 1) > math.tau:
                return True
            is_covered |= (
                sweep.angles_towards(frame.apply_to_points(points)) - first
            ) / step <= count
        return is_covered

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
        for name, sensor in self._sensors.items():
            scan, sensor.waiting = sensor.waiting, None
            if scan is None:
                continue
            if sensor.received_s is None:
                sensor.received_s = now_s
            offset_m = math.hypot(*scan.mount[:2])
            sensor.range_m = scan.range_max - offset_m
            ends_s = self.timings.get(sensor_key(name), Timing()).ends_s(scan)
            late_s = max(ends_s) - sensor.received_s  # no sweep ends after it arrives
            late_s *= not (scan.stamp_s and -_LONGEST_LATENCY_S < late_s < 0)
            ends = (estimator.odometry_at(end_s - late_s) for end_s in ends_s)
            sweep = Sweep(scan, scan.returns(robot), *ends)
            sensor.believe(sweep, reach_m + offset_m, robot, estimator.odometry)


def _closest(robot: RobotSettings, pose: Pose, points: Floats) -> Floats:
    """Noise gets these taken for the body's own, so one scan may show a gap that is not there."""
    near = points.compress(pose.distances_to(points) < robot.enclosing_radius_m + _CLOSE_M, 0)
    if len(near) == 0:
        return near
    return near[robot.distances_m(pose.inverse().apply_to_points(near)) < _CLOSE_M]


def _smoothed(points: Floats) -> Floats:
    """Returns in the order of their beams, with less noise."""
    places = points.view(complex)[:, 0]
    is_short = np.abs(places[1:] - places[:-1]) < _SMOOTH_M
    means = (places[:-2] + places[1:-1] + places[2:]) * (1 / 3)
    np.copyto(places[1:-1], means, where=is_short[:-1] & is_short[1:])
    return points
