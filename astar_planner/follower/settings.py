"""What a user may tune in the follower."""

from dataclasses import dataclass

from astar_planner.settings import Settings
from astar_planner.tunable import Tunable, same_as, setting


@dataclass(frozen=True, kw_only=True)
class FollowerSettings(Tunable):
    robot_radius_m: float = same_as(Settings, "robot_radius_m")
    max_speed_m_s: float = setting(0.25, "Top speed.", (0.01, 5))
    max_turn_rad_s: float = setting(1.0, "Top rate of turn.", (0.05, 10))
    acceleration_m_s2: float = setting(0.5, "Limit on speeding up and slowing down.", (0.05, 20))
    turn_acceleration_rad_s2: float = setting(3.0, "The same for turning.", (0.1, 50))
    progress_timeout_s: float = setting(
        10.0, "How long the robot may stand still on a path before that is reported.", (0.1, 3600)
    )
