"""The numbers that describe a base, and their least-squares fit to its recent moves."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from astar_planner.common.arrays import Floats, Mask
from astar_planner.follower.base.motor_log import MotorLog

WIDEST_DEAD_BAND_M_S = 0.1
Bounds = dict[str, tuple[float, float]]
BOUNDS = {"speed_gain": (0.3, 1.3), "turn_gain": (0.3, 1.3), "pivot_m": (-0.5, 0.5)}
CAR_BOUNDS = BOUNDS | {"turn_gain": (0.8, 1.3)}  # one that turns less than that is slow to steer
_METRES_PER_RADIAN = 0.5
# A better fit is chance unless it saves the misfit of this many moves, and this many square metres.
_CHANCE_MOVES, _CHANCE_M2 = 12, 2e-5
_ALIKE = 0.025  # a gain this near to 1, or a pivot this near to the origin, is taken for that
_WEIGHT_OF_HELD_GAIN_M2 = 2e-3


class Traits(NamedTuple):
    """The defaults are the first guess: a base that obeys, but as late as a Neato."""

    response_s: float = 0.4  # a delay, and then the lag
    lag_s: float = 0.1
    lasts_s: float = 0.5  # how long it keeps to a command if no other comes
    dead_band_m_s: float = 0.0  # a wheel that is asked for less stands still
    half_track_m: float = 0.16
    cap_m_s: float = math.inf  # a faster command brings no more speed
    steering_per_m_s: float = math.inf  # how fast a car's curvature can change
    speed_gain: float = 1.0
    turn_gain: float = 1.0
    pivot_m: float = 0.0  # how far ahead of its origin it turns


# The values that are tried. Where several fit alike the first wins, so the least hindering lead.
CANDIDATES = {
    "response_s": np.arange(0, 0.81, 0.1),
    "lag_s": (0, 0.1, 0.2, 0.35),
    "lasts_s": (0.5, 0.25, 1, math.inf),
    "dead_band_m_s": np.linspace(0, WIDEST_DEAD_BAND_M_S, 11),
    "half_track_m": (0.35, 0.27, 0.2, 0.16, 0.13, 0.1, 0.08),
    "cap_m_s": (math.inf, 1.1, 1.05, 0.95, 0.9, 0.8, 0.6, 0.4),  # times the cap or fastest command
    "steering_per_m_s": (math.inf, 8, 5, 3.5, 2.5, 1.8, 1.3, 0.9, 0.6, 0.4),
}


def fit_trait(
    log: MotorLog, held: Traits, name: str, values: Floats, bounds: Bounds
) -> tuple[Traits, bool]:
    """With the value that fits best, if it beats the held one by more than chance. Also whether
    the moves rule out most others. Each value gets the gains that suit it."""
    candidates = [held._replace(**{name: value}) for value in values.tolist()] + [held]
    speed, turn = _regressions(log.products(candidates))
    misfits = _solved(speed, held.speed_gain, bounds["speed_gain"])[1]
    misfits += _solved(turn, held.turn_gain, bounds["turn_gain"])[1]
    is_worse = _is_worse(misfits, misfits.min(), len(log))
    best = np.argmax(misfits <= misfits.min() + 1e-12) if is_worse[-1] else -1
    return candidates[best], bool(is_worse[-1] or is_worse.mean() > 0.5)


def fit_gain(log: MotorLog, held: Traits, name: str, bounds: Bounds) -> tuple[Traits, bool]:
    """The same for a gain or the pivot, which need no search."""
    products = log.products([held])[0]
    if name == "pivot_m":
        # An error in the pose's yaw also shows as a slide, but in step with the travel ahead.
        terms = np.array([[0, -held.turn_gain, 0, 0, 0, 0], [0, 0, -held.speed_gain, 0, 0, 1]])
        products -= np.outer(products[0], products[0]) / (products[0, 0] + _CHANCE_M2)
        (xx, xy), (_, yy) = terms @ products @ terms.T
        sums = np.array([xx, xy, yy])
    else:
        sums = _regressions(products)[name == "turn_gain"]
    old = getattr(held, name)
    value, misfit = _solved(sums, old, bounds[name])
    if _is_worse(_solved(sums, old, (old, old))[1], misfit, len(log)):
        plain = Traits._field_defaults[name]
        held = held._replace(
            **{name: round(float(value), 2) if abs(value - plain) > _ALIKE else plain}
        )
    return held, bool(_is_worse(misfit + 0.1**2 * sums[0], misfit, len(log)))


def _regressions(products: Floats) -> tuple[Floats, Floats]:
    """For speed and for turn, the sums of modelled², modelled times observed, and observed²."""
    sums = products.T
    speed = [sums[0, 0] + sums[2, 2], sums[0, 3] + sums[2, 5], sums[3, 3]]
    speed[2] = speed[2] + sums[5, 5] * (sums[2, 2] > 0)  # unasked, a slide is the pivot's doing
    return np.array(speed), _METRES_PER_RADIAN**2 * sums[(1, 1, 4), (1, 4, 4)]


def _solved(sums: Floats, held: float, bounds: tuple[float, float]) -> tuple[Floats, Floats]:
    """The best factor within the bounds, and its misfit."""
    xx, xy, yy = sums
    value = (xy + _WEIGHT_OF_HELD_GAIN_M2 * held) / (xx + _WEIGHT_OF_HELD_GAIN_M2)
    value = np.minimum(np.maximum(value, bounds[0]), bounds[1])
    return value, yy - 2 * value * xy + value**2 * xx


def _is_worse(misfit: Floats, best: Floats, moves: int) -> Mask:
    return misfit > best * (1 + _CHANCE_MOVES / max(moves, 1)) + _CHANCE_M2
