"""A tracker watching a simulated world from a robot that is carried along a given track."""

import itertools
import math

import numpy as np

from astar_planner.geometry.pose import Pose
from astar_planner.perception.tracker import Tracker
from astar_planner.sim import Localiser

PERIOD_S = 0.1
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


def scans(world, lidar, poses, localise=lambda pose: pose):
    """The arguments of `Tracker.update` for each pose, with no map."""
    robot = world.robots[0]
    for robot.pose in poses:
        scan = lidar.scan(world, robot)
        returns = scan.returns(robot.radius_m)[0]
        yield "scan", scan, localise(robot.pose), returns, np.zeros_like(returns)
        world.step(PERIOD_S)


def watch(world, lidar, poses, localise=lambda pose: pose):
    """For each pose: the movers, and the true places of the returns that were said to be theirs."""
    tracker, robot = Tracker(), world.robots[0]
    for arguments in scans(world, lidar, poses, localise):
        on_movers = tracker.update(*arguments)
        returns, points = arguments[1].returns(robot.radius_m)
        yield tracker.movers(world.time_s), robot.pose.apply_to_points(points[on_movers[returns]])
