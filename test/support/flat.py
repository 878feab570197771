"""A tour of a flat's four rooms, on any simulated base."""

import numpy as np
from scenes import room

from astar_planner import Pilot
from astar_planner.geometry.pose import Pose
from astar_planner.sim import Lidar, SimulatedRobot, World
from astar_planner.sim.closed_loop import ClosedLoop

# The doors are 0.9 m wide.
FLAT = room(
    9, 7,
    (4.5, 0, 4.6, 1.3), (4.5, 2.2, 4.6, 4.8), (4.5, 5.7, 4.6, 7),
    (0, 3.5, 1.5, 3.6), (2.4, 3.5, 6.6, 3.6), (7.5, 3.5, 9, 3.6),
)  # fmt: skip
START, GOALS = Pose(1, 1), [(8, 1, 1.57), (6, 6.2, 0), (1, 5.5, -1.57), (3, 1, 3.14)]


def tour(motors, goals=GOALS, noise=0.0, **parameters):
    """The loop after the tour, and how each goal ended. The pose jitters by `noise`."""
    pilot, rng = Pilot(FLAT, **parameters), np.random.default_rng(0)
    robot = SimulatedRobot.described_by(pilot.follower.settings, START, **motors)
    loop = ClosedLoop(World(FLAT, [robot]), pilot, Lidar(noise_m=0.01, rng=rng))
    loop.localise = lambda pose: Pose(*(pose + rng.normal(0, noise, 3)).tolist())
    return loop, [loop.drive_to(goal, within_s=150).status.name for goal in goals]
