"""A planar lidar, with the habits and faults of real ones."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.geometry.pose import Pose
from astar_planner.perception.scan import Scan
from astar_planner.sim.periods import ALWAYS, NEVER, Period, is_during
from astar_planner.sim.robot import SimulatedRobot
from astar_planner.sim.world import World


@dataclass
class Lidar:
    """By default it is exact, and sweeps in no time."""

    beams: int = 360
    field_of_view: float = math.tau
    range_min_m: float = 0.1
    range_max_m: float = 12.0
    mount: Pose = field(default=Pose(0.0, 0.0))
    noise_m: float = 0.0  # standard deviation
    dropout: float = 0.0  # the share of beams that fail, and read as no return
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    sweep_s: float = 0.0  # a sweep ends when `scan` is called
    no_return: float = math.inf  # real drivers also send 0, NaN, or a number past `range_max_m`
    range_min_is_nearest: bool = False  # each sweep's nearest reading, as on the SICK picoScan
    strays: float = 0.0  # the share of beams that return early, from dust

    dead_sector: tuple[float, float] = (0.0, 0.0)  # beams between these angles find nothing
    dead_during: Period = ALWAYS
    frozen_during: Period = NEVER  # it repeats its last sweep under fresh stamps
    silent_during: Period = NEVER  # see `read`
    _last: Floats | None = field(default=None, repr=False, compare=False)

    def read(self, world: World, robot: SimulatedRobot) -> Scan | None:
        """What the driver delivers: the scan, or nothing while it is silent."""
        return None if is_during(self.silent_during, world.time_s) else self.scan(world, robot)

    def scan(self, world: World, robot: SimulatedRobot) -> Scan:
        first, step = -self.field_of_view / 2, self.field_of_view / self.beams
        increment_s = self.sweep_s / self.beams
        lasted_s = increment_s * (self.beams - 1)
        if self._last is None or not is_during(self.frozen_during, world.time_s):
            angles = first + step * np.arange(self.beams, dtype=float)
            sensor = robot.pose.apply(self.mount)
            exact = world.ranges(robot, sensor, angles, self.range_max_m, lasted_s)
            self._last = self._spoilt(exact, angles, world.time_s)
        ranges, range_min = self._last, self.range_min_m
        if self.range_min_is_nearest and ranges.min() < self.range_max_m:
            range_min = max(float(ranges.min()), range_min)
        return Scan(
            np.where(ranges < math.inf, ranges, self.no_return),
            first,
            step,
            range_min,
            self.range_max_m,
            world.time_s - lasted_s,
            self.mount,
            increment_s,
        )

    def _spoilt(self, ranges: Floats, angles: Floats, now_s: float) -> Floats:
        # A hair inside the surface, so that a return on a cell's edge is that cell's.
        ranges += 1e-4 + self.noise_m * self.rng.standard_normal(self.beams)
        ranges[self.rng.random(self.beams) < self.dropout] = math.inf
        if self.strays:
            early = self.rng.random(self.beams) < self.strays
            room_m = np.minimum(ranges[early], self.range_max_m) - self.range_min_m
            ranges[early] = self.range_min_m + room_m * self.rng.random(len(room_m))
        start, end = self.dead_sector
        if start < end and is_during(self.dead_during, now_s):
            ranges[(angles - start) % math.tau < end - start] = math.inf
        return ranges
