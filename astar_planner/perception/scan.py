"""One sweep of a range sensor, seen from above."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from astar_planner.common.arrays import Floats, Mask
from astar_planner.errors import InputError
from astar_planner.geometry.pose import Pose, checked_coordinates

if TYPE_CHECKING:
    from astar_planner.settings import RobotSettings

MAX_BEAMS = 100_000
_LONGEST_SWEEP_S = 1.0
_FAR_M = 1e6
_ARRAYS = "ranges", "seen_clear", "exact_angles"
_NUMBERS = "angle_min", "angle_increment", "range_min", "range_max", "stamp_s", "time_increment"
_ERROR_CODES_BELOW_M = 0.02  # a Hokuyo reports a lost beam as 0 to 19 mm
_BODY_NOISE_M, _BESIDE_BEAMS = 0.04, 3


@dataclass(frozen=True, eq=False)
class Scan:
    """Beam i points `angle_min + i * angle_increment` anticlockwise of `mount`, the sensor's pose
    on the robot. An upside-down lidar has both angles negated.

    A range from `range_min` up to `range_max` is a return. Drivers report a beam that met nothing
    as +inf, NaN, a code under 2 cm, or a range past `range_max`. Anything else (-inf, too near)
    was stopped at the sensor, and says nothing of what lies beyond.
    """

    ranges: Floats
    angle_min: float
    angle_increment: float
    range_min: float = 0.0
    range_max: float = math.inf
    stamp_s: float = 0.0
    mount: Pose = field(default=Pose(0.0, 0.0))
    time_increment: float = 0.0  # seconds from one beam to the next; `stamp_s` is the first's
    # For sensors that do not see along the whole beam, such as a depth camera: how far each
    # beam saw that there is no obstacle.
    seen_clear: Floats | None = None
    # Each beam's exact angle, where that is only near its place in the even spacing.
    exact_angles: Floats | None = None

    def __post_init__(self) -> None:
        for name in _ARRAYS:
            try:
                with np.errstate(invalid="ignore"):  # drivers do send signalling NaNs
                    if name == "ranges" or getattr(self, name) is not None:
                        object.__setattr__(self, name, np.array(getattr(self, name), dtype=float))
            except (TypeError, ValueError, OverflowError) as error:
                raise InputError(f"A scan's {name} must be numbers: {error}") from None
        ranges = self.ranges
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
        if self.seen_clear is not None and self.seen_clear.shape != ranges.shape:
            raise InputError("A scan's seen_clear needs a range for each beam.")
        if self.angles.shape != ranges.shape or not np.isfinite(self.angles).all():
            raise InputError("A scan's exact_angles needs a finite angle for each beam.")
        if not math.isfinite(self.stamp_s):
            raise InputError(f"A scan's stamp must be a time in seconds, not {self.stamp_s}.")
        if not abs(self.sweep_s) <= _LONGEST_SWEEP_S:
            object.__setattr__(self, "time_increment", 0.0)  # some drivers leave junk in it
        object.__setattr__(self, "mount", Pose(*checked_coordinates("sensor's mount", self.mount)))

    @property
    def sweep_s(self) -> float:
        """From the first beam to the last. Negative if the driver lists them in reverse."""
        return self.time_increment * (len(self.ranges) - 1)

    @cached_property
    def is_silent(self) -> Mask:
        """Which beams report that they met nothing."""
        is_code = (self.ranges >= 0) & (self.ranges < _ERROR_CODES_BELOW_M)
        return ~(self.ranges < self.range_max) | is_code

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

    def returns(self, body: RobotSettings) -> Mask:
        """Which beams hit something other than the robot itself."""
        ranges, mount = self.ranges, self.mount
        hit = ~self.is_silent & (ranges > 0) & (ranges >= self.range_min) & (ranges < _FAR_M)
        reach_m = body.enclosing_radius_m + math.hypot(mount.x, mount.y) + _BODY_NOISE_M
        if len(near := np.flatnonzero(hit & (ranges < reach_m))):
            points = (ranges[near] * np.exp(1j * self.angles[near]))[:, None].view(float)
            gaps_m, inside = body.distances_m(mount.apply_to_points(points)), np.zeros(len(hit))
            inside[near] = gaps_m <= 0
            # Noise carries some returns from the robot's own posts outside its outline.
            is_beside = np.convolve(inside, np.ones(2 * _BESIDE_BEAMS + 1))[near + _BESIDE_BEAMS]
            hit[near] = (gaps_m > _BODY_NOISE_M) | (is_beside == 0)
        return hit
