"""One sweep of a range sensor, seen from above."""

from __future__ import annotations

import dataclasses
import math
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real

import numpy as np

from astar_planner.common.arrays import Floats, Mask
from astar_planner.errors import InputError
from astar_planner.geometry.footprint import Footprint
from astar_planner.geometry.pose import Pose, checked_coordinates

MAX_BEAMS = 100_000
_LONGEST_SWEEP_S = 1.0
_FAR_M = 1e6
_NUMBERS = "angle_min", "angle_increment", "range_min", "range_max", "stamp_s", "time_increment"
_NO_BEAM = -1.0  # the range at a place in a deskewed scan that no beam fell on


@dataclass(frozen=True, eq=False)
class Scan:
    """Beam i points `angle_min + i * angle_increment` anticlockwise of `mount`, the sensor's pose
    on the robot. An upside-down lidar has both angles negated.

    A range from `range_min` up to `range_max` is a return. Drivers report a beam that met nothing
    as +inf, 0, NaN, or a range past `range_max`. Anything else (-inf, too near) says nothing.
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
    # Each beam's exact angle, where that is only near its place in the even spacing.
    exact_angles: Floats | None = None

    def __post_init__(self) -> None:
        try:
            with np.errstate(invalid="ignore"):  # drivers do send signalling NaNs
                ranges = np.array(self.ranges, dtype=float)
        except (TypeError, ValueError) as error:
            raise InputError(f"A scan's ranges must be numbers: {error}") from None
        object.__setattr__(self, "ranges", ranges)
        for name in _NUMBERS:
            if not isinstance(value := getattr(self, name), Real):
                raise InputError(f"A scan's {name} must be a number, not {value!r}.")
            object.__setattr__(self, name, float(value))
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
        if not math.isfinite(self.stamp_s):
            raise InputError(f"A scan's stamp must be a time in seconds, not {self.stamp_s}.")
        if not abs(self.sweep_s) <= _LONGEST_SWEEP_S:
            object.__setattr__(self, "time_increment", 0.0)  # some drivers leave junk in it
        object.__setattr__(self, "mount", Pose(*checked_coordinates("sensor's mount", self.mount)))

    @property
    def sweep_s(self) -> float:
        """From the first beam to the last. Negative if the driver lists them in reverse."""
        return self.time_increment * (len(self.ranges) - 1)

    @property
    def is_silent(self) -> Mask:
        """Which beams report that they met nothing."""
        return ~(self.ranges < self.range_max) | (self.ranges == 0)

    @cached_property
    def angles(self) -> Floats:
        if self.exact_angles is not None:
            return self.exact_angles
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
        hit = (ranges > 0) & (ranges >= self.range_min) & (ranges < min(self.range_max, _FAR_M))
        bearings = self.angles[hit] + self.mount.yaw
        x = self.mount.x + ranges[hit] * np.cos(bearings)
        y = self.mount.y + ranges[hit] * np.sin(bearings)
        points = np.column_stack([x, y])
        outside = outside_body(points, radius_m, outline)
        hit[hit] = outside
        return hit, points[outside]

    def deskewed(
        self, motion: Pose, radius_m: float = 0.0, outline: Footprint | None = None
    ) -> Scan:
        """This sweep as if it had all been taken at its last beam's time.

        `motion` is how the robot moved from the first beam to the last. Returns from the body
        travel with it, so they are left out.
        """
        if not self.time_increment:
            return self
        count, hit = len(self.ranges), self.returns(radius_m, outline)[0]
        beams = np.flatnonzero(hit | self.is_silent | (self.ranges == -math.inf))
        # The sensor's pose at the first beam, seen from its pose at the last.
        back = motion.apply(self.mount).inverse().apply(self.mount)
        earliness = 1 - beams / max(count - 1, 1)
        lengths = np.where(hit, self.ranges, _FAR_M)[beams]
        ends = lengths * np.exp(1j * (self.angles[beams] + earliness * back.yaw))
        ends += earliness * complex(back.x, back.y)

        # Each beam takes the nearest place in the even spacing, and the shortest keeps it.
        steps = (np.angle(ends) - self.angle_min) / self.angle_increment + 0.5
        places = (steps % (math.tau / abs(self.angle_increment))).astype(np.intp)
        order = np.argsort(-lengths)
        order = order[places[order] < count]
        ranges, angles = np.full(count, _NO_BEAM), self.angles.copy()
        lengths = np.abs(ends).clip(self.range_min, np.nextafter(self.range_max, 0))
        ranges[places[order]] = np.where(hit[beams], lengths, self.ranges[beams])[order]
        angles[places[order]] = np.angle(ends[order])
        return dataclasses.replace(
            self,
            ranges=ranges,
            exact_angles=angles,
            stamp_s=self.stamp_s + self.sweep_s,
            time_increment=0.0,
        )


def outside_body(points: Floats, radius_m: float, outline: Footprint | None) -> Mask:
    """For N x 2 points in the robot's frame. The body is `outline`, or else a disc."""
    distances_m = np.hypot(points[:, 0], points[:, 1])
    if outline is None:
        return distances_m > radius_m
    outside = distances_m > outline.enclosing_radius_m
    if not outside.all():
        outside[~outside] = outline.distances_m(points[~outside]) > 0
    return outside
