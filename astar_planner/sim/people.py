"""People who stand, follow recorded tracks, or stroll and keep out of the robots' way."""

from __future__ import annotations

import math
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.errors import InputError
from astar_planner.geometry.pose import wrap_angle
from astar_planner.maps.grid import centres_of

if TYPE_CHECKING:
    from astar_planner.sim.robot import SimulatedRobot
    from astar_planner.sim.world import World

Disc = tuple[float, float, float, float, float]  # x, y, radius, and velocity in x and y

_LEG_RADIUS_M, _LEG_ASIDE_M = 0.06, 0.1
_STRIDE_AT_1_M_S = 1.2  # two steps, in metres; it grows with the root of the speed
_GAIT_ADAPTS_S = 0.25
_FRAME_S = 0.04
_APPEARS_BEYOND_M = 2.0
_STROLL_M = 6.0
_LOOKS_AHEAD_S, _PASSING_GAP_M, _LEAST_GAP_M = 2.5, 0.45, 0.15
_REACTS_S, _PATIENCE_S = 0.3, 1.0


@dataclass(eq=False)
class Person:
    """Keeps a velocity, and so by default stands. A robot touches the whole disc, even where its
    lidar sees only two legs."""

    x: float
    y: float
    radius_m: float = 0.25
    vx_m_s: float = 0.0
    vy_m_s: float = 0.0
    has_legs: bool = False
    is_present: bool = True
    _facing: float | None = None
    _gait_phase: float = 0.0
    _swing_m: float = 0.0

    @property
    def speed_m_s(self) -> float:
        return math.hypot(self.vx_m_s, self.vy_m_s)

    def step(self, world: World, seconds: float) -> None:
        """Called once the world's clock has advanced."""
        self.walk(world, seconds)
        if self.has_legs and self.is_present and (self._swing_m or self.speed_m_s):
            self._swing_legs(seconds)

    def walk(self, world: World, seconds: float) -> None:
        self.x, self.y = self.x + self.vx_m_s * seconds, self.y + self.vy_m_s * seconds

    def discs(self) -> list[Disc]:
        """What a lidar sees."""
        x, y, velocity = self.x, self.y, (self.vx_m_s, self.vy_m_s)
        if not self.has_legs:
            return [(x, y, self.radius_m, *velocity)]
        cos, sin = math.cos(self._facing or 0), math.sin(self._facing or 0)
        ahead_m = self._swing_m * math.sin(self._gait_phase)
        dx, dy = ahead_m * cos - _LEG_ASIDE_M * sin, ahead_m * sin + _LEG_ASIDE_M * cos
        return [(x + side * dx, y + side * dy, _LEG_RADIUS_M, *velocity) for side in (1, -1)]

    def _swing_legs(self, seconds: float) -> None:
        """Each leg in turn all but stands, while the other moves at twice the body's speed."""
        pace, share = math.sqrt(self.speed_m_s), seconds / (seconds + _GAIT_ADAPTS_S)
        self._gait_phase += math.tau * pace / _STRIDE_AT_1_M_S * seconds
        self._swing_m += share * (_STRIDE_AT_1_M_S * pace / 5 - self._swing_m)
        if self.speed_m_s > 0.1:
            heading = math.atan2(self.vy_m_s, self.vx_m_s)
            facing = heading if self._facing is None else self._facing
            self._facing = facing + share * wrap_angle(heading - facing)


@dataclass(eq=False, kw_only=True)
class RecordedPerson(Person):
    """Ignores the robots, but is left out if the track begins close to one."""

    times_s: list[float]
    places: list[list[float]]
    is_present: bool = False
    is_left_out: bool = False

    def walk(self, world: World, seconds: float) -> None:
        times_s, now_s = self.times_s, world.time_s
        if self.is_left_out or not times_s[0] <= now_s < times_s[-1]:
            self.is_present = False
            return
        at = bisect(times_s, now_s)
        (x0, y0), (x1, y1) = self.places[at - 1], self.places[at]
        lasts_s, since_s = times_s[at] - times_s[at - 1], now_s - times_s[at - 1]
        self.vx_m_s, self.vy_m_s = (x1 - x0) / lasts_s, (y1 - y0) / lasts_s
        self.x, self.y = x0 + self.vx_m_s * since_s, y0 + self.vy_m_s * since_s
        if not self.is_present:
            gaps_m = [robot.pose.distance_to((self.x, self.y)) for robot in world.robots]
            self.is_left_out = min(gaps_m, default=math.inf) < _APPEARS_BEYOND_M
            self.is_present = not self.is_left_out


class RecordedCrowd:
    """A file of `frame person x y` lines, in metres, with 25 frames a second."""

    def __init__(self, file: str | Path) -> None:
        rows = np.loadtxt(file, ndmin=2)
        rows = rows[np.lexsort((rows[:, 0], rows[:, 1]))]
        rows[:, 0] = (rows[:, 0] - rows[:, 0].min()) * _FRAME_S
        self.lasts_s, self.places = float(rows[:, 0].max()), rows[:, 2:]
        self._tracks = np.split(rows[:, [0, 2, 3]], np.flatnonzero(np.diff(rows[:, 1])) + 1)

    def people(self, from_s: float, for_s: float, has_legs: bool = False) -> list[Person]:
        """Those in one stretch of the recording, which begins when the world's clock reads 0."""
        return [
            RecordedPerson(
                track[0, 1],
                track[0, 2],
                has_legs=has_legs,
                times_s=(track[:, 0] - from_s).tolist(),
                places=track[:, 1:].tolist(),
                _gait_phase=number,
            )
            for number, track in enumerate(self._tracks)
            if track[0, 0] < from_s + for_s and track[-1, 0] > from_s
        ]


@dataclass(eq=False, kw_only=True)
class Stroller(Person):
    """Walks straight to one of `places` after another. It steers round a robot, never steps
    into one, and turns elsewhere when it is held up."""

    places: Floats
    pace_m_s: float
    rng: np.random.Generator
    _target: Sequence[float] | None = None
    _held_up_s: float = 0.0

    def walk(self, world: World, seconds: float) -> None:
        if self._target is None or self._held_up_s > _PATIENCE_S:
            self._target, self._held_up_s = self._choose_target(world), 0.0
        dx, dy = self._target[0] - self.x, self._target[1] - self.y
        left_m = math.hypot(dx, dy)
        if left_m < _PASSING_GAP_M:
            self._held_up_s += seconds if left_m == 0 else math.inf
        scale = self.pace_m_s / max(left_m, _PASSING_GAP_M)
        vx, vy = scale * dx, scale * dy
        for robot in world.robots:
            vx, vy = self._round(robot, vx, vy)
        share = seconds / (seconds + _REACTS_S)
        self.vx_m_s += share * (vx - self.vx_m_s)
        self.vy_m_s += share * (vy - self.vy_m_s)
        if self._may_step(world, self.x + self.vx_m_s * seconds, self.y + self.vy_m_s * seconds):
            super().walk(world, seconds)
        else:
            self.vx_m_s = self.vy_m_s = 0.0
            self._held_up_s += seconds

    def _round(self, robot: SimulatedRobot, vx: float, vy: float) -> tuple[float, float]:
        """The velocity with the sidestep that passes the robot, if that holds its own course."""
        x, y, yaw = robot.pose
        x, y, ahead_m_s = x - self.x, y - self.y, robot.velocity.forward_m_s
        closing_x, closing_y = vx - ahead_m_s * math.cos(yaw), vy - ahead_m_s * math.sin(yaw)
        closing_m_s = max(math.hypot(closing_x, closing_y), 1e-9)
        meet_in_s = (x * closing_x + y * closing_y) / closing_m_s**2
        robot_to_left_m = (closing_x * y - closing_y * x) / closing_m_s
        lacking_m = self.radius_m + robot.radius_m + _PASSING_GAP_M - abs(robot_to_left_m)
        if not 0 < meet_in_s < _LOOKS_AHEAD_S or lacking_m <= 0:
            return vx, vy
        to_right = math.copysign(lacking_m / max(meet_in_s, _REACTS_S), robot_to_left_m)
        vx, vy = vx + to_right * closing_y / closing_m_s, vy - to_right * closing_x / closing_m_s
        scale = self.pace_m_s / max(math.hypot(vx, vy), self.pace_m_s)
        return scale * vx, scale * vy

    def _may_step(self, world: World, x: float, y: float) -> bool:
        for robot in world.robots:
            apart_m = robot.pose.distance_to((x, y))
            is_close = apart_m < robot.radius_m + self.radius_m + _LEAST_GAP_M
            if is_close and apart_m < robot.pose.distance_to((self.x, self.y)):
                return False
        wall = world.wall_within(x, y, self.radius_m)
        return wall is None or math.dist(wall, (x, y)) > math.dist(wall, (self.x, self.y))

    def _choose_target(self, world: World) -> Sequence[float]:
        """A place that it can walk straight to; failing that, where it stands."""
        here = self.x, self.y
        for x, y in self.places[self.rng.integers(len(self.places), size=40)].tolist():
            length_m = math.dist(here, (x, y))
            if not 1 < length_m < _STROLL_M:
                continue
            steps = math.ceil(length_m / self.radius_m)
            dx, dy = (x - self.x) / steps, (y - self.y) / steps
            way = ((self.x + step * dx, self.y + step * dy) for step in range(1, steps + 1))
            if not any(world.wall_within(*point, 1.15 * self.radius_m) for point in way):
                return x, y
        return here


def strollers(
    world: World,
    count: int,
    rng: np.random.Generator,
    around: Sequence[float] | None = None,
    within_m: float = 8.0,
    radius_m: float = Person.radius_m,
    has_legs: bool = False,
) -> list[Person]:
    """People on the known floor that joins the first robot's, near a point or near that robot."""
    from scipy import ndimage  # slow to import, and seldom needed

    grid, start = world.truth, world.robots[0].pose
    middle = start if around is None else around
    box = world.box_around(middle[0], middle[1], within_m)
    is_free = np.pad(grid.occupancy[box.slices] == 0, 1)
    room_m = ndimage.distance_transform_edt(is_free)[1:-1, 1:-1] * grid.resolution_m
    regions = ndimage.label(room_m > radius_m + grid.resolution_m)[0]
    cells = np.argwhere(regions)
    places = grid.to_world(centres_of(cells + box[:2]))
    from_robot_m = np.hypot(*(places - start[:2]).T)
    is_clear = np.all([np.hypot(*(places - bot.pose[:2]).T) > 1.2 for bot in world.robots], axis=0)
    if len(cells):
        is_clear &= regions[tuple(cells.T)] == regions[tuple(cells[from_robot_m.argmin()])]
    places = places[is_clear]
    if count and len(places) == 0:
        raise InputError("There is no free floor near the robot for people to walk on.")
    return [
        Stroller(
            x,
            y,
            radius_m=radius_m,
            has_legs=has_legs,
            places=places,
            pace_m_s=rng.uniform(0.7, 1.4),
            rng=np.random.default_rng(rng.integers(1 << 30)),
            _gait_phase=number,
        )
        for number, (x, y) in enumerate(rng.choice(places, count).tolist())
    ]
