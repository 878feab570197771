"""Judging one range sensor by its scans: what it can see, and whether it still does."""

from __future__ import annotations

import math
from collections import deque
from typing import TYPE_CHECKING

import numpy as np

from astar_planner.common.arrays import Floats, Indices, Mask
from astar_planner.geometry.pose import Pose, wrap_angle
from astar_planner.perception.scan import Scan
from astar_planner.perception.sweep import DEGREES, Sweep, degree_of, lone_returns
from astar_planner.perception.walls import Walls

if TYPE_CHECKING:
    from astar_planner.settings import RobotSettings

# A wall should return a beam within this share of the range, and at this slant. Lidars often fall
# short of their claims, so beyond some distance only the range that one has shown counts.
_SURE_RANGE_SHARE, _SURE_RANGE_M, _SURE_SLANT = 0.8, 8.0, math.tan(math.radians(78))
# A sector is dead if it is wide enough to hide a person, and misses this much wall.
_DEAD_SECTOR_RAD, _MISSED_WALL_RAD = math.radians(20), math.radians(10)
_VANISHED_M = 1.5  # of surface: wider than a person or a door, which may leave between two scans
_DEAD_BESIDE_WALL_RAD = math.radians(45)
_IN_THE_WAY_RAD = math.radians(20)
_BLIND_SCANS, _RECOVERED_BEAMS = 3, 5
_STAYS_DEAD_S = 90.0  # or a false alarm on open floor would hold the robot there for good
# Some drivers send each sweep twice, so one that repeats is given this long.
_REPEATS_FOR_S = 0.25
_MOVED_M, _TURNED_RAD = 0.15, 0.1  # more than a standing robot's pose wanders
_EXACT_M = 0.002
_WIDEST_CAMERA_RAD, _AHEAD_RAD = math.radians(130), math.radians(45)


class SensorHealth:
    def __init__(self) -> None:
        self.is_frozen = False
        self._first_sent: tuple[Scan, Pose] | None = None  # the latest ranges, when they were new
        # By whole degrees of the sensor's own bearing, since some lidars vary their count of beams.
        self._returned_s = np.full(len(DEGREES), -math.inf)
        self._dead_for_scans = np.zeros(len(DEGREES), int)
        self._found_dead_s = self._mount_yaw = 0.0
        self._farthest_m = 0.0
        self._earlier: deque[Floats] = deque(maxlen=_BLIND_SCANS)  # the last scans' solid returns
        self._range_min_m: float | None = None

    def is_blind_towards(self, bearing: float) -> bool:
        """Whether beams about this bearing from the robot have missed walls, scan after scan."""
        dead = DEGREES[self._dead_for_scans >= _BLIND_SCANS] + self._mount_yaw
        return len(dead) > 0 and bool(np.cos(dead - bearing).max() > math.cos(_IN_THE_WAY_RAD))

    def shift(self, correction: Pose) -> None:
        """Localisation has jumped. That is no motion, and the walls may have been sought amiss."""
        self._dead_for_scans[:] = 0
        self._earlier.clear()
        if self._first_sent:
            self._first_sent = self._first_sent[0], correction.apply(self._first_sent[1])

    def is_out_of_date(self, scan: Scan, robot: Pose, body: RobotSettings) -> bool:
        """Whether these are the last scan's very ranges, although the view must have changed."""
        first = self._first_sent
        if first is None or first[0].ranges.tobytes() != scan.ranges.tobytes():
            self._first_sent, self.is_frozen = (scan, robot), False
            return False
        if not (self.is_frozen or _changes_the_view(scan, first[1].inverse().apply(robot), body)):
            return False
        self.is_frozen = scan.stamp_s - first[0].stamp_s > _REPEATS_FOR_S
        return True

    def interpret(self, scan: Scan, robot: Pose, body: RobotSettings, walls: Walls) -> Sweep:
        """`scan` must be deskewed."""
        hit, points = scan.returns(body.body_radius_m, body.outline)
        points, lone = robot.apply_to_points(points), lone_returns(scan, hit)
        on_walls = hit.copy()
        on_walls[hit] = walls.explain(points, scan.ranges[hit])
        if scan.seen_clear is not None:  # it says for itself what it saw
            return Sweep(scan, robot, hit, points, on_walls, lone, np.zeros_like(hit))

        solid, degrees = hit & ~lone, degree_of(scan.angles)
        dead = self._dead_beams(scan, robot.apply(scan.mount), solid, hit, walls)
        self._remember_dead(scan, degrees[dead], degrees[solid])
        self._earlier.append(points[solid[hit]])
        # A range_min that changes is only each sweep's nearest reading, as on a SICK picoScan.
        self._range_min_m = scan.range_min if self._range_min_m in (None, scan.range_min) else 0.0
        self._returned_s[degrees[solid]] = scan.stamp_s
        in_view, is_camera = self._view()
        silent = scan.is_silent & (in_view & (self._dead_for_scans == 0))[degrees]
        return Sweep(
            scan, robot, hit, points, on_walls, lone, silent,
            self._range_min_m, is_camera, self._returned_s.copy(),
        )  # fmt: skip

    def discount(self, sweep: Sweep, moving: Mask) -> None:
        """These beams of the latest sweep lie on movers, whose going proves nothing."""
        if self._earlier:
            self._earlier[-1] = sweep.points[~(sweep.lone | moving)[sweep.hit]]

    def _dead_beams(self, scan: Scan, sensor: Pose, solid: Mask, hit: Mask, walls: Walls) -> Mask:
        """The beams of each empty sector that should have seen something: a mapped wall, or more
        than can have left since the sensor last saw it."""
        self._farthest_m = scan.ranges.max(initial=self._farthest_m, where=solid)
        shown_m = max(_SURE_RANGE_SHARE * self._farthest_m, _SURE_RANGE_M)
        reach_m = min(_SURE_RANGE_SHARE * scan.range_max, shown_m if hit.any() else math.inf)
        step, dead = abs(scan.angle_increment), np.zeros_like(solid)
        if not (sectors := _empty_sectors(scan, solid)):
            return dead
        earlier_m = self._earlier_ranges(sensor)[degree_of(scan.angles)]
        for beams in sectors:
            missed = _missed_walls(scan, beams, sensor, walls, reach_m)
            missed = (missed & ~hit[beams]) | (scan.ranges[beams] == -math.inf)
            vanished = (earlier_m[beams] < reach_m) & ~hit[beams]
            if earlier_m[beams][vanished].sum() * step >= _VANISHED_M:
                missed |= vanished
            if missed.sum() * step >= _MISSED_WALL_RAD:
                dead[beams] = _within(missed, _DEAD_BESIDE_WALL_RAD / step) | (not hit.any())
        return dead

    def _earlier_ranges(self, sensor: Pose) -> Floats:
        """By degree, how far off lies what the sensor saw a few scans ago."""
        ranges_m = np.full(len(DEGREES), math.inf)
        if self._earlier:
            x, y = sensor.inverse().apply_to_points(self._earlier[0]).T
            ranges_m[degree_of(np.arctan2(y, x))] = np.hypot(x, y)
        return ranges_m

    def _remember_dead(self, scan: Scan, dead: Indices, returned: Indices) -> None:
        """A sector stays dead until it returns again, although no more walls may face it."""
        has_recovered = np.count_nonzero(self._dead_for_scans[returned]) >= _RECOVERED_BEAMS
        has_lapsed = scan.stamp_s - self._found_dead_s > _STAYS_DEAD_S
        self._dead_for_scans[slice(None) if has_recovered or has_lapsed else returned] = 0
        self._dead_for_scans[dead] += 1
        self._mount_yaw = scan.mount.yaw
        if len(dead):
            self._found_dead_s = scan.stamp_s

    def _view(self) -> tuple[Mask, bool]:
        """Which degrees can see at all, and whether they are few enough to be a camera's.

        Only returns show that: a flattened camera often claims a whole circle, and a filter blanks
        the beams that hit a mast. A lidar is taken to see ahead, where the robot looks for ghosts.
        """
        has_returned = self._returned_s > -math.inf
        span = np.maximum.accumulate(has_returned)
        span &= np.maximum.accumulate(has_returned[::-1])[::-1]
        if math.radians(span.sum()) < _WIDEST_CAMERA_RAD:
            return span, True
        return has_returned | (np.cos(DEGREES + self._mount_yaw) > math.cos(_AHEAD_RAD)), False


def _empty_sectors(scan: Scan, solid: Mask) -> list[Indices]:
    """The beams of each sector that sees nothing, and is wide enough to hide a person."""
    fewest = _DEAD_SECTOR_RAD / abs(scan.angle_increment)
    if np.count_nonzero(~solid) < fewest:
        return []
    # Counted from behind the robot, so that no sector ahead is split between the scan's ends.
    order = np.argsort((scan.angles + scan.mount.yaw + math.pi) % math.tau)
    edges = np.flatnonzero(np.diff(np.concatenate([[True], solid[order], [True]])))
    return [order[first:end] for first, end in edges.reshape(-1, 2) if end - first >= fewest]


def _missed_walls(scan: Scan, beams: Indices, sensor: Pose, walls: Walls, reach_m: float) -> Mask:
    """Which of some neighbouring beams point at a mapped wall that should have returned them."""
    step, expected_m = (
        abs(scan.angle_increment),
        walls.ranges_from(sensor, scan.angles[beams], reach_m),
    )
    with np.errstate(invalid="ignore"):  # inf - inf, where no wall is in reach
        slants_m = np.abs(np.diff(expected_m, append=math.inf))
    is_square_on = slants_m < np.maximum(_SURE_SLANT * step * expected_m, walls.grid.resolution_m)
    return is_square_on & (expected_m > scan.range_min)


def _within(mask: Mask, places: float) -> Mask:
    """True wherever `mask` is true within this many places."""
    counts, at = np.append(0, np.cumsum(mask)), np.arange(len(mask))
    reach = round(places)
    return counts[np.minimum(at + reach + 1, len(mask))] > counts[np.maximum(at - reach, 0)]


def _changes_the_view(scan: Scan, motion: Pose, body: RobotSettings) -> bool:
    """Whether a live sensor would read otherwise after a motion. A real one always does, if only
    by its noise. An exact, simulated one does not as it drives along a bare corridor."""
    if motion.distance_to((0, 0)) < _MOVED_M and abs(wrap_angle(motion.yaw)) < _TURNED_RAD:
        return False
    hit, points = scan.returns(body.body_radius_m, body.outline)
    ranges_m = scan.ranges[hit]
    if len(ranges_m) < 5:
        return False
    if np.median(np.abs(np.diff(ranges_m, 3))) > _EXACT_M:
        return True
    x, y = motion.apply(scan.mount).inverse().apply_to_points(points).T
    read_m = np.interp(np.arctan2(y, x), scan.angles[hit], ranges_m, period=math.tau)
    errors_m = np.minimum(np.hypot(x, y), ranges_m.max()) - read_m
    return bool(np.mean(np.abs(errors_m) > _MOVED_M / 2) > 0.1)
