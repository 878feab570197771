"""A planar lidar, with the habits and faults of real ones."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import ndtr

from astar_planner.common.arrays import Floats, Mask
from astar_planner.geometry.pose import Pose
from astar_planner.perception.scan import Scan
from astar_planner.sim.periods import ALWAYS, NEVER, Period, is_during
from astar_planner.sim.robot import SimulatedRobot
from astar_planner.sim.world import World

RANGES_M, SLANTS_RAD = (0.5, 2.5, 5, 7), np.radians([45, 70])
_PATCH_M, _PATCHES = 0.1, np.random.default_rng(0).standard_normal((61, 61))

# As `Lidar(**LIDARS[name])`. The losses and the timing are those of real robots' recordings.
LIDARS: dict[str, dict[str, Any]] = {
    "ideal": {"noise_m": 0.01},
    "rplidar": {
        "beams": 720, "range_min_m": 0.15, "noise_m": 0.015, "sweep_s": 0.13, "is_reversed": True,
        "return_rates": ((0.58,) * 4, (0.5,) * 4, (0.35,) * 4),
    },
    "turtlebot3": {
        "beams": 260, "range_max_m": 8.0, "noise_m": 0.015, "no_return": math.nan,
        "sweep_s": 0.113, "is_reversed": True, "stamps_on_arrival": True,
        "return_rates": ((0.9, 0.92, 0.95, 0.9), (0.9, 0.85, 0.79, 0.78), (0.62, 0.65, 0.75, 0.73)),
    },
    "urg": {
        "beams": 683, "field_of_view": math.radians(240), "range_min_m": 0.02, "range_max_m": 5.6,
        "noise_m": 0.01, "no_return": 0.007, "sweep_s": 0.067, "latency_s": 0.05,
        "stamps_on_arrival": True,
        "return_rates": ((0.93, 0.78, 0.63, 0), (0.75, 0.68, 0.1, 0), (0.5, 0.34, 0.14, 0)),
    },
}  # fmt: skip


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
    latency_s: float = 0.0  # or this long before
    is_reversed: bool = False  # it lists its beams in reverse order of time, and does not say so
    stamps_on_arrival: bool = False  # and not with the time of its first beam
    # The share of beams that return from a surface: a row for each of SLANTS_RAD, by RANGES_M.
    return_rates: tuple[tuple[float, ...], ...] = ()
    no_return: float = math.inf  # real drivers also send 0, NaN, or a number past `range_max_m`
    range_min_is_nearest: bool = False  # each sweep's nearest reading, as on the SICK picoScan
    strays: float = 0.0  # the share of beams that return early, from dust

    dead_sector: tuple[float, float] = (0.0, 0.0)  # beams between these angles find nothing
    dead_during: Period = ALWAYS
    frozen_during: Period = NEVER  # it repeats its last sweep under fresh stamps
    silent_during: Period = NEVER  # see `read`
    _due_s: float = field(default=-math.inf, repr=False, compare=False)
    _last: Floats | None = field(default=None, repr=False, compare=False)

    def read(self, world: World, robot: SimulatedRobot) -> Scan | None:
        """What the driver delivers: the scan, or nothing between sweeps and while it is silent."""
        if is_during(self.silent_during, world.time_s) or world.time_s < self._due_s - 1e-6:
            return None
        self._due_s = max(self._due_s + self.sweep_s, world.time_s)
        return self.scan(world, robot)

    def scan(self, world: World, robot: SimulatedRobot) -> Scan:
        first, step = -self.field_of_view / 2, self.field_of_view / self.beams
        increment_s = self.sweep_s / self.beams
        ages_s = increment_s * np.arange(self.beams, dtype=float)[:: 1 if self.is_reversed else -1]
        if self._last is None or not is_during(self.frozen_during, world.time_s):
            angles = first + step * np.arange(self.beams, dtype=float)
            sensor = robot.pose.apply(self.mount)
            exact = world.ranges(robot, sensor, angles, self.range_max_m, ages_s + self.latency_s)
            if self.return_rates:
                exact[self._is_lost(exact, sensor, angles)] = math.inf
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
            world.time_s - ages_s.max() * (not self.stamps_on_arrival),
            self.mount,
            increment_s,
        )

    def _is_lost(self, ranges: Floats, sensor: Pose, angles: Floats) -> Mask:
        """Losses come in patches, since some surfaces are darker than others."""
        ranges = np.minimum(ranges, self.range_max_m)
        steps_m = np.abs(np.diff(ranges, prepend=ranges[-1], append=ranges[0]))
        slants = np.arctan2(np.minimum(steps_m[1:], steps_m[:-1]), ranges * (angles[1] - angles[0]))
        rates = [np.interp(ranges, RANGES_M, row) for row in self.return_rates]
        rate = np.choose(np.searchsorted(SLANTS_RAD, slants), rates)
        ends = complex(sensor.x, sensor.y) + ranges * np.exp(1j * (angles + sensor.yaw))
        rows, cols = (
            np.floor(part / _PATCH_M + 0.5).astype(int) for part in (ends.real, ends.imag)
        )
        darkness = _PATCHES[rows % len(_PATCHES), cols % len(_PATCHES)]
        return ndtr((darkness + self.rng.standard_normal(self.beams)) / math.sqrt(2)) > rate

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
