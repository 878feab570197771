"""Choosing when to slow, wait, swerve or go, by trying each a few seconds ahead."""

from __future__ import annotations

import math

from astar_planner.follower.choices import Choice, beside_the_path, dodges, rest_of
from astar_planner.follower.rollout import Scene
from astar_planner.follower.steering import Steering
from astar_planner.geometry.pose import wrap_angle

_PAST_M, _PAST_S = 0.05, 0.2  # a rollout finds a block only to within one of its steps
_STRAY_M, _STRAY_AMONG_MOVERS_M = 0.06, 1.0
_NEGLIGIBLE_S = 0.05
# What a choice costs by itself. Changing it costs too, or noise would flip it from side to side.
_S_PER_M_ASIDE, _S_PER_RAD_CHANGED, _S_PER_SHARE_CHANGED = 0.1, 0.3, 0.1
_LAST_STRETCH_M, _S_PER_TOLERANCE_ASIDE = 1.0, 0.2
_DODGE_S, _NEW_DODGE_S = 0.05, 0.1

Offer = tuple[Choice, float]  # with what it costs by itself


class LookAhead:
    """Holds the choice that loses the least time."""

    def __init__(self) -> None:
        self.choice = Choice()
        self._course: float | None = None  # on the map, so that it outlasts a change of path

    @property
    def is_yielding(self) -> bool:
        return self.choice.dodge_s > 0

    def choose(
        self, scene: Scene, steering: Steering, top_m_s: float, may_swerve: bool, tolerance_m: float
    ) -> None:
        stray_m = _STRAY_AMONG_MOVERS_M + abs(steering.aside_m) if scene.has_movers else _STRAY_M
        plain = Choice(0.0, top_m_s, stray_m)
        scene.cost_s(steering, plain, top_m_s, tolerance_m, math.inf)
        is_risky, blocked_at_m = scene.risk_s > _NEGLIGIBLE_S, scene.blocked_at_m
        if not (is_risky or scene.is_tight):
            self.choice, self._course = plain, None
            return

        offers = self._offers_beside_the_path(
            steering, plain, blocked_at_m, may_swerve, tolerance_m
        )
        past_m = -math.inf
        if is_risky and not steering.is_spin:
            offers = [
                *((dodge, _DODGE_S) for dodge in rest_of(self.choice, top_m_s)),
                *offers,
                *((dodge, _NEW_DODGE_S) for dodge in dodges(plain, steering.yaw)),
            ]
        elif blocked_at_m < math.inf:  # short of it, weaving would pass for a way to keep moving
            past_m = min(
                blocked_at_m + _PAST_M + _PAST_S * top_m_s, steering.length_m - tolerance_m
            )

        best_s = math.inf
        for choice, cost_s in offers:
            cost_s += scene.cost_s(steering, choice, top_m_s, tolerance_m, best_s - cost_s)
            stops = choice.top_m_s == 0 or choice.stop_at_m < math.inf
            if cost_s < best_s and (stops or scene.reached_m > past_m):
                self.choice, best_s = choice, cost_s
        self._course = None if self.is_yielding else steering.course(self.choice.offset_m)

    def _offers_beside_the_path(
        self,
        steering: Steering,
        plain: Choice,
        blocked_at_m: float,
        may_swerve: bool,
        tolerance_m: float,
    ) -> list[Offer]:
        last, choices = self.choice, beside_the_path(plain, blocked_at_m, may_swerve)
        if blocked_at_m < math.inf:
            choices.append(Choice(last.offset_m))
        course = steering.course(0.0) if self._course is None else self._course
        s_per_m_aside = _S_PER_M_ASIDE
        if steering.left_m < _LAST_STRETCH_M:
            s_per_m_aside += _S_PER_TOLERANCE_ASIDE / tolerance_m

        def cost_s(choice: Choice) -> float:
            return (
                s_per_m_aside * abs(choice.offset_m)
                + _S_PER_RAD_CHANGED * abs(wrap_angle(steering.course(choice.offset_m) - course))
                + _S_PER_SHARE_CHANGED * abs(choice.top_m_s - last.top_m_s) / plain.top_m_s
            )

        # The last choice goes first: it is likely the best, and then cuts the others short.
        choices.sort(key=lambda choice: choice[:2] != last[:2])
        return [(choice, cost_s(choice)) for choice in choices]
