"""Positions and headings in the plane."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from astar_planner.common.arrays import Floats, Indices
from astar_planner.errors import InputError

# Beyond any map on Earth, UTM included, yet small enough that squares stay finite.
MAX_COORDINATE = 1e9


class Pose(NamedTuple):
    """Metres and radians. Also the transform from a frame at this pose to its parent frame."""

    x: float
    y: float
    yaw: float = 0.0

    def apply(self, local: Pose) -> Pose:
        """Express in the parent frame a pose given in this one."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return Pose(
            self.x + cos * local.x - sin * local.y,
            self.y + sin * local.x + cos * local.y,
            wrap_angle(self.yaw + local.yaw),
        )

    def apply_to_points(self, points: Floats) -> Floats:
        """The same for N x 2 points."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        # As complex numbers, since NumPy is slow on rows of two.
        places = np.ascontiguousarray(points, float).view(complex)
        return (places * complex(cos, sin) + complex(self.x, self.y)).view(float)

    def inverse(self) -> Pose:
        x, y, yaw = self
        cos, sin = math.cos(yaw), math.sin(yaw)
        return Pose(-cos * x - sin * y, sin * x - cos * y, wrap_angle(-yaw))

    def distance_to(self, other: Sequence[float]) -> float:
        return math.hypot(other[0] - self.x, other[1] - self.y)

    def distances_to(self, points: Floats) -> Floats:
        """To each of N points. Columns past the second are ignored."""
        return np.hypot(points[:, 0] - self.x, points[:, 1] - self.y)


def wrap_angle(angle: float) -> float:
    """The same direction, between -pi and pi."""
    return math.remainder(angle, math.tau) if math.isfinite(angle) else math.nan


def step_lengths(points: Floats | Indices) -> Floats:
    """From each of N points to the next. Columns past the second are ignored."""
    return np.hypot(points[1:, 0] - points[:-1, 0], points[1:, 1] - points[:-1, 1])


def checked_coordinates(name: str, values: Sequence[float | str]) -> tuple[float, ...]:
    """`values` as (x, y) or (x, y, yaw) in plain floats, or an error that names them."""
    try:
        numbers = () if isinstance(values, str | bytes) else tuple(map(float, values))
    except (TypeError, ValueError, OverflowError):
        numbers = ()
    if len(numbers) not in (2, 3) or not all(abs(number) <= MAX_COORDINATE for number in numbers):
        raise InputError(
            f"The {name} must be (x, y) or (x, y, yaw) in finite numbers up to "
            f"{MAX_COORDINATE:g}, not {values!r}."
        )
    return numbers
