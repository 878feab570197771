"""Choosing when to slow, wait, swerve or go, by trying each a few seconds ahead."""

from __future__ import annotations

import math
from typing import NamedTuple

from astar_planner.follower.rollout import Scene
from astar_planner.follower.settings import FollowerSettings
from astar_planner.follower.steering import Steering

# Pose error can put the path a few centimetres into something that the lidar sees.
_NUDGES_M = 0.0, -0.03, 0.03, -0.06, 0.06
_SWERVES_M = tuple(side * m for m in (0.12, 0.25, 0.45, 0.7, 1.0, 1.4) for side in (-1, 1))
_SHARES_OF_SPEED = 1.0, 0.7, 0.4
_CREEP_M_S = 0.1
_NEGLIGIBLE_S = 0.02
# What a choice costs by itself. Changing it costs too, or noise would flip it from side to side.
_S_PER_M_ASIDE, _S_PER_RAD_CHANGED, _S_PER_SHARE_CHANGED = 0.1, 0.3, 0.1
_LAST_STRETCH_M = 1.0


class Choice(NamedTuple):
    offset_m: float = 0.0  # to the left of the path
    top_m_s: float = 0.0
    course: float | None = None
    is_yielding: bool = False


def choose(
    scene: Scene,
    steering: Steering,
    top_m_s: float,
    may_swerve: bool,
    last: Choice,
    settings: FollowerSettings,
) -> Choice:
    """The offset from the path and the speed that lose the least time."""
    near_end_m = settings.arrival_tolerance_m
    scene.cost_s(steering, 0.0, top_m_s, top_m_s, near_end_m, math.inf)
    is_risky = scene.risk_s > _NEGLIGIBLE_S
    if not (is_risky or scene.is_tight):
        return Choice(0.0, top_m_s)
    offsets_m = _NUDGES_M + _SWERVES_M[: None if is_risky or scene.is_blocked else 2] * may_swerve
    speeds_m_s = [top_m_s]
    if is_risky or scene.is_blocked:
        speeds_m_s = [share * top_m_s for share in _SHARES_OF_SPEED]
        speeds_m_s.append(min(_CREEP_M_S, 0.2 * top_m_s))
    last_course = steering.course(0.0) if last.course is None else last.course
    s_per_m_aside = _S_PER_M_ASIDE + (steering.left_m < _LAST_STRETCH_M) * 0.2 / near_end_m

    best, best_s = (0.0, 0.0), math.inf
    options = [(offset_m, speed) for offset_m in offsets_m for speed in speeds_m_s]
    waiting = min(offsets_m, key=lambda offset_m: abs(offset_m - last.offset_m))
    for offset_m, speed in sorted([*options, (waiting, 0.0)], key=last[:2].__ne__):
        turn = math.remainder(steering.course(offset_m) - last_course, math.tau)
        cost_s = (
            s_per_m_aside * abs(offset_m)
            + _S_PER_RAD_CHANGED * abs(turn)
            + _S_PER_SHARE_CHANGED * abs(speed - last.top_m_s) / top_m_s
        )
        cost_s += scene.cost_s(steering, offset_m, speed, top_m_s, near_end_m, best_s - cost_s)
        if cost_s < best_s:
            best, best_s = (offset_m, speed), cost_s
    offset_m, speed = best
    gives_way = speed < top_m_s or offset_m not in _NUDGES_M
    return Choice(offset_m, speed, steering.course(offset_m), is_risky and gives_way)
