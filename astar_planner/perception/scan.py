"""One sweep of a range sensor, seen from above."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from astar_planner.common.arrays import Floats, Mask
from astar_planner.errors import InputError
from astar_planner.geometry.footprint import Footprint
from astar_planner.geometry.pose import Pose, checked_coordinates

MAX_BEAMS = 100_000


@dataclass(frozen=True, eq=False)
class Scan:
    """Beam i points `angle_min + i * angle_increment` anticlockwise of `mount`, the sensor's pose
    on the robot. An upside-down lidar has both angles negated.

    A range from `range_min` up to `range_max` is a return. One at or past `range_max`, +inf
    included, is no return. Anything else (NaN, 0, -inf, too near) says nothing.
    """

    ranges: Floats
    angle_min: float
    angle_increment: float
    range_min: float = 0.0
    range_max: float = math.inf
    stamp_s: float = 0.0
    mount: Pose = field(default=Pose(0.0, 0.0))
    time_increment: float = 0.0  # seconds from one beam to the next; `stamp_s` is the first's
    # For sensors that do not see along the whole beam, such as a depth camera: N x 2 ranges
    # between which each beam saw that there is no obstacle.
    seen_clear: Floats | None = None

    def __post_init__(self) -> None:
        with np.errstate(invalid="ignore"):  # drivers do send signalling NaNs
            ranges = np.array(self.ranges, dtype=float)
        object.__setattr__(self, "ranges", ranges)
        if ranges.ndim != 1 or not 0 < len(ranges) <= MAX_BEAMS:
            raise InputError(f"A scan needs 1 to {MAX_BEAMS:,} ranges, not {ranges.size:,}.")
        if not (abs(self.angle_min) < 100 and 1e-6 < abs(self.angle_increment) < 7):
            raise InputError(
                f"A scan's angle_min ({self.angle_min}) and angle_increment "
                f"({self.angle_increment}) must be in radians, and the increment not 0."
            )
        if not 0 <= self.range_min < self.range_max:
            raise InputError(
                f"A scan needs 0 <= range_min < range_max, not {self.range_min} and "
                f"{self.range_max}."
            )
        if self.seen_clear is not None and self.seen_clear.shape != (len(ranges), 2):
            raise InputError("A scan's seen_clear needs two ranges for each beam.")
        checked_coordinates("sensor's mount", self.mount)

    @property
    def angles(self) -> Floats:
        return self.angle_min + self.angle_increment * np.arange(len(self.ranges), dtype=float)

    @property
    def heights_m(self) -> Floats:
        """N x 2 heights between which each return is solid, if the sensor can tell."""
        return np.zeros((len(self.ranges), 2))

    def looks_through(self, points: Floats, heights_m: Floats) -> Mask:
        """Whether beams that pass these N x 2 points, in the sensor's frame, do so between these
        heights. A planar lidar's always do."""
        return np.ones(len(points), bool)

    def returns(self, radius_m: float, outline: Footprint | None = None) -> tuple[Mask, Floats]:
        """Which beams hit something other than the robot itself, and where, in its frame."""
        ranges = self.ranges
        hit = (ranges > 0) & (ranges >= self.range_min) & (ranges < min(self.range_max, 1e6))
        bearings = self.angles[hit] + self.mount.yaw
        x = self.mount.x + ranges[hit] * np.cos(bearings)
        y = self.mount.y + ranges[hit] * np.sin(bearings)
        points = np.column_stack([x, y])
        outside = outside_body(points, radius_m, outline)
        hit[hit] = outside
        return hit, points[outside]


def outside_body(points: Floats, radius_m: float, outline: Footprint | None) -> Mask:
    """For N x 2 points in the robot's frame. The body is `outline`, or else a disc."""
    distances_m = np.hypot(points[:, 0], points[:, 1])
    if outline is None:
        return distances_m > radius_m
    outside = distances_m > outline.enclosing_radius_m
    outside[~outside] = outline.distances_m(points[~outside]) > 0
    return outside
