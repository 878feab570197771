"""A simulated base: its body, and the commands that it can obey."""

from __future__ import annotations

from dataclasses import dataclass, field

from astar_planner.follower import Velocity
from astar_planner.geometry.footprint import Footprint
from astar_planner.geometry.pose import Pose
from astar_planner.settings import RobotSettings

BRAKING_M_S2, TURN_BRAKING_RAD_S2 = 2.5, 10.0
_COMMAND_LASTS_S = 0.5  # as on real bases, the motors stop when commands do


@dataclass
class SimulatedRobot:
    pose: Pose
    radius_m: float = RobotSettings.robot_radius_m  # of the body, or of the disc that encloses it
    outline: Footprint | None = None
    slides: bool = False
    turning_radius_m: float = 0.0
    velocity: Velocity = field(default_factory=Velocity)
    collisions: int = 0  # separate contacts
    is_touching: bool = False
    driven_m: float = 0.0
    _command: Velocity = field(default_factory=Velocity)
    _command_age_s: float = 0.0

    @classmethod
    def described_by(cls, settings: RobotSettings, pose: Pose) -> SimulatedRobot:
        return cls(
            pose,
            settings.enclosing_radius_m,
            settings.outline,
            settings.motion_model == "omnidirectional",
            settings.min_turning_radius_m if settings.motion_model == "car" else 0.0,
        )

    def command(self, velocity: Velocity) -> None:
        if not self.slides:
            velocity = velocity._replace(left_m_s=0.0)
        self._command, self._command_age_s = velocity, 0.0

    def move(self, seconds: float) -> None:
        wanted = self._command if self._command_age_s < _COMMAND_LASTS_S else Velocity()
        self._command_age_s += seconds
        self.velocity = self.velocity.towards(
            wanted, BRAKING_M_S2 * seconds, TURN_BRAKING_RAD_S2 * seconds
        )
        if self.turning_radius_m:
            self.velocity = self.velocity.steerable(self.turning_radius_m)
        self.pose = self.pose.apply(self.velocity.over(seconds))
        self.driven_m += self.velocity.speed_m_s * seconds
