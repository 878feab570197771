"""Choosing when to slow, wait, swerve or go, by trying each a few seconds ahead."""

from __future__ import annotations

import math
from itertools import product
from typing import NamedTuple

from astar_planner.follower.rollout import Scene
from astar_planner.follower.settings import FollowerSettings
from astar_planner.follower.steering import Steering
from astar_planner.geometry.pose import wrap_angle

ONLY_TURNING_M_S = 1e-30  # as good as standing, but 0 would stop the turn too
_EVERY_S = 0.09
_NEGLIGIBLE_S = 0.05
_CROWD = 3  # among this many movers, it also dodges what stands
_STRAY_M, _STRAY_AMONG_MOVERS_M = 0.06, 1.0
_STAND_OFF_M, _STAND_OFF_S = 0.3, 1.5
_PAST_M, _PAST_S = 0.05, 0.2  # a rollout finds a block only to within one of its steps

# Pose error can put the path a few centimetres into something that the lidar sees.
_NUDGES_M = 0.0, -0.03, 0.03, -0.06, 0.06
_TO_THE_MIDDLE_M = -0.12, 0.12
_ROUND_A_BLOCK_M = -0.25, 0.25, -0.45, 0.45  # a longer way round is for the planner to find
_SLOWER = 0.75, 0.55, 0.35

# Dodges, as turns, shares of the top speed and durations.
_TURNS = 0.0, *(side * rad for rad in (0.25, 0.5, 0.9, 1.4, 2.2) for side in (-1, 1))
_DODGES = [*product(_TURNS, (1.0, 0.6, 0.3, ONLY_TURNING_M_S), (0.8, 1.6, 3.0))]
_RETREATS = [*product((0.0, -0.5, 0.5, -1.2, 1.2), (-0.5,), (0.8, 1.6))]
_REFINEMENTS = [(0.0, 0.0, 0.0), (0, 0, 0.4), (0, 0, -0.3), (-0.1, 0, 0), (0.1, 0, 0)]
_REFINEMENTS += (0, -0.15, 0), (0, 0.15, 0)
_LONGEST_RETREAT_M = 1.0

# What a choice costs by itself. Changing it costs too, or noise would flip it from side to side.
_S_PER_M_ASIDE, _S_PER_RAD_CHANGED = 0.1, 0.3
_LAST_STRETCH_M, _S_PER_TOLERANCE_ASIDE = 1.0, 0.2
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


class Room(NamedTuple):
    """Where the robot knows enough of the floor to leave its path."""

    beside: bool
    behind: bool


Offer = tuple[Choice, float]  # with what it costs by itself


class LookAhead:
    """Holds the choice that loses the least time."""

    def __init__(self) -> None:
        self.choice, self._chosen_s = Choice(), -math.inf
        self._steering: Steering | None = None
        self._course: float | None = None  # on the map, so that it outlasts a change of path
        self._trail_m = 0.0  # a retreat goes only over floor that the robot has just driven

    @property
    def is_yielding(self) -> bool:
        return self.choice.dodge_s > 0

    def choose(
        self,
        scene: Scene,
        steering: Steering,
        top_m_s: float,
        room: Room,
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
        is_risky = scene.risk_s > _NEGLIGIBLE_S or (scene.is_tight and len(scene.movers) >= _CROWD)
        blocked_at_m = scene.blocked_at_m
        if not (is_risky or scene.is_tight):
            self.choice, self._course = plain, None
            return plain

        offers = self._beside_the_path(steering, plain, blocked_at_m, room.beside, tolerance_m)
        past_m = -math.inf
        if is_risky and not steering.is_spin:
            may_retreat = room.behind and self._trail_m > 0
            offers = [*self._refined(top_m_s, elapsed_s, may_retreat), *offers]
            offers += [(plain._replace(top_m_s=share * top_m_s), 0.0) for share in _SLOWER]
            offers += [
                (
                    Choice(0.0, share * top_m_s, stray_m, math.inf, steering.yaw + turn, lasts_s),
                    _NEW_DODGE_S + _S_PER_RAD_CHANGED * abs(turn),
                )
                for turn, share, lasts_s in _DODGES + _RETREATS * may_retreat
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
        return self.choice

    def _refined(self, top_m_s: float, elapsed_s: float, may_retreat: bool) -> list[Offer]:
        """The rest of a dodge that is under way, and small changes to it."""
        last, offers = self.choice, []
        for turn, share, seconds in _REFINEMENTS if self.is_yielding else ():
            m_s = min(max(last.top_m_s + share * top_m_s, -top_m_s / 2 * may_retreat), top_m_s)
            dodge = last._replace(
                top_m_s=m_s or ONLY_TURNING_M_S,
                dodge_yaw=last.dodge_yaw + turn,
                dodge_s=last.dodge_s - elapsed_s + seconds,
            )
            if dodge.dodge_s > 0:
                offers.append((dodge, _DODGE_S + _S_PER_RAD_CHANGED * abs(turn)))
        return offers

    def _beside_the_path(
        self,
        steering: Steering,
        plain: Choice,
        blocked_at_m: float,
        may_swerve: bool,
        tolerance_m: float,
    ) -> list[Offer]:
        """Where the way is only tight, these merely look for its middle."""
        last, top_m_s, is_blocked = self.choice, plain.top_m_s, blocked_at_m < math.inf
        offsets_m = _NUDGES_M + (_TO_THE_MIDDLE_M + _ROUND_A_BLOCK_M * is_blocked) * may_swerve
        choices = [
            Choice(offset_m, top_m_s, plain.stray_m + abs(offset_m)) for offset_m in offsets_m
        ]
        if is_blocked:  # with no straying, it turns before it drives
            choices += [Choice(offset_m, top_m_s) for offset_m in offsets_m]
            stand_off_m = min(_STAND_OFF_M, _STAND_OFF_S * top_m_s)
            choices += plain._replace(stop_at_m=blocked_at_m - stand_off_m), Choice(last.offset_m)
        course = steering.course(0.0) if self._course is None else self._course
        s_per_m_aside = _S_PER_M_ASIDE
        if steering.left_m < _LAST_STRETCH_M:
            s_per_m_aside += _S_PER_TOLERANCE_ASIDE / tolerance_m

        def cost_s(choice: Choice) -> float:
            turn = wrap_angle(steering.course(choice.offset_m) - course)
            return s_per_m_aside * abs(choice.offset_m) + _S_PER_RAD_CHANGED * abs(turn)

        # The last choice goes first: it is likely the best, and then cuts the others short.
        choices.sort(key=lambda choice: choice[:2] != last[:2])
        return [(choice, cost_s(choice)) for choice in choices]
