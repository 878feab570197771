"""All that is learned of one range sensor: its timing, its losses, and its dead bearings."""

from __future__ import annotations

import math
from collections import deque
from typing import TYPE_CHECKING

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.geometry.pose import Pose, wrap_angle
from astar_planner.perception.localisation.pose_history import PoseHistory
from astar_planner.perception.localisation.walls import Walls
from astar_planner.perception.scan import Scan
from astar_planner.perception.sensor.mount import MountCheck
from astar_planner.perception.sensor.repeats import RepeatDetector
from astar_planner.perception.sensor.return_rates import RANGES_M, ReturnRates
from astar_planner.perception.sensor.sectors import (
    SECTOR_RAD,
    SECTORS,
    Sectors,
    Sight,
    ahead_of,
    latest_nearby,
    layout_of,
    sector_of,
    wide,
)
from astar_planner.perception.sensor.sweep import Label, Sweep
from astar_planner.perception.sensor.timing import TimingEstimator

if TYPE_CHECKING:
    from astar_planner.settings import RobotSettings

_QUIET_SCANS = 3
_LEARNS_EVERY = 5  # the rates change slowly
_REMEMBERED_S, _SUSPECT_FACES_S = 3.0, 20.0  # for longer, if a suspect sector faces it
_INDOORS = 0.4  # the share of the view that has returns
_METRES = np.arange(0.5, RANGES_M[-1] + 1)
_SAME_SURFACE_M, _SAME_PLACE_M = 0.3, 0.07  # as the map shows, and as the last sweep did
_WIDEST_CAMERA_RAD = math.radians(130)


class SensorModel:
    def __init__(self) -> None:
        self.clock, self.sectors, self.repeats = TimingEstimator(), Sectors(), RepeatDetector()
        self.mount = MountCheck()
        # From what the sensor has just seen, and from mapped walls, which may be black or glass.
        self.rates, self.wall_rates = ReturnRates(), ReturnRates()
        self.in_view = np.zeros(SECTORS, bool)
        self._stamps_s: deque[float] = deque(maxlen=_QUIET_SCANS)
        self._seen = np.full((SECTORS, 3), np.nan)  # x, y and time of a still surface
        self._trusted_s = np.full(SECTORS, -math.inf)  # shared with the sweeps
        self._mount_yaw, self._scans = 0.0, 0
        self._can_look = True  # by turning on the spot

    @property
    def is_camera(self) -> bool:
        """Only returns show that: a camera that is flattened to a scan often claims a circle."""
        returned = (self.sectors.returned_s > -math.inf).nonzero()[0]
        if not 0 < len(returned) * SECTOR_RAD < _WIDEST_CAMERA_RAD:
            return False
        widest_gap = np.diff(returned, append=returned[0] + SECTORS).max()
        return bool(SECTOR_RAD * (SECTORS - widest_gap) < _WIDEST_CAMERA_RAD)

    def sight(self, bearing: float) -> Sight:
        """Bearings here are from the robot's heading."""
        return self.sectors.sight(bearing - self._mount_yaw)

    def faces(self, bearing: float) -> bool:
        return bool(self.in_view[ahead_of(bearing - self._mount_yaw)].mean() > 0.5)

    def sees(self, bearing: float) -> bool:
        return self.faces(bearing) and self.sight(bearing) is Sight.CLEAR

    def has_worked(self, bearing: float | None = None) -> bool:
        """Whether it has ever had a return that way, or at all."""
        sectors = ... if bearing is None else ahead_of(bearing - self._mount_yaw)
        return bool(self.sectors.returned_s[sectors].max() > -math.inf)

    def has_failed(self, bearing: float) -> bool:
        """Whether beams that used to return that way have surely stopped."""
        if self.sight(bearing) in (Sight.CLEAR, Sight.SUSPECT):
            return False
        sectors = self.sectors
        failed = wide((sectors.is_suspect | sectors.is_covered) & (sectors.returned_s > -math.inf))
        return bool(failed[ahead_of(bearing - self._mount_yaw)].any())

    def place(self, scan: Scan, poses: PoseHistory, body: RobotSettings) -> Sweep:
        timing, self._can_look = self.clock.timing, body.motion_model != "car"
        sweep = Sweep(scan, scan.returns(body), *map(poses.at, timing.ends_s(scan)))
        sweep.stamp_s = timing.middle_s(scan)
        error_s = self.clock.shift_error_s + abs(scan.sweep_s) * (not self.clock.knows_order)
        turns = (poses.at(sweep.stamp_s + side * error_s).yaw for side in (-0.5, 0.5))
        sweep.timing_error_rad = abs(wrap_angle(next(turns) - next(turns)))
        if scan.seen_clear is None:
            sweep.may_overlook = self.is_camera
            sweep.reliability = self.rates.reliability
            rates = self.rates.square_on(_METRES) * (scan.range_max > _METRES)
            sweep.weigh_silence(layout_of(scan)[0], self._trusted_s, rates)
        return sweep

    def shift(self, correction: Pose) -> None:
        self._seen[:, :2] = correction.apply_to_points(self._seen[:, :2])

    def start_over(self) -> None:
        """Time or the frame has changed. The sensor is the same, and what was dead is dead."""
        self.repeats, self._seen = RepeatDetector(), self._seen * np.nan
        self._stamps_s.clear()
        self.clock.waiting.clear()
        for times_s in (self.sectors.returned_s, self.sectors.suspected_s):
            times_s[np.isfinite(times_s)] = 0

    def learn(self, sweep: Sweep, walls: Walls) -> None:
        """From a sweep whose returns have been labelled."""
        scan, sectors, now_s = sweep.scan, self.sectors, sweep.stamp_s
        sector_by_beam, beams, self.in_view = layout_of(scan)
        self._mount_yaw = scan.mount.yaw
        if scan.seen_clear is not None:  # it says for itself what it saw
            self.in_view = self.in_view & (scan.seen_clear[beams] > 0)
            sectors.returned_s[self.in_view] = now_s
            return
        is_solid = sweep.on_walls | (sweep.hit & ~sweep.is_thin)  # and so not dust
        returned = is_solid[beams] & self.in_view
        returned[sector_by_beam[is_solid]] = True
        is_stopped = ~(sweep.hit | scan.is_silent)[beams] & self.in_view
        sectors.take_returns(sweep.sensor, returned, is_stopped, now_s)

        self._stamps_s.append(now_s)
        self._scans += 1
        quiet = wide(self.in_view & (sectors.returned_s < min(self._stamps_s)))
        seen = np.full((SECTORS, 3), np.nan)  # what each sector now faces of what was last seen
        kept_s = np.where(sectors.is_suspect, _SUSPECT_FACES_S, _REMEMBERED_S)
        recent = self._seen.compress(np.abs(self._seen[:, 2] - now_s) < kept_s, 0)
        seen[sector_of(sweep.angles_towards(recent))] = recent
        if quiet.any() or self._scans % _LEARNS_EVERY == 0:
            expected = self._expect(sweep, walls, seen, bool(returned.any()))
            if len(self._stamps_s) == _QUIET_SCANS:
                if self._can_look and returned.sum() > _INDOORS * self.in_view.sum():
                    sectors.take_gaps(quiet & ~sweep.hit[beams], now_s)
                sectors.take_silence(quiet, *expected, seen[:, 2], now_s)
        self._trusted_s[:] = np.where(sectors.is_suspect, np.nan, latest_nearby(sectors.returned_s))

        still = np.full(SECTORS, -1)
        is_still = is_solid & (sweep.labels == Label.STILL)
        still[sector_by_beam[is_still]] = np.flatnonzero(is_still)
        seen[returned], at = np.nan, np.flatnonzero(still >= 0)
        seen[at, :2], seen[at, 2] = sweep.points[still[at]], now_s
        self._seen = seen

    def _expect(
        self, sweep: Sweep, walls: Walls, seen: Floats, is_alive: bool
    ) -> tuple[Floats, Floats]:
        """By sector, the range and the chance of a return: from the map, and from what was seen.
        Both rates learn from whether it came."""
        scan, beams = sweep.scan, layout_of(sweep.scan)[1]
        is_usable = self.in_view & ~self.sectors.is_suspect & is_alive
        reach_m = min(scan.range_max, RANGES_M[-1])
        walls_m = walls.ranges_from(sweep.sensor, sweep.directions[beams], reach_m)
        seen_m = sweep.sensor.distances_to(seen)
        for ranges_m in (walls_m, seen_m):
            ranges_m[(ranges_m < scan.range_min) | (ranges_m >= reach_m)] = np.nan

        answers = np.abs(scan.ranges[beams] - walls_m) < _SAME_SURFACE_M
        is_fresh = is_usable & (seen[:, 2] >= self._stamps_s[max(len(self._stamps_s) - 2, 0)])
        found = np.zeros(SECTORS)
        found[is_fresh] = sweep.emptiness_at(seen[is_fresh], _SAME_PLACE_M)
        return (
            self.wall_rates.update(walls_m, (answers | scan.is_silent[beams]) & is_usable, answers),
            self.rates.update(seen_m, found != 0, found < 0),
        )
