"""A differential-drive robot with a round body."""

from dataclasses import dataclass, field

from astar_planner.follower import Velocity
from astar_planner.follower.follower import towards
from astar_planner.pose import Pose
from astar_planner.settings import Settings

BRAKING_M_S2, TURN_BRAKING_RAD_S2 = 2.5, 10.0
_COMMAND_LASTS_S = 0.5  # as on real bases, the motors stop when commands do


@dataclass
class Robot:
    pose: Pose
    radius_m: float = Settings.robot_radius_m
    velocity: Velocity = field(default_factory=Velocity)
    collisions: int = 0  # separate contacts
    is_touching: bool = False
    driven_m: float = 0.0
    _command: Velocity = field(default_factory=Velocity)
    _command_age_s: float = 0.0

    def command(self, velocity: Velocity) -> None:
        self._command, self._command_age_s = velocity, 0.0

    def move(self, seconds: float) -> None:
        wanted = self._command if self._command_age_s < _COMMAND_LASTS_S else Velocity()
        self._command_age_s += seconds
        self.velocity = Velocity(
            towards(self.velocity.forward_m_s, wanted.forward_m_s, BRAKING_M_S2 * seconds),
            towards(self.velocity.turn_rad_s, wanted.turn_rad_s, TURN_BRAKING_RAD_S2 * seconds),
        )
        self.pose = self.pose.apply(self.velocity.over(seconds))
        self.driven_m += abs(self.velocity.forward_m_s) * seconds
