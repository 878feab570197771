"""Seeded closed-loop missions with appearing obstacles, dropouts and pose error."""

import math
from typing import NamedTuple

import numpy as np
from scenes import centre
from scipy import ndimage

from astar_planner.geometry.pose import Pose
from astar_planner.navigator import NavigatorSettings, State
from astar_planner.sim import Lidar, Obstacle, SimulatedRobot, World
from astar_planner.sim.closed_loop import SCAN_PERIOD_S, ClosedLoop

POSE_ERROR_M, POSE_ERROR_RAD = 0.05, math.radians(2)
LONGEST_M = 15.0


class Outcome(NamedTuple):
    had_room: bool  # SciPy found a route in the true world, with room for the pose error
    arrived: bool
    collided: bool
    excused: bool  # what it hit first showed itself too near to stop for
    driven_m: float
    ending: str


def roomy_regions(occupancy, resolution_m):
    """Labels of the connected known floor where the padded robot has the pose error to spare."""
    needed_m = NavigatorSettings().padded_radius_m(resolution_m) + POSE_ERROR_M
    roomy = ndimage.distance_transform_edt(occupancy < 65) * resolution_m > needed_m
    return ndimage.label(roomy & (occupancy >= 0))[0]


class Drift:
    """Pose error at its full size, wandering in direction, plus jitter."""

    def __init__(self, rng, world):
        self.rng, self.world = rng, world
        self.phases, self.rates = rng.uniform(0, math.tau, 2), rng.uniform(-0.5, 0.5, 2)

    def __call__(self, pose):
        direction, swing = self.phases + self.rates * self.world.time_s
        jitter = self.rng.uniform(0.8, 1)
        return Pose(
            pose.x + jitter * POSE_ERROR_M * math.cos(direction),
            pose.y + jitter * POSE_ERROR_M * math.sin(direction),
            pose.yaw + POSE_ERROR_RAD * min(max(2 * math.sin(swing), -1), 1),
        )


class Missions:
    def __init__(self, grid):
        self.grid, self.regions = grid, roomy_regions(grid.occupancy, grid.resolution_m)
        self.floor = np.argwhere(self.regions)

    def set_up(self, seed):
        rng, grid = np.random.default_rng(seed), self.grid
        while True:
            start, goal = (
                tuple(cell) for cell in self.floor[rng.integers(len(self.floor), size=2)]
            )
            apart_m = math.dist(start, goal) * grid.resolution_m
            if self.regions[start] == self.regions[goal] and 2 < apart_m < LONGEST_M:
                break
        start_pose, goal_pose = (
            Pose(*centre(grid, cell), rng.uniform(-3, 3)) for cell in (start, goal)
        )
        world = World(grid, [SimulatedRobot(start_pose)])
        lidar = Lidar(noise_m=0.01, dropout=0.02, rng=rng)
        loop = ClosedLoop(world, lidar=lidar, localise=Drift(rng, world))
        route = loop.pilot.navigator.query(start_pose, goal_pose).poses
        for x, y, _ in route[rng.integers(len(route), size=3)]:
            x, y = rng.normal((x, y), 0.15)
            size_m = rng.uniform(0.2, 0.7)
            if min(start_pose.distance_to((x, y)), goal_pose.distance_to((x, y))) > size_m + 0.5:
                world.obstacles.append(Obstacle(x, y, size_m, rng.uniform(0.2, 3)))
        return rng, loop, start, goal, goal_pose

    def run(self, seed):
        rng, loop, start, goal, goal_pose = self.set_up(seed)
        world, robot = loop.world, loop.robot
        loop.pilot.navigator.on_goal(goal_pose)
        silent_scans, too_near_to_stop = 0, False
        while (
            loop.pilot.navigator.goal and not robot.collisions and not loop.pilot.follower.is_stuck
        ):
            assert world.time_s < 3000, f"Mission {seed} never ends."
            if silent_scans == 0 and rng.random() < 0.01:
                silent_scans = rng.integers(1, 16)  # some are long enough to stop the robot
            hidden = [box for box in world.obstacles if not box.is_present]
            loop.tick(scan_arrives=silent_scans == 0)
            silent_scans = max(silent_scans - 1, 0)
            if appeared := [box for box in hidden if box.is_present]:
                too_near_to_stop = any(
                    self._is_too_near(box, loop, silent_scans) for box in appeared
                )

        status = loop.pilot.navigator.decision.status
        arrived = (
            status is State.ARRIVED
            and robot.pose.distance_to(goal_pose) < 0.1 + 0.25 + POSE_ERROR_M
        )
        regions = self.regions if arrived and not world.obstacles else self._true_regions(world)
        return Outcome(
            had_room=bool(regions[start] and regions[start] == regions[goal]),
            arrived=arrived,
            collided=robot.collisions > 0,
            excused=robot.collisions > 0 and too_near_to_stop,
            driven_m=robot.driven_m,
            ending="NO_PROGRESS" if loop.pilot.follower.is_stuck else status.name,
        )

    def _is_too_near(self, box, loop, silent_scans):
        """Whether its first return will come within the stopping distance plus one scan period."""
        speed, pose = loop.robot.velocity.forward_m_s, loop.robot.pose
        spot, middle = (self.grid.spot_at(point) for point in (pose, (box.x, box.y)))
        apart_m = np.abs(np.subtract(spot[:2], middle[:2])) * self.grid.resolution_m
        gap_m = np.hypot(*np.maximum(apart_m - box.size_m / 2, 0)) - loop.robot.radius_m
        stopping_m = speed**2 / (2 * loop.pilot.follower.settings.acceleration_m_s2)
        return gap_m - speed * silent_scans * SCAN_PERIOD_S < stopping_m + speed * SCAN_PERIOD_S

    def _true_regions(self, world):
        """Only near the obstacles does the room differ from the map's."""
        roomy, cell_m = self.regions > 0, self.grid.resolution_m
        for obstacle in world.obstacles:
            window = world.box_around(obstacle.x, obstacle.y, obstacle.size_m / 2 + 0.7).slices
            solid = world.truth.occupancy[window]
            if (solid >= 65).any():
                roomy[window] &= roomy_regions(solid, cell_m) > 0
        return ndimage.label(roomy)[0]


def public_maps(folder):
    return [file for file in sorted(folder.glob("maps/*/*.yaml")) if "keepout" not in file.name]
