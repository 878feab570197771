"""A path, cut into the stretches that can be driven without stopping, each with its speeds."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from astar_planner.common.arrays import Floats, Mask
from astar_planner.follower.settings import FollowerSettings, Limits
from astar_planner.follower.steering import SWING_M

_STANDING = 1e-6  # metres or radians: a smaller step is only rounding
_SHARPEST_LINE_RAD, _SHARPEST_CURVE_RAD = 1.8, 0.5  # a sharper corner is a stop
_ASKEW_SHARE = 0.35
_SPACING_M, _FEWEST_STEPS, _MOST_STEPS = 0.025, 8, 100_000
_ROUNDING_M, _ROUNDING_S = 0.3, 0.2  # a line's corners are spread over this much travel
_BEND_M, _SHIFTS_OVER_M = 0.08, 1.5
_SHARE_OF_LIMITS = 0.85  # the rest is for correcting errors


class Manoeuvre(NamedTuple):
    """A drive in one gear, a slide, or a turn on the spot, whose length is in radians."""

    samples: Floats  # evenly spaced rows of x, y, yaw, direction of travel and top speed
    length_m: float
    is_spin: bool


def stretches_of(path: Floats, settings: FollowerSettings) -> list[Floats]:
    """Cut at every cusp and sharp corner, and on both sides of each turn on the spot."""
    if not _has_headings(path, settings):
        path = _along_its_line(path)
    moves, turns = _steps(path)
    path = path[np.append(True, (np.abs(moves) >= _STANDING) | (np.abs(turns) >= _STANDING))]
    moves, turns = _steps(path)
    spins, faces_next = np.abs(moves) < _STANDING, _faces_next(path)
    ways = moves if _slides(settings) else _ways(path)
    sharpest = np.where(faces_next[1:] & faces_next[:-1], _SHARPEST_LINE_RAD, _SHARPEST_CURVE_RAD)
    breaks = np.where(
        spins[1:] | spins[:-1],
        (spins[1:] != spins[:-1]) | (turns[1:] * turns[:-1] < 0),
        np.abs(np.angle(ways[1:] * ways[:-1].conj())) > sharpest,
    )
    cuts = [0, *(np.flatnonzero(breaks) + 1), len(moves)]
    return [path[first : last + 1] for first, last in pairwise(cuts) if last > first]


def is_spin(stretch: Floats) -> bool:
    return math.dist(stretch[0, :2], stretch[1, :2]) < _STANDING


def _along_its_line(path: Floats) -> Floats:
    """The same places, with each but the last facing the next."""
    path = path[np.append(np.abs(_steps(path)[0]) >= _STANDING, True)]
    path[:-1, 2] = np.angle(_steps(path)[0])
    return path


def manoeuvre_along(
    stretch: Floats, settings: FollowerSettings, limits: Limits, end_yaw: float | None
) -> Manoeuvre:
    """A stretch whose poses each face the next is a mere line, so its corners may be rounded.

    If the turn on the spot to `end_yaw` will shift the robot, the stretch ends that much aside.
    """
    moves, turns = _steps(stretch)
    spins = is_spin(stretch)
    along = np.append(0, np.abs(turns if spins else moves).cumsum())
    steps = min(max(math.ceil(along[-1] / _SPACING_M), _FEWEST_STEPS), _MOST_STEPS)
    places, spacing_m = np.linspace(0, along[-1], steps + 1, retstep=True)
    points = np.interp(places, along, stretch[:, 0] + 1j * stretch[:, 1])
    yaws = np.interp(places, along, stretch[0, 2] + np.append(0, turns.cumsum()))
    courses = speeds = np.zeros(len(places))
    if not spins:
        is_line = _faces_next(stretch).all()
        if is_line:
            window_m = _ROUNDING_M + _ROUNDING_S * settings.max_speed_m_s
            points = _averaged(points, round(min(window_m / 2 / spacing_m, steps)))
        if end_yaw is not None and limits.pivot_m:
            shift = limits.pivot_m * (np.exp(1j * end_yaw) - np.exp(1j * stretch[-2, 2]))
            shares = np.interp(places, [max(along[-1] - _SHIFTS_OVER_M, 0), along[-1]], [0, 1])
            points += shift * np.sin(shares * math.pi / 2) ** 2
        courses = np.unwrap(np.angle(np.gradient(points)))
        if is_line:
            yaws = courses
        elif not _slides(settings):  # noise in a recorded path upsets its yaws less than its steps
            courses = yaws + np.angle(_ways(stretch)[0]) - stretch[0, 2]
        speeds = _speeds(yaws, float(spacing_m), limits)
    samples = np.column_stack([points.real, points.imag, yaws, courses, speeds])
    return Manoeuvre(samples, float(along[-1]), spins)


def _speeds(yaws: Floats, spacing_m: float, limits: Limits) -> Floats:
    """As fast as each bend allows, and slow enough to brake for every later one and the end."""
    acceleration = _SHARE_OF_LIMITS * limits.acceleration_m_s2
    eased = _averaged(yaws, min(round(_BEND_M / spacing_m), len(yaws) - 1))
    radii_m = spacing_m / np.maximum(np.abs(np.gradient(eased)), 1e-12)
    squares = np.minimum(
        (_SHARE_OF_LIMITS * limits.turn_rad_s * radii_m) ** 2,
        limits.acceleration_m_s2 * radii_m,
    )
    if limits.steering_per_m_s < math.inf:
        eased = _averaged(yaws, min(round(SWING_M / 2 / spacing_m), len(yaws) - 1))
        swings_per_m2 = np.abs(np.gradient(np.gradient(eased))) / spacing_m**2 + 1e-9
        squares = np.minimum(
            squares, (_SHARE_OF_LIMITS * limits.steering_per_m_s / swings_per_m2) ** 2
        )
    squares[-1] = 0
    gained = 2 * acceleration * spacing_m * np.arange(len(yaws))
    return np.sqrt(np.maximum(np.minimum.accumulate((squares + gained)[::-1])[::-1] - gained, 0))


def _averaged(values: np.ndarray, reach: int) -> np.ndarray:
    """Over `reach` samples on each side. The ends stay where they are."""
    before, after = values[reach:0:-1], values[-2 : -reach - 2 : -1]
    padded = np.concatenate([2 * values[0] - before, values, 2 * values[-1] - after])
    sums = np.append(0, (padded - values[0]).cumsum())
    return values[0] + (sums[2 * reach + 1 :] - sums[: len(values)]) / (2 * reach + 1)


def _has_headings(path: Floats, settings: FollowerSettings) -> bool:
    """Whether this base can drive the path with the yaws that it gives."""
    if _slides(settings) or settings.motion_model == "car":
        return True
    if not (settings.allow_reversing or path[:-1, 2].any()):
        return False  # some planners leave every yaw at 0
    moves = _steps(path)[0]
    return bool(np.abs((moves / _ways(path)).imag).sum() <= _ASKEW_SHARE * np.abs(moves).sum())


def _slides(settings: FollowerSettings) -> bool:
    return settings.motion_model == "omnidirectional"


def _ways(path: Floats) -> np.ndarray:
    """The direction in which wheels would roll at each step: along its yaw, or against it."""
    ahead = np.exp(1j * path[:-1, 2])
    return np.where((_steps(path)[0] / ahead).real < 0, -ahead, ahead)


def _steps(path: Floats) -> tuple[np.ndarray, Floats]:
    """From each pose to the next: the move as a complex number, and the turn."""
    x, y, yaw = (path[1:] - path[:-1]).T
    return x + 1j * y, (yaw + math.pi) % math.tau - math.pi


def _faces_next(path: Floats) -> Mask:
    return np.abs(np.angle(_steps(path)[0] * np.exp(-1j * path[:-1, 2]))) < _STANDING
