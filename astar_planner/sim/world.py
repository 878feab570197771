"""The truth: walls, obstacles and robots as they really are."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.costmap.boxes import Box
from astar_planner.geometry.pose import Pose
from astar_planner.maps import Grid
from astar_planner.maps.grid import OCCUPIED
from astar_planner.perception.ray_casting import cast
from astar_planner.settings import Settings
from astar_planner.sim.contact import ranges_to, touch, touches_cells
from astar_planner.sim.obstacle import Obstacle
from astar_planner.sim.robot import SimulatedRobot

_WALL = Settings.occupied_threshold
_COURTESY_M = 0.15  # the gap that obstacles leave round a robot
_MAX_STEP_S = 0.05


class World:
    """`truth` is the map with the obstacles drawn in. A collision is a robot's body overlapping
    the square of an occupied cell, or another robot."""

    def __init__(
        self, grid: Grid, robots: Iterable[SimulatedRobot], obstacles: Iterable[Obstacle] = ()
    ) -> None:
        self.map, self.truth = grid, grid.with_occupancy(grid.occupancy)
        self.robots, self.obstacles = list(robots), list(obstacles)
        self.time_s = 0.0
        self._drawn: list[Box] = []
        self._homes: dict[Obstacle, tuple[float, float]] = {}
        self._move_obstacles(0.0)

    def step(self, seconds: float) -> None:
        self._move_obstacles(seconds)
        pieces = max(1, math.ceil(seconds / _MAX_STEP_S - 1e-9))
        for _ in range(pieces):
            for robot in self.robots:
                robot.move(seconds / pieces, self.time_s)
                was_touching, robot.is_touching = robot.is_touching, self._touches(robot)
                robot.collisions += robot.is_touching and not was_touching
        self.time_s += seconds

    def ranges(self, robot: SimulatedRobot, sensor: Pose, angles: Floats, reach_m: float) -> Floats:
        """What beams from one of `robot`'s sensors hit; infinite for nothing."""
        x, y, yaw = self.truth.spot_at(sensor)
        cell_m = self.truth.resolution_m
        ranges = (
            cast(self.truth.occupancy, _WALL, x, y, angles + (yaw or 0), reach_m / cell_m) * cell_m
        )
        for other in self.robots:
            if other is not robot:
                ranges = np.minimum(ranges, ranges_to(other, sensor, angles))
        return ranges

    def toggle_obstacle(self, x: float, y: float) -> None:
        """Lift the obstacle at a point, or drop one there."""
        kept = [
            box for box in self.obstacles if math.hypot(box.x - x, box.y - y) > 0.75 * box.size_m
        ]
        self.obstacles = kept if len(kept) < len(self.obstacles) else [*kept, Obstacle(x, y)]

    def box_around(self, x: float, y: float, half_m: float) -> Box:
        """The map's cells whose centres lie in a square."""
        spot, half = self.map.spot_at((x, y)), half_m / self.map.resolution_m
        top, left, bottom, right = (
            max(round(edge), 0)
            for edge in (spot.y - half, spot.x - half, spot.y + half, spot.x + half)
        )
        return Box(top, left, min(bottom, self.map.height), min(right, self.map.width))

    def _touches(self, robot: SimulatedRobot) -> bool:
        box = self.box_around(robot.pose.x, robot.pose.y, robot.radius_m + self.map.resolution_m)
        cells = np.argwhere(self.truth.occupancy[box.slices] >= _WALL) + box[:2]
        return touches_cells(robot, self.map, cells) or any(
            touch(robot, other) for other in self.robots if other is not robot
        )

    def _move_obstacles(self, seconds: float) -> None:
        for obstacle in self.obstacles:
            if not obstacle.is_present:
                gap_m = self._gap_to_robots(obstacle, obstacle.x, obstacle.y)
                obstacle.is_present = _COURTESY_M < gap_m <= obstacle.appears_within_m
            elif obstacle.paces_to:
                self._pace(obstacle, obstacle.paces_to, seconds)
        boxes = [
            self.box_around(box.x, box.y, box.size_m / 2)
            for box in self.obstacles
            if box.is_present
        ]
        if boxes != self._drawn:
            for box in self._drawn:
                self.truth.occupancy[box.slices] = self.map.occupancy[box.slices]
            for box in boxes:
                self.truth.occupancy[box.slices] = OCCUPIED
            self._drawn = boxes

    def _pace(self, obstacle: Obstacle, target: tuple[float, float], seconds: float) -> None:
        home = self._homes.setdefault(obstacle, (obstacle.x, obstacle.y))
        left_m, step_m = math.dist((obstacle.x, obstacle.y), target), obstacle.speed_m_s * seconds
        share = step_m / max(left_m, step_m, 1e-9)
        x, y = (
            obstacle.x + share * (target[0] - obstacle.x),
            obstacle.y + share * (target[1] - obstacle.y),
        )
        gap_m = self._gap_to_robots(obstacle, x, y)
        is_crowding = gap_m < min(
            3 * _COURTESY_M, self._gap_to_robots(obstacle, obstacle.x, obstacle.y)
        )
        if not is_crowding:
            obstacle.x, obstacle.y = x, y
        if is_crowding or left_m <= step_m:
            obstacle.paces_to, self._homes[obstacle] = home, target

    def _gap_to_robots(self, obstacle: Obstacle, x: float, y: float) -> float:
        reach_m = (obstacle.size_m + self.map.resolution_m) / math.sqrt(2)
        gaps = (robot.pose.distance_to((x, y)) - robot.radius_m - reach_m for robot in self.robots)
        return min(gaps, default=math.inf)
