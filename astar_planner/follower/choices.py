"""What the follower may choose to do for the next few seconds."""

from __future__ import annotations

import math
from typing import NamedTuple

ONLY_TURNING_M_S = 1e-30  # as good as standing, but 0 would stop the turn too

# Pose error can put the path a few centimetres into something that the lidar sees.
_NUDGES_M = 0.0, -0.03, 0.03, -0.06, 0.06
_TO_THE_MIDDLE_M = -0.12, 0.12
_ROUND_A_BLOCK_M = -0.25, 0.25, -0.45, 0.45  # a longer way round is for the planner to find
_SHARES_OF_SPEED = 1.0, 0.7, 0.4
_STAND_OFF_M, _STAND_OFF_S = 0.3, 1.5

_DODGE_TURNS = 0.0, *(side * rad for rad in (0.25, 0.5, 0.9, 1.4, 2.2) for side in (-1, 1))
_DODGE_SHARES_OF_SPEED = 1.0, 0.6, 0.3, ONLY_TURNING_M_S
_DODGES_S = 0.8, 1.6, 3.0
_SOONER_S, _LATER_S = 0.1, 0.3


class Choice(NamedTuple):
    """The default is to brake."""

    offset_m: float = 0.0  # to the left of the path
    top_m_s: float = 0.0
    stray_m: float = 0.0  # how far it may run wide while it turns to its course
    stop_at_m: float = math.inf  # along the manoeuvre
    # A dodge keeps a heading on the map for a while, and then rejoins the path at full speed.
    # It owes nothing to the path, so the planner may move that meanwhile.
    dodge_yaw: float = 0.0
    dodge_s: float = 0.0


def beside_the_path(plain: Choice, blocked_at_m: float, may_swerve: bool) -> list[Choice]:
    """Where the way is only tight, these merely look for its middle."""
    is_blocked, top_m_s = blocked_at_m < math.inf, plain.top_m_s
    offsets_m = list(_NUDGES_M)
    if may_swerve:
        offsets_m += _TO_THE_MIDDLE_M
    if may_swerve and is_blocked:
        offsets_m += _ROUND_A_BLOCK_M
    choices = [
        Choice(offset_m, share * top_m_s, plain.stray_m + abs(offset_m))
        for offset_m in offsets_m
        for share in _SHARES_OF_SPEED[: None if is_blocked else 1]
    ]
    if is_blocked:  # with no straying, it turns before it drives
        choices += [Choice(offset_m, top_m_s) for offset_m in offsets_m]
        stand_off_m = min(_STAND_OFF_M, _STAND_OFF_S * top_m_s)
        choices.append(plain._replace(stop_at_m=blocked_at_m - stand_off_m))
    return choices


def dodges(plain: Choice, yaw: float) -> list[Choice]:
    return [
        Choice(0.0, share * plain.top_m_s, plain.stray_m, math.inf, yaw + turn, seconds)
        for turn in _DODGE_TURNS
        for share in _DODGE_SHARES_OF_SPEED
        for seconds in _DODGES_S
    ]


def rest_of(dodge: Choice, top_m_s: float) -> list[Choice]:
    """A dodge that is under way, as it was meant to end and a little later."""
    if dodge.dodge_s <= 0:
        return []
    dodge = dodge._replace(top_m_s=min(dodge.top_m_s, top_m_s))
    left_s = dodge.dodge_s - _SOONER_S, dodge.dodge_s + _LATER_S
    return [dodge._replace(dodge_s=seconds) for seconds in left_s if seconds > 0]
