"""A scan that has been placed on the map, with what each of its beams may be taken to mean."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from astar_planner.common.arrays import Floats, Indices, Mask
from astar_planner.geometry.pose import Pose
from astar_planner.perception.scan import Scan

# Returns this many beams apart are neighbours, so that one dropout splits no surface.
_NEIGHBOURS = 2
# They lie on one surface if their ranges differ by no more than noise and a steep slant explain.
_NOISE_M, _STEEPEST_SLANT = 0.05, 5.0
# The sensor's own bearings. Some lidars vary their count of beams, so their past is kept by these.
DEGREES = np.radians(np.arange(-180, 180))
_BESIDE_DEGREES = np.arange(-5, 6)


@dataclass(frozen=True, eq=False)
class Sweep:
    """Each mask has one entry for each of the scan's beams."""

    scan: Scan
    robot: Pose
    hit: Mask  # it returned from something other than the robot
    points: Floats  # where, in the map's frame: one row for each hit
    on_walls: Mask
    lone: Mask  # no beam beside it returned from the same surface: dust, or something thin
    silent: Mask  # it met nothing, and the sensor can be believed in that
    blind_within_m: float = 0.0  # a silent beam says nothing of what is nearer than this
    # A camera that has been flattened to a scan loses sight of low things as it nears them.
    may_overlook: bool = False
    returned_s: Floats | None = None  # when each of DEGREES last had a return

    @property
    def sensor(self) -> Pose:
        return self.robot.apply(self.scan.mount)

    def last_return_towards_s(self, points: Floats) -> Floats:
        """When the beams that now face each of N x 2 points last showed that they work."""
        if self.returned_s is None:
            return np.full(len(points), self.scan.stamp_s)
        x, y = self.sensor.inverse().apply_to_points(points).T
        beside = degree_of(np.arctan2(y, x))[:, None] + _BESIDE_DEGREES
        return self.returned_s[beside % len(DEGREES)].max(axis=1)


def degree_of(angles: Floats) -> Indices:
    return np.floor(np.degrees(angles) + 180.5).astype(np.intp) % len(DEGREES)


def lone_returns(scan: Scan, hit: Mask) -> Mask:
    ranges_m = np.where(hit, scan.ranges, np.nan)
    allowed_m = _NOISE_M + _STEEPEST_SLANT * abs(scan.angle_increment) * ranges_m
    lone = hit.copy()
    for shift in range(1, _NEIGHBOURS + 1):
        apart = ~(np.abs(ranges_m[shift:] - ranges_m[:-shift]) <= allowed_m[shift:])
        lone[shift:] &= apart
        lone[:-shift] &= apart
    return lone
