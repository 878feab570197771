"""A simulated base: its body, and how well it obeys commands."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from astar_planner.follower.velocity import Velocity, towards
from astar_planner.geometry.footprint import Footprint
from astar_planner.geometry.pose import Pose
from astar_planner.settings import RobotSettings
from astar_planner.sim.periods import NEVER, Period, is_during

_COMMAND_LASTS_S = 0.5  # as on real bases, the motors stop when commands do
_SETTLED = 1e-3  # in m/s or rad/s; without it a lagging motor would never quite stop
_MOVES_KEPT = 200
_AT_ONCE_S = 1e-9
_STILL = Velocity()

# Motors for `SimulatedRobot`. The TurtleBot 3 and the Neato are measured from recordings, and the
# rest follow owners' reports. Only a car steers.
BASES: dict[str, dict[str, float]] = {
    "ideal": {},
    "turtlebot3": {
        "delay_s": 0.1,
        "slip": 0.08,
        "turn_slip": 0.08,
        "dead_band_m_s": 0.015,
        "half_track_m": 0.08,
        "top_speed_m_s": 0.22,
    },
    "neato": {"delay_s": 0.26, "lag_s": 0.1, "half_track_m": 0.12, "top_speed_m_s": 0.3},
    "cheap_motors": {"delay_s": 0.1, "lag_s": 0.1, "dead_band_m_s": 0.08},
    "skid_steer": {"delay_s": 0.1, "lag_s": 0.1, "turn_slip": 0.55, "pivot_m": 0.1},
    "slow_steering": {"delay_s": 0.1, "steering_rad_s": 0.5},
}


class Contact(NamedTuple):
    time_s: float
    kind: str  # "wall" (a box is one too), "post", "person" or "robot"
    approach_m_s: float  # the robot's own speed towards the other; negative if it was leaving
    other_speed_m_s: float = 0.0

    @property
    def other_was_moving(self) -> bool:
        return self.other_speed_m_s > 0.05


@dataclass
class SimulatedRobot:
    """By default it obeys at once, within strong limits."""

    pose: Pose
    radius_m: float = RobotSettings.robot_radius_m  # of the body, or of the disc that encloses it
    outline: Footprint | None = None
    slides: bool = False
    turning_radius_m: float = 0.0

    delay_s: float = 0.0  # until a command reaches the motors
    lag_s: float = 0.0  # the motors' time constant
    acceleration_m_s2: float = 2.5
    braking_m_s2: float = 2.5
    turn_acceleration_rad_s2: float = 10.0
    slip: float = 0.0  # the share of the commanded speed that the wheels lose
    turn_slip: float = 0.0
    dead_band_m_s: float = 0.0  # a wheel that is asked for less stands still
    half_track_m: float = 0.16
    top_speed_m_s: float = math.inf  # of a wheel
    pivot_m: float = 0.0  # how far ahead of its origin it turns
    steering_rad_s: float = math.inf  # how fast a car's front wheels swing
    wheelbase_m: float = 0.55
    stopped_during: Period = NEVER  # an emergency stop or a failure: it brakes and stays

    velocity: Velocity = _STILL
    contacts: list[Contact] = field(default_factory=list)
    is_touching: bool = False
    driven_m: float = 0.0

    _clock_s: float = 0.0
    _steering_rad: float = 0.0
    _command: tuple[float, Velocity] = (0.0, _STILL)  # with when it reached the motors
    _on_the_way: deque[tuple[float, Velocity]] = field(default_factory=deque, repr=False)
    _moves: deque[tuple[float, Pose]] = field(
        default_factory=lambda: deque(maxlen=_MOVES_KEPT), repr=False
    )

    @classmethod
    def described_by(cls, settings: RobotSettings, pose: Pose, **motors: Any) -> SimulatedRobot:
        return cls(
            pose,
            settings.enclosing_radius_m,
            settings.outline,
            settings.motion_model == "omnidirectional",
            settings.min_turning_radius_m if settings.motion_model == "car" else 0.0,
            **motors,
        )

    @property
    def collisions(self) -> int:
        return len(self.contacts)

    def command(self, velocity: Velocity) -> None:
        forward, turn, left = velocity
        rim = turn * self.half_track_m
        wheels = forward + rim, forward - rim
        if self.slides or self.turning_radius_m:
            share = float(velocity.speed_m_s + abs(rim) >= self.dead_band_m_s)
        else:
            share, (a, b) = 1.0, (m_s * (abs(m_s) >= self.dead_band_m_s) for m_s in wheels)
            if (a, b) != wheels:
                forward, turn = (a + b) / 2, (a - b) / 2 / self.half_track_m
        share *= min(self.top_speed_m_s / (max(map(abs, wheels)) or 1), 1)
        grip, turn = share * (1 - self.slip), share * turn
        made = Velocity(grip * forward, (1 - self.turn_slip) * turn, grip * left * self.slides)
        self._on_the_way.append((self._clock_s + self.delay_s, made))

    def move(self, seconds: float, now_s: float = 0.0) -> None:
        """In pieces, so that each command takes effect exactly when it arrives."""
        end_s, waiting = self._clock_s + seconds, self._on_the_way
        is_stopped = is_during(self.stopped_during, now_s)
        while self._clock_s < end_s - _AT_ONCE_S:
            while waiting and waiting[0][0] <= self._clock_s + _AT_ONCE_S:
                self._command = waiting.popleft()
            arrived_s, wanted = self._command
            is_stale = self._clock_s - arrived_s >= _COMMAND_LASTS_S - _AT_ONCE_S
            until_s = min(waiting[0][0], end_s) if waiting else end_s
            self._drive(_STILL if is_stopped or is_stale else wanted, until_s - self._clock_s)
            self._clock_s = until_s

    def trail(self, mount: Pose, seconds: float) -> list[tuple[float, float, float, float]]:
        """Where a point of the body has been, newest first: how long ago, x, y, unwrapped yaw."""
        pose, age_s = self.pose, 0.0
        x, y, yaw = pose.apply(mount)
        rows = [(age_s, x, y, yaw)]
        for lasted_s, motion in reversed(self._moves):
            if age_s >= seconds:
                break
            pose, age_s, yaw = pose.apply(motion.inverse()), age_s + lasted_s, yaw - motion.yaw
            rows.append((age_s, *pose.apply(mount)[:2], yaw))
        return rows

    def speed_towards(self, x: float, y: float) -> float:
        bearing = math.atan2(y - self.pose.y, x - self.pose.x) - self.pose.yaw
        forward, _, left = self.velocity
        return forward * math.cos(bearing) + left * math.sin(bearing)

    def _drive(self, wanted: Velocity, seconds: float) -> None:
        ends, means = [], []
        for axis, (speed, target) in enumerate(zip(self.velocity, wanted, strict=True)):
            change = target - speed
            if abs(change) > _SETTLED:
                change *= seconds / (seconds + self.lag_s)
            limit = self.braking_m_s2 if change * speed < 0 else self.acceleration_m_s2
            most = seconds * (self.turn_acceleration_rad_s2 if axis == 1 else limit)
            change = min(max(change, -most), most)
            ends.append(speed + change)
            means.append(speed + change - change * abs(change) / (2 * most))  # the ramp takes time
        self.velocity, mean = Velocity(*ends), Velocity(*means)
        if self.turning_radius_m:
            self.velocity, mean = self._steered(wanted, seconds, self.velocity, mean)
        motion = mean._replace(left_m_s=mean.left_m_s - self.pivot_m * mean.turn_rad_s).over(
            seconds
        )
        self.pose = self.pose.apply(motion)
        self.driven_m += mean.speed_m_s * seconds
        self._moves.append((seconds, motion))

    def _steered(self, wanted: Velocity, seconds: float, *velocities: Velocity) -> list[Velocity]:
        """With the turn that a car's front wheels give. They swing only while it is to drive."""
        if wanted.forward_m_s:
            curvature = towards(
                0, wanted.turn_rad_s / wanted.forward_m_s, 1 / self.turning_radius_m
            )
            angle, step = math.atan(self.wheelbase_m * curvature), self.steering_rad_s * seconds
            self._steering_rad = towards(self._steering_rad, angle, step)
        curvature = math.tan(self._steering_rad) / self.wheelbase_m
        return [Velocity(each.forward_m_s, each.forward_m_s * curvature) for each in velocities]
