"""The pose that a simulated robot believes it has."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from astar_planner.geometry.pose import Pose, wrap_angle
from astar_planner.sim.periods import NEVER, Period, is_during
from astar_planner.sim.world import World


@dataclass
class Localiser:
    """Call it with the true pose. By default it is exact."""

    world: World
    drift_m: float = 0.0  # an error of this size that wanders in direction
    drift_rad: float = 0.0  # an error in the heading that swings between this and its negative
    jitter: float = 0.2  # each reading lacks a random share of the drift, up to this
    # From each time on, the pose is also off by this much x, y and yaw. In order of time.
    jumps: Sequence[tuple[float, Pose]] = ()
    frozen_during: Period = NEVER  # it repeats its last pose
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    def __post_init__(self) -> None:
        self._phases = self.rng.uniform(0, math.tau, 2).tolist()
        self._rates_rad_s = self.rng.uniform(-0.5, 0.5, 2).tolist()
        self._last: Pose | None = None

    def __call__(self, pose: Pose) -> Pose:
        now_s = self.world.time_s
        if self._last is None or not is_during(self.frozen_during, now_s):
            direction = self._phases[0] + self._rates_rad_s[0] * now_s
            swing = min(max(2 * math.sin(self._phases[1] + self._rates_rad_s[1] * now_s), -1), 1)
            share = 1 - self.jitter * self.rng.random()
            jump = next((by for at_s, by in reversed(self.jumps) if at_s <= now_s), Pose(0, 0))
            self._last = Pose(
                pose.x + jump.x + share * self.drift_m * math.cos(direction),
                pose.y + jump.y + share * self.drift_m * math.sin(direction),
                wrap_angle(pose.yaw + jump.yaw + share * self.drift_rad * swing),
            )
        return self._last
