"""Noticing a driver that sends one sweep again and again under fresh stamps."""

from __future__ import annotations

import numpy as np

from astar_planner.geometry.pose import Pose, wrap_angle
from astar_planner.perception.sensor.sweep import Sweep

_REPEATS_FOR_S = 0.25  # some drivers send each sweep twice
_MOVED_M, _TURNED_RAD = 0.15, 0.1  # more than a standing robot's pose wanders
_EXACT_M = 0.002


class RepeatDetector:
    def __init__(self) -> None:
        self.is_frozen = False
        self._first: Sweep | None = None  # the latest ranges, when they were new
        self._first_at = Pose(0.0, 0.0)

    def shift(self, jump: Pose) -> None:
        self._first_at = jump.apply(self._first_at)

    def is_out_of_date(self, sweep: Sweep, robot: Pose) -> bool:
        """Whether these are the last sweep's very ranges, although the view must have changed."""
        first = self._first
        if first is None or first.scan.ranges.tobytes() != sweep.scan.ranges.tobytes():
            self._first, self._first_at, self.is_frozen = sweep, robot, False
        elif self.is_frozen or self._must_differ(sweep, robot):
            self.is_frozen = sweep.stamp_s - first.stamp_s > _REPEATS_FOR_S
            return True
        return False

    def _must_differ(self, sweep: Sweep, robot: Pose) -> bool:
        """A real sensor reads otherwise after any motion, if only by its noise. An exact,
        simulated one does not as it drives along a bare corridor."""
        at, ranges_m = self._first_at, sweep.scan.ranges[sweep.hit]
        has_turned = abs(wrap_angle(robot.yaw - at.yaw)) > _TURNED_RAD
        if len(ranges_m) == 0 or not (has_turned or at.distance_to(robot) > _MOVED_M):
            return False
        return len(ranges_m) < 5 or bool(np.median(np.abs(np.diff(ranges_m, 3))) > _EXACT_M)
