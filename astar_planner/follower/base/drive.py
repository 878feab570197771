"""From the velocity that the follower wants to the command that makes this base do it."""

from __future__ import annotations

import math

from astar_planner.follower.base.model import BaseModel
from astar_planner.follower.base.traits import WIDEST_DEAD_BAND_M_S
from astar_planner.follower.settings import FollowerSettings, Limits
from astar_planner.follower.velocity import Velocity, towards

_BEYOND = 1.1  # commands go this far past a learned limit, so that a wrong one shows
_PROBE_EVERY_S = 1.8  # if the pose is what failed, each probe really moves the robot
# Pulses never test a dead band, so this much of each stretch of creeping goes without them.
_UNPULSED_S, _CREEP_S = 0.5, 5.0


class BaseDrive:
    def __init__(self, base: BaseModel) -> None:
        self._base = base
        self.command = Velocity()
        self._mean = Velocity()  # of the commands: with no pulses, and slowing after a halt
        self.is_halting = False  # the base was told to stop at once, and may yet be rolling
        self._owed_m_s, self._crept_s = [0.0, 0.0], 0.0
        self._probe_s, self._probe_left_m = math.inf, 0.0

    @property
    def velocity(self) -> Velocity:
        """What the base makes of the last commands."""
        return self._velocity_of(self._mean)

    def limits(self, settings: FollowerSettings, limit_m_s: float) -> Limits:
        """What the base does when its commands keep to the settings and to a speed limit."""
        traits = self._base.traits
        speed, turn = min(traits.speed_gain, 1), min(traits.turn_gain, 1)
        top_m_s = min(settings.max_speed_m_s, limit_m_s)
        return Limits(
            min(speed * top_m_s, _BEYOND * traits.speed_gain * traits.cap_m_s),
            turn * settings.max_turn_rad_s,
            speed * settings.acceleration_m_s2,
            turn * settings.turn_acceleration_rad_s2,
            _BEYOND * traits.steering_per_m_s * traits.turn_gain / traits.speed_gain,
            traits.pivot_m,
        )

    def halt(self) -> None:
        self.command, self.is_halting = Velocity(), any(self._mean)

    def send(
        self, velocity: Velocity | None, settings: FollowerSettings, now_s: float, period_s: float
    ) -> None:
        """None halts. The model is then told of the weakest braking that the settings allow."""
        base = self._base
        if velocity is None and not base.is_stalled:
            steps = settings.acceleration_m_s2, settings.turn_acceleration_rad_s2
            self._mean = self._mean.towards(Velocity(), *(period_s * step for step in steps))
            self.halt()
            base.command(now_s, self._mean)
            return
        gains = base.traits.speed_gain, base.traits.turn_gain
        mean = (velocity or Velocity()).times(*(1 / gain for gain in gains))
        if settings.motion_model == "car":  # no gain may take the wheels past their lock
            most_rad_s = mean.speed_m_s / settings.min_turning_radius_m
            mean = mean._replace(turn_rad_s=towards(0, mean.turn_rad_s, most_rad_s))
        self._mean, self.is_halting = self._probing(mean, now_s, period_s), False
        self.command = self._pulsed(self._mean, period_s)
        base.command(now_s, self.command)

    def _probing(self, command: Velocity, now_s: float, period_s: float) -> Velocity:
        """A stalled base gets only a short, slow move now and then, until one is seen to act."""
        if not self._base.is_stalled:
            self._probe_s, self._probe_left_m = now_s - _PROBE_EVERY_S / 2, 0.0
            return command
        if now_s - self._probe_s >= _PROBE_EVERY_S and self._probe_left_m <= 0:
            self._probe_s, self._probe_left_m = now_s, self._base.visible_m
        pace_m_s = self._pace_m_s(command)
        if self._probe_left_m <= 0 or pace_m_s < 1e-3:
            return Velocity()
        command = command.times(_BEYOND * WIDEST_DEAD_BAND_M_S / pace_m_s)
        self._probe_left_m -= self._base.size_m(self._velocity_of(command).over(period_s))
        return command

    def _velocity_of(self, command: Velocity) -> Velocity:
        return command.times(self._base.traits.speed_gain, self._base.traits.turn_gain)

    def _pace_m_s(self, command: Velocity) -> float:
        """Of the fastest wheel."""
        return command.speed_m_s + self._base.traits.half_track_m * abs(command.turn_rad_s)

    def _pulsed(self, command: Velocity, period_s: float) -> Velocity:
        """What lies within the dead band is sent as pulses just above it, with the same mean."""
        base = self._base
        least_m_s, pace_m_s = _BEYOND * base.traits.dead_band_m_s, self._pace_m_s(command)
        is_creep = 0 < pace_m_s < base.traits.dead_band_m_s
        self._crept_s += is_creep * period_s
        if not least_m_s or (is_creep and self._crept_s % _CREEP_S < _UNPULSED_S):
            return command
        if not base.is_differential:
            return command.times(self._pulse(0, pace_m_s, least_m_s) / (pace_m_s or 1))
        rim_m_s = base.traits.half_track_m * command.turn_rad_s
        right = self._pulse(0, command.forward_m_s + rim_m_s, least_m_s)
        left = self._pulse(1, command.forward_m_s - rim_m_s, least_m_s)
        return Velocity((right + left) / 2, (right - left) / 2 / base.traits.half_track_m)

    def _pulse(self, wheel: int, m_s: float, least_m_s: float) -> float:
        """Sigma-delta modulation."""
        owed_m_s = self._owed_m_s[wheel] + m_s if 0 < abs(m_s) < least_m_s else 0.0
        if owed_m_s:
            m_s = least_m_s * round(owed_m_s / least_m_s)
            owed_m_s -= m_s
        self._owed_m_s[wheel] = owed_m_s
        return m_s
