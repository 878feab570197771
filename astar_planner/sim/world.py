"""The truth: walls, obstacles, people and robots as they really are."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from astar_planner.common.arrays import Floats
from astar_planner.costmap.boxes import Box
from astar_planner.geometry.pose import Pose
from astar_planner.maps import Grid
from astar_planner.maps.grid import OCCUPIED, Spot
from astar_planner.settings import Settings
from astar_planner.sim.contact import PARTED_M, gap_to_disc_m, ranges_to, touch, touches_cells
from astar_planner.sim.obstacle import Obstacle
from astar_planner.sim.people import Person
from astar_planner.sim.robot import Contact, SimulatedRobot
from astar_planner.sim.solids import nearest_wall, ranges_to_cells, stop_at_discs

_WALL = Settings.occupied_threshold
_COURTESY_M = 0.15  # the gap that obstacles leave round a robot
_MAX_STEP_S = 0.05


class World:
    """`truth` is the map with the obstacles drawn in. `posts` are exact discs: x, y and radius.

    A collision is a robot's body overlapping the square of an occupied cell, a post, a person or
    another robot.
    """

    def __init__(
        self,
        grid: Grid,
        robots: Iterable[SimulatedRobot],
        obstacles: Iterable[Obstacle] = (),
        people: Iterable[Person] = (),
        posts: ArrayLike = (),
    ) -> None:
        self.map, self.truth = grid, grid.with_occupancy(grid.occupancy)
        self.robots, self.obstacles, self.people = list(robots), list(obstacles), list(people)
        self.posts: Floats = np.array(posts, float).reshape(-1, 3)
        self.time_s = 0.0
        self._drawn: list[Box] = []
        self._homes: dict[Obstacle, tuple[float, float]] = {}
        self._touching: dict[int, dict[object, Contact]] = {}  # by the robot's id
        self._move_obstacles(0.0)
        for person in self.people:
            person.step(self, 0.0)

    def step(self, seconds: float) -> None:
        self._move_obstacles(seconds)
        began_s, pieces = self.time_s, max(1, math.ceil(seconds / _MAX_STEP_S - 1e-9))
        for piece in range(1, pieces + 1):
            for robot in self.robots:
                robot.move(seconds / pieces, self.time_s)
            self.time_s = began_s + seconds * piece / pieces
            for person in self.people:
                person.step(self, seconds / pieces)
            for robot in self.robots:
                self._record_contacts(robot)

    def ranges(
        self,
        robot: SimulatedRobot,
        sensor: Pose,
        angles: Floats,
        reach_m: float,
        ages_s: Floats | None = None,
    ) -> Floats:
        """What beams from one of `robot`'s sensors hit, if each was fired so long ago; infinite
        for nothing."""
        beams = np.empty((len(angles), 4))
        beams[:] = *sensor, 0.0
        if ages_s is not None and ages_s.any():
            beams[:, 3], mount = ages_s, robot.pose.inverse().apply(sensor)
            ages_s, *trail = np.transpose(robot.trail(mount, ages_s.max()))
            for column, values in enumerate(trail):
                beams[:, column] = np.interp(beams[:, 3], ages_s, values)
        beams[:, 2] += angles

        grid, on_grid = self.truth, beams.copy()
        on_grid[:, :2], on_grid[:, 2] = grid.to_grid(beams), beams[:, 2] - grid.origin.yaw
        ranges = ranges_to_cells(grid.occupancy, _WALL, on_grid, reach_m / grid.resolution_m)
        ranges *= grid.resolution_m
        if discs := [disc for one in self.people if one.is_present for disc in one.discs()]:
            stop_at_discs(ranges, beams, np.array(discs, float), reach_m)
        if len(self.posts):
            still = np.hstack([self.posts, np.zeros((len(self.posts), 2))])
            stop_at_discs(ranges, beams, still, reach_m)
        for other in self.robots:
            if other is not robot:
                ranges = np.minimum(ranges, ranges_to(other, sensor, beams[:, 2] - sensor.yaw))
        return ranges

    def wall_within(self, x: float, y: float, reach_m: float) -> tuple[float, float] | None:
        """The nearest point of a wall or a box, if any is that near."""
        grid = self.truth
        spot = grid.spot_at((x, y))
        wall = nearest_wall(grid.occupancy, _WALL, spot.x, spot.y, reach_m / grid.resolution_m)
        return None if wall is None else grid.pose_at(Spot(*wall))[:2]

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

    def _record_contacts(self, robot: SimulatedRobot) -> None:
        (x, y, _), before = robot.pose, self._touching.get(id(robot), {})
        touching: dict[object, Contact] = {}

        def meet(other: object, kind: str, at: Sequence[float], speed_m_s: float = 0.0) -> None:
            touching[other] = Contact(self.time_s, kind, robot.speed_towards(*at[:2]), speed_m_s)

        def touches_disc(other: object, *disc: float) -> bool:
            return gap_to_disc_m(robot, *disc) < (PARTED_M if other in before else 0)

        if (wall := self.wall_within(x, y, robot.radius_m)) and self._touches_wall(robot):
            meet("wall", "wall", wall)
        for person in self.people:
            if person.is_present and touches_disc(person, person.x, person.y, person.radius_m):
                meet(person, "person", (person.x, person.y), person.speed_m_s)
        if len(posts := self.posts):
            gaps_m = np.hypot(posts[:, 0] - x, posts[:, 1] - y) - posts[:, 2] - robot.radius_m
            for post in map(tuple, posts[gaps_m < PARTED_M].tolist()):
                if touches_disc(post, *post):
                    meet(post, "post", post)
        for other in self.robots:
            if other is not robot and touch(robot, other):
                meet(id(other), "robot", other.pose, other.velocity.speed_m_s)

        robot.contacts += [contact for other, contact in touching.items() if other not in before]
        robot.is_touching, self._touching[id(robot)] = bool(touching), touching

    def _touches_wall(self, robot: SimulatedRobot) -> bool:
        box = self.box_around(robot.pose.x, robot.pose.y, robot.radius_m + self.map.resolution_m)
        cells = np.argwhere(self.truth.occupancy[box.slices] >= _WALL) + box[:2]
        return touches_cells(robot, self.map, cells)

    def _move_obstacles(self, seconds: float) -> None:
        for obstacle in self.obstacles:
            if not obstacle.is_present:
                gap_m = self._gap_to_robots(obstacle, obstacle.x, obstacle.y)
                is_due = _COURTESY_M < gap_m <= obstacle.appears_within_m
                obstacle.is_present = is_due and self._is_off_people(
                    obstacle, obstacle.x, obstacle.y
                )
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
        if not is_crowding and self._is_off_people(obstacle, x, y):
            obstacle.x, obstacle.y = x, y
        if is_crowding or left_m <= step_m:
            obstacle.paces_to, self._homes[obstacle] = home, target

    def _is_off_people(self, obstacle: Obstacle, x: float, y: float) -> bool:
        reach_m = (obstacle.size_m + self.map.resolution_m) / math.sqrt(2)
        return all(
            math.dist((x, y), (one.x, one.y)) > reach_m + one.radius_m
            for one in self.people
            if one.is_present
        )

    def _gap_to_robots(self, obstacle: Obstacle, x: float, y: float) -> float:
        reach_m = (obstacle.size_m + self.map.resolution_m) / math.sqrt(2)
        gaps = (robot.pose.distance_to((x, y)) - robot.radius_m - reach_m for robot in self.robots)
        return min(gaps, default=math.inf)
