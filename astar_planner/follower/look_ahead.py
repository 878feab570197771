"""Choosing when to slow, wait, swerve or go, by trying each a few seconds ahead."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

from astar_planner.follower.rollout import Scene
from astar_planner.follower.settings import FollowerSettings
from astar_planner.follower.steering import Steering

_ONLY_TURNING_M_S = 1e-30  # as good as standing, but 0 would stop the turn too
_EVERY_S = 0.09
_NEGLIGIBLE_S = 0.05
_STRAY_M, _STRAY_AMONG_MOVERS_M = 0.06, 1.0
_STAND_OFF_M, _STAND_OFF_S = 0.3, 1.5

# Pose error can put the path a few centimetres into something that the lidar sees.
_NUDGES_M = 0.0, -0.03, 0.03, -0.06, 0.06
_SLOWER = 0.75, 0.55, 0.35

# Dodges, as turns, shares of the top speed and durations.
_TURNS = 0.0, *(side * rad for rad in (0.25, 0.5, 0.9, 1.4, 2.2) for side in (-1, 1))
_DODGES = [*product(_TURNS, (1.0, 0.6, 0.3, _ONLY_TURNING_M_S), (0.8, 1.6, 3.0))]
_RETREATS = [*product((0.0, -0.5, 0.5, -1.2, 1.2), (-0.5,), (0.8, 1.6))]
_REFINEMENTS = [(0.0, 0.0, 0.0), (0, 0, 0.4), (0, 0, -0.3), (-0.1, 0, 0), (0.1, 0, 0)]
_REFINEMENTS += (0, -0.15, 0), (0, 0.15, 0)
_LONGEST_RETREAT_M = 1.0

# What a choice costs by itself. Changing it costs too, or noise would flip it from side to side.
# Each mover adds to that noise, so in a crowd a change costs more.
_S_PER_M_ASIDE, _S_PER_RAD_CHANGED = 0.1, 0.3
_DODGE_S, _NEW_DODGE_S = 0.05, 0.1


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


Offer = tuple[Choice, float]  # with what it costs by itself


class LookAhead:
    """Holds the choice that loses the least time."""

    def __init__(self) -> None:
        self.choice, self._chosen_s = Choice(), -math.inf
        self._steering: Steering | None = None
        self._trail_m = 0.0  # a retreat goes only over floor that the robot has just driven

    @property
    def is_yielding(self) -> bool:
        return self.choice.dodge_s > 0

    def choose(
        self,
        scene: Scene,
        steering: Steering,
        top_m_s: float,
        sees_behind: Callable[[], bool],
        settings: FollowerSettings,
        now_s: float,
    ) -> Choice:
        elapsed_s, tolerance_m = min(now_s - self._chosen_s, 0.5), settings.arrival_tolerance_m
        if elapsed_s < _EVERY_S and steering is self._steering:
            return self.choice
        self._chosen_s, self._steering = now_s, steering
        self._trail_m = min(
            max(self._trail_m + elapsed_s * steering.forward_m_s, 0), _LONGEST_RETREAT_M
        )

        stray_m = _STRAY_AMONG_MOVERS_M + abs(steering.aside_m) if scene.movers else _STRAY_M
        plain = Choice(0.0, top_m_s, stray_m)
        scene.cost_s(steering, plain, top_m_s, tolerance_m, math.inf)
        is_risky, blocked_at_m = scene.risk_s > _NEGLIGIBLE_S, scene.blocked_at_m
        if not (is_risky or scene.is_tight):
            self.choice = plain
            return plain

        # The last dodge is likely the best, and going first it cuts the others short.
        may_retreat = is_risky and self._trail_m > 0 and sees_behind()
        offers = self._refined(scene, top_m_s, elapsed_s, may_retreat) if is_risky else []
        offers += [
            (Choice(offset_m, top_m_s, stray_m + abs(offset_m)), _S_PER_M_ASIDE * abs(offset_m))
            for offset_m in _NUDGES_M
        ]
        if blocked_at_m < math.inf:
            stop_at_m = blocked_at_m - min(_STAND_OFF_M, _STAND_OFF_S * top_m_s)
            offers += (plain._replace(stop_at_m=stop_at_m), 0.0), (Choice(), 0.0)
            offers.append((plain._replace(stray_m=0.0), 0.0))  # it turns before it drives
        if is_risky and not steering.is_spin:
            offers += [(plain._replace(top_m_s=share * top_m_s), 0.0) for share in _SLOWER]
            offers += [
                (
                    Choice(0.0, share * top_m_s, stray_m, math.inf, steering.yaw + turn, lasts_s),
                    scene.crowding * (_NEW_DODGE_S + _S_PER_RAD_CHANGED * abs(turn)),
                )
                for turn, share, lasts_s in _DODGES + _RETREATS * may_retreat
            ]

        best_s = math.inf
        for choice, cost_s in offers:
            cost_s += scene.cost_s(steering, choice, top_m_s, tolerance_m, best_s - cost_s)
            if cost_s < best_s:
                self.choice, best_s = choice, cost_s
        return self.choice

    def _refined(
        self, scene: Scene, top_m_s: float, elapsed_s: float, may_retreat: bool
    ) -> list[Offer]:
        """The rest of a dodge that is under way, and small changes to it."""
        last, offers = self.choice, []
        for turn, share, seconds in _REFINEMENTS if self.is_yielding else ():
            m_s = min(max(last.top_m_s + share * top_m_s, -top_m_s / 2 * may_retreat), top_m_s)
            dodge = last._replace(
                top_m_s=m_s or _ONLY_TURNING_M_S,
                dodge_yaw=last.dodge_yaw + turn,
                dodge_s=last.dodge_s - elapsed_s + seconds,
            )
            if dodge.dodge_s > 0:
                offers.append((dodge, _DODGE_S + scene.crowding * _S_PER_RAD_CHANGED * abs(turn)))
        return offers
