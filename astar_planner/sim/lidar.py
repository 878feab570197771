"""A planar lidar."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from astar_planner.geometry.pose import Pose
from astar_planner.perception.scan import Scan
from astar_planner.sim.robot import SimulatedRobot
from astar_planner.sim.world import World


@dataclass
class Lidar:
    beams: int = 360
    field_of_view: float = math.tau
    range_min_m: float = 0.1
    range_max_m: float = 12.0
    mount: Pose = field(default=Pose(0.0, 0.0))
    noise_m: float = 0.0  # standard deviation
    dropout: float = 0.0  # the share of beams that fail, and read +inf
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    def scan(self, world: World, robot: SimulatedRobot) -> Scan:
        first, step = -self.field_of_view / 2, self.field_of_view / self.beams
        angles = first + step * np.arange(self.beams, dtype=float)
        ranges = world.ranges(robot, robot.pose.apply(self.mount), angles, self.range_max_m)
        # A hair inside the surface, so that a return on a cell's edge is that cell's.
        ranges += 1e-4 + self.noise_m * self.rng.standard_normal(self.beams)
        ranges[self.rng.random(self.beams) < self.dropout] = math.inf
        return Scan(
            ranges, first, step, self.range_min_m, self.range_max_m, world.time_s, self.mount
        )
