"""What a user may tune in the follower."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from astar_planner.common.tunable import same_as, setting
from astar_planner.navigator import NavigatorSettings
from astar_planner.settings import RobotSettings


class Limits(NamedTuple):
    """What the base really does, as far as that has been learned."""

    speed_m_s: float
    turn_rad_s: float
    acceleration_m_s2: float
    turn_acceleration_rad_s2: float
    steering_per_m_s: float
    pivot_m: float


@dataclass(frozen=True, kw_only=True)
class FollowerSettings(RobotSettings):
    max_speed_m_s: float = setting(0.25, "Top speed.", (0.01, 5))
    max_turn_rad_s: float = setting(1.0, "Top rate of turn.", (0.05, 10))
    acceleration_m_s2: float = setting(
        0.5,
        "Limit on speeding up and slowing down. The brakes must be at least this strong.",
        (0.05, 20),
    )
    turn_acceleration_rad_s2: float = setting(3.0, "The same for turning.", (0.1, 50))
    progress_timeout_s: float = setting(
        10.0, "How long the robot may be held up on a path before that is an error.", (0.1, 3600)
    )
    arrival_tolerance_m: float = same_as(NavigatorSettings, "arrival_tolerance_m")
    arrival_tolerance_rad: float = same_as(NavigatorSettings, "arrival_tolerance_rad")
    scan_timeout_s: float = same_as(NavigatorSettings, "scan_timeout_s")

    def speed_to_stop_within(self, distance_m: float, reaction_s: float) -> float:
        lost_m_s = self.acceleration_m_s2 * reaction_s
        return math.sqrt(lost_m_s**2 + 2 * self.acceleration_m_s2 * max(distance_m, 0)) - lost_m_s
