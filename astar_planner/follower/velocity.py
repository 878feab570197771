"""A command to the base."""

from __future__ import annotations

import math
from typing import NamedTuple

from astar_planner.geometry.pose import Pose


class Velocity(NamedTuple):
    forward_m_s: float = 0.0
    turn_rad_s: float = 0.0
    left_m_s: float = 0.0  # only an omnidirectional base has any

    @property
    def speed_m_s(self) -> float:
        return math.hypot(self.forward_m_s, self.left_m_s)

    def over(self, seconds: float) -> Pose:
        """The motion that this velocity makes, in the robot's frame."""
        ahead, turn, left = self.times(seconds)
        cos, sin = math.cos(turn / 2), math.sin(turn / 2)
        return Pose(ahead * cos - left * sin, ahead * sin + left * cos, turn)

    def times(self, factor: float, turn_factor: float | None = None) -> Velocity:
        """With one factor, along the same curve at another pace."""
        turn_rad_s = (turn_factor or factor) * self.turn_rad_s
        return Velocity(factor * self.forward_m_s, turn_rad_s, factor * self.left_m_s)

    def towards(self, wanted: Velocity, step_m_s: float, step_rad_s: float) -> Velocity:
        """As near to `wanted` as these changes allow."""
        return Velocity(*map(towards, self, wanted, (step_m_s, step_rad_s, step_m_s)))


def towards(value: float, wanted: float, step: float) -> float:
    return min(max(wanted, value - step), value + step)
