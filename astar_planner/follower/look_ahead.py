"""Choosing when to slow, wait, swerve or go, by trying each a few seconds ahead."""

from __future__ import annotations

import math
from typing import NamedTuple

from astar_planner.follower.rollout import Scene
from astar_planner.follower.steering import Steering
from astar_planner.geometry.pose import wrap_angle

# Pose error can put the path a few centimetres into something that the lidar sees.
_NUDGES_M = 0.0, -0.03, 0.03, -0.06, 0.06
# The widest are for their steep angle: the planner moves the path once the robot is a metre off it.
_SWERVES_M = tuple(side * m for m in (0.12, 0.25, 0.45, 0.7, 1.0, 1.5, 2.4) for side in (-1, 1))
_TO_THE_MIDDLE_M, _ROUND_A_BLOCK_M = 0.12, 0.45  # a longer way round is for the planner to find
_SHARES_OF_SPEED = 1.0, 0.7, 0.4
_CREEP_M_S = 0.1
_STAND_OFF_M, _STAND_OFF_S = 0.3, 1.5
_PAST_M, _PAST_S = 0.05, 0.2  # a rollout finds a block only to within one of its steps
_STRAY_M, _STRAY_AMONG_MOVERS_M = 0.06, 0.4
_NEGLIGIBLE_S = 0.05
# What a choice costs by itself. Changing it costs too, or noise would flip it from side to side.
_S_PER_M_ASIDE, _S_PER_RAD_CHANGED, _S_PER_SHARE_CHANGED = 0.1, 0.3, 0.1
_LAST_STRETCH_M, _S_PER_TOLERANCE_ASIDE = 1.0, 0.2


class Choice(NamedTuple):
    """The default is to brake."""

    offset_m: float = 0.0  # to the left of the path
    top_m_s: float = 0.0
    stray_m: float = 0.0  # how far it may run wide while it turns to its course
    stop_at_m: float = math.inf  # along the manoeuvre


class LookAhead:
    """Holds the choice that loses the least time."""

    def __init__(self) -> None:
        self.choice, self.is_yielding = Choice(), False
        self._course: float | None = None  # on the map, so that it outlasts a change of path

    def choose(
        self, scene: Scene, steering: Steering, top_m_s: float, may_swerve: bool, tolerance_m: float
    ) -> None:
        stray_m = _STRAY_AMONG_MOVERS_M + abs(steering.aside_m) if scene.has_movers else _STRAY_M
        plain = Choice(0.0, top_m_s, stray_m)
        scene.cost_s(steering, plain, top_m_s, tolerance_m, math.inf)
        is_risky = scene.risk_s > _NEGLIGIBLE_S
        if not (is_risky or scene.is_tight):
            self.choice, self.is_yielding, self._course = plain, False, None
            return

        choices = self._choices(plain, is_risky, scene.blocked_at_m, may_swerve)
        # Short of a block, weaving would pass for a way to keep moving.
        past_m = -math.inf if is_risky or scene.blocked_at_m == math.inf else scene.blocked_at_m
        past_m = min(past_m + _PAST_M + _PAST_S * top_m_s, steering.length_m - tolerance_m)
        last, best_s = self.choice, math.inf
        course = steering.course(0.0) if self._course is None else self._course
        s_per_m_aside = _S_PER_M_ASIDE
        if steering.left_m < _LAST_STRETCH_M:
            s_per_m_aside += _S_PER_TOLERANCE_ASIDE / tolerance_m
        # The last choice goes first: it is likely the best, and then cuts the others short.
        for choice in sorted(choices, key=lambda each: each[:2] != last[:2]):
            cost_s = (
                s_per_m_aside * abs(choice.offset_m)
                + _S_PER_RAD_CHANGED * abs(wrap_angle(steering.course(choice.offset_m) - course))
                + _S_PER_SHARE_CHANGED * abs(choice.top_m_s - last.top_m_s) / top_m_s
            )
            cost_s += scene.cost_s(steering, choice, top_m_s, tolerance_m, best_s - cost_s)
            stops = choice.top_m_s == 0 or choice.stop_at_m < math.inf
            if cost_s < best_s and (stops or scene.reached_m > past_m):
                self.choice, best_s = choice, cost_s
        offset_m, speed_m_s = self.choice[:2]
        self.is_yielding = is_risky and (speed_m_s < top_m_s or offset_m not in _NUDGES_M)
        self._course = steering.course(offset_m)

    def _choices(
        self, plain: Choice, is_risky: bool, blocked_at_m: float, may_swerve: bool
    ) -> list[Choice]:
        """Where the way is only tight, it merely looks for the middle."""
        is_blocked = blocked_at_m < math.inf
        is_hindered, top_m_s = is_risky or is_blocked, plain.top_m_s
        widest_m = math.inf if is_risky else _ROUND_A_BLOCK_M if is_blocked else _TO_THE_MIDDLE_M
        offsets_m = _NUDGES_M + tuple(m for m in _SWERVES_M if may_swerve and abs(m) <= widest_m)
        choices = [
            Choice(offset_m, share * top_m_s, plain.stray_m + abs(offset_m))
            for offset_m in offsets_m
            for share in _SHARES_OF_SPEED[: None if is_hindered else 1]
        ]
        if is_blocked:  # with no straying, it turns before it drives
            choices += [Choice(offset_m, top_m_s) for offset_m in offsets_m]
            stand_off_m = min(_STAND_OFF_M, _STAND_OFF_S * top_m_s)
            choices.append(plain._replace(stop_at_m=blocked_at_m - stand_off_m))
        if is_risky:
            choices += [Choice(offset_m, min(_CREEP_M_S, top_m_s / 2)) for offset_m in offsets_m]
        return [*choices, Choice(self.choice.offset_m)] if is_hindered else choices
