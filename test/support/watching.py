"""A tracker watching a simulated world from a robot that is carried along a given track."""

import itertools
import math

import numpy as np

from astar_planner import Grid, Settings
from astar_planner.geometry.pose import Pose
from astar_planner.perception.localisation.walls import Walls
from astar_planner.perception.perception import Perception
from astar_planner.sim import Localiser

PERIOD_S = 0.1
BODY, NO_WALLS = Settings(), Walls(Grid([[0]]), 65, 0.1)
POSE_ERROR_M, POSE_ERROR_RAD = 0.05, math.radians(2)


def drifting(world, rng):
    return Localiser(world, POSE_ERROR_M, POSE_ERROR_RAD, rng=rng)


def jumping(world, rng):
    """As a particle filter does: a new error, up to the full size, twice a second."""
    sizes = POSE_ERROR_M / math.sqrt(2), POSE_ERROR_M / math.sqrt(2), POSE_ERROR_RAD
    errors = rng.uniform(-1, 1, (200, 3)) * sizes
    return Localiser(world, jumps=[(at / 2, Pose(*error)) for at, error in enumerate(errors)])


def standing(pose, seconds):
    return itertools.repeat(Pose(*pose), round(seconds / PERIOD_S))


def along(points, speed_m_s, turn_rad_s=0.0):
    """A pose for each scan. The robot faces the way it goes, and spins on top of that."""
    points = np.asarray(points, float)[:, :2]
    driven_m = np.append(0, np.hypot(*np.diff(points, axis=0).T).cumsum())
    at_m = np.arange(0, driven_m[-1], speed_m_s * PERIOD_S)
    x, y = (np.interp(at_m, driven_m, axis) for axis in points.T)
    yaws = np.arctan2(np.gradient(y), np.gradient(x)) + turn_rad_s * at_m / speed_m_s
    return [Pose(*pose) for pose in np.column_stack([x, y, yaws]).tolist()]


class Watcher(Perception):
    """With no map, for a robot of 0.22 m."""

    def see(self, scan, pose, sensor="scan", now_s=None):
        self.add_pose(pose, scan.stamp_s + scan.sweep_s if now_s is None else now_s)
        return self.add_scan(sensor, scan, BODY, NO_WALLS)


def scans(world, lidar, poses, localise=lambda pose: pose):
    """The arguments of `Watcher.see` for each pose."""
    robot = world.robots[0]
    for robot.pose in poses:
        yield lidar.scan(world, robot), localise(robot.pose)
        world.step(PERIOD_S)


def watch(world, lidar, poses, localise=lambda pose: pose):
    """For each pose: the movers, and the true places of the returns that were said to be theirs."""
    watcher, robot = Watcher(), world.robots[0]
    for scan, pose in scans(world, lidar, poses, localise):
        sweep = watcher.see(scan, pose)
        points = sweep.points[sweep.is_moving] if sweep else np.empty((0, 2))
        true_from_believed = robot.pose.apply(pose.inverse())
        yield watcher.tracker.movers(world.time_s), true_from_believed.apply_to_points(points)
