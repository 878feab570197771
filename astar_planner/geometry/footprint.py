"""The outline of a robot that is not round."""

from __future__ import annotations

import ast
import reprlib
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from astar_planner.common.arrays import Floats, Mask
from astar_planner.errors import InputError

MAX_CORNERS = 100
MAX_REACH_M = 50.0
_MAX_CHARACTERS = 100 * MAX_CORNERS
_ORIGIN = np.zeros((1, 2))
_EXAMPLE = '"[[0.6, 0.25], [-0.6, 0.25], [-0.6, -0.25], [0.6, -0.25]]"'


@dataclass(frozen=True, eq=False)
class Footprint:
    """A simple polygon in the robot's frame: metres, x ahead and y to the left."""

    corners: Floats  # N x 2, anticlockwise

    @cached_property
    def inscribed_radius_m(self) -> float:
        """Of the largest disc about the robot's origin that lies inside the body."""
        return float(self._to_outline(_ORIGIN)[0])

    @cached_property
    def enclosing_radius_m(self) -> float:
        """Of the smallest disc about the robot's origin that holds the body."""
        return float(np.hypot(*self.corners.T).max())

    def distances_m(self, points: Floats) -> Floats:
        """How far N x 2 points in the robot's frame lie outside the body; negative inside."""
        if len(points) == 0:
            return np.empty(0)
        return np.where(_holds(self.corners, points), -1, 1) * self._to_outline(points)

    def overlaps(self, polygons: Floats) -> bool:
        """Whether the body shares a point with any of N x M x 2 polygons in the robot's frame."""
        if _sides_meet(self.corners, polygons).any():
            return True
        return bool(_holds(self.corners, polygons[:, 0]).any() or _holds(polygons, _ORIGIN).any())

    def _to_outline(self, points: Floats) -> Floats:
        sides = _sides(self.corners)
        offsets = points[:, None] - self.corners
        along = ((offsets * sides).sum(axis=2) / (sides * sides).sum(axis=1)).clip(0, 1)
        return np.linalg.norm(offsets - along[..., None] * sides, axis=2).min(axis=1)


def cross(first: Floats, second: Floats) -> Floats:
    """Positive where the second of two plane vectors points to the left of the first."""
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]


@lru_cache(maxsize=32)
def parse_footprint(text: str) -> Footprint | None:
    """The polygon that `text` gives in Nav2's notation. As there, "" and "[]" mean none."""
    if len(text) > _MAX_CHARACTERS:
        raise _refusal(text, f"is over {_MAX_CHARACTERS} characters long")
    try:
        corners = np.array(ast.literal_eval(text.strip() or "[]"), float)
    except (SyntaxError, ValueError, TypeError, OverflowError, RecursionError, MemoryError):
        raise _refusal(text, "is not a list of [x, y] pairs") from None
    if corners.shape == (0,):
        return None
    if corners.ndim != 2 or corners.shape[1] != 2:
        raise _refusal(text, "is not a list of [x, y] pairs")
    if not (np.abs(corners) <= MAX_REACH_M).all():
        raise _refusal(text, f"has a coordinate that is not within {MAX_REACH_M:g} m")
    corners = corners[np.hypot(*_sides(corners).T) > 1e-9]  # some repeat the first corner last
    if not 3 <= len(corners) <= MAX_CORNERS:
        raise _refusal(text, f"needs 3 to {MAX_CORNERS} different corners")
    if _crosses_itself(corners):
        raise _refusal(text, "has sides that cross or touch")
    area = cross(corners, _sides(corners)).sum() / 2
    if abs(area) < 1e-12:
        raise _refusal(text, "has no area")
    footprint = Footprint(corners if area > 0 else corners[::-1].copy())
    footprint.corners.flags.writeable = False
    if footprint.distances_m(_ORIGIN)[0] > 1e-9:
        raise _refusal(text, "does not contain the robot's origin, (0, 0)")
    return footprint


def _sides(corners: Floats) -> Floats:
    return np.roll(corners, -1, axis=-2) - corners


def _holds(corners: Floats, points: Floats) -> Mask:
    """For one polygon and N points, or N polygons and one point, by the even-odd rule."""
    offsets = points[:, None] - corners
    above = offsets[..., 1] >= 0
    straddles = above != np.roll(above, -1, axis=1)
    return (straddles & ((cross(_sides(corners), offsets) > 0) == above)).sum(axis=1) % 2 == 1


def _sides_meet(first: Floats, second: Floats) -> Mask:
    """By [..., side of the first polygon, side of the second]: whether they share a point."""

    def reaches(corners: Floats, others: Floats) -> Mask:
        starts, sides = corners[..., None, :], _sides(corners)[..., None, :]
        others = others[..., None, :, :]
        hands = np.sign(cross(sides, others - starts))
        farthest = np.maximum(others, np.roll(others, -1, axis=-2))
        in_range = (np.minimum(starts, starts + sides) <= farthest).all(axis=-1)
        return (hands * np.roll(hands, -1, axis=-1) <= 0) & in_range

    return reaches(first, second) & reaches(second, first).swapaxes(-1, -2)


def _crosses_itself(corners: Floats) -> bool:
    meets = np.triu(_sides_meet(corners, corners), 2)
    meets[0, -1] = False  # neighbours share a corner
    return bool(meets.any())


def _refusal(text: str, fault: str) -> InputError:
    return InputError(
        f"footprint {reprlib.repr(text)} {fault}. List the corners in order round the robot, "
        f'in metres, as in {_EXAMPLE}, or give "" for a disc.'
    )
