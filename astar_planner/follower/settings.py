"""What a user may tune in the follower, and the speeds that follow from it."""

import math
from dataclasses import dataclass

from astar_planner.common.tunable import setting
from astar_planner.settings import RobotSettings

_SLOW_WITHIN_M, _SLOWEST_SHARE = 0.3, 0.4
_APPROACH_PER_S = 3  # the last of a distance or an angle shrinks at this rate, without overshoot


@dataclass(frozen=True, kw_only=True)
class FollowerSettings(RobotSettings):
    max_speed_m_s: float = setting(0.25, "Top speed.", (0.01, 5))
    max_turn_rad_s: float = setting(1.0, "Top rate of turn.", (0.05, 10))
    acceleration_m_s2: float = setting(0.5, "Limit on speeding up and slowing down.", (0.05, 20))
    turn_acceleration_rad_s2: float = setting(3.0, "The same for turning.", (0.1, 50))
    progress_timeout_s: float = setting(
        10.0, "How long the robot may stand still on a path before that is reported.", (0.1, 3600)
    )

    def cruising_speed(self, clearance_m: float, curvature: float) -> float:
        """Slower near obstacles and on bends."""
        return min(
            self.max_speed_m_s * max(_SLOWEST_SHARE, min(1, clearance_m / _SLOW_WITHIN_M)),
            self.max_speed_m_s / (1 + 0.3 * curvature),
            self.max_turn_rad_s / max(curvature, 1e-9),
        )

    def speed_to_stop_within(self, distance_m: float) -> float:
        return min(math.sqrt(self.acceleration_m_s2 * distance_m), _APPROACH_PER_S * distance_m)

    def distance_to_stop_m(self, speed_m_s: float) -> float:
        return max(speed_m_s**2 / self.acceleration_m_s2, speed_m_s / _APPROACH_PER_S)

    def rate_to_turn_through(self, angle: float) -> float:
        stoppable = math.sqrt(self.turn_acceleration_rad_s2 * abs(angle))
        rate = min(self.max_turn_rad_s, stoppable, _APPROACH_PER_S * abs(angle))
        return math.copysign(rate, angle)
