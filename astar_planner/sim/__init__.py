"""Robots, sensors, obstacles and people for demos and tests."""

from astar_planner.sim.lidar import LIDARS, Lidar
from astar_planner.sim.localiser import Localiser
from astar_planner.sim.obstacle import Obstacle
from astar_planner.sim.people import Person, RecordedCrowd, strollers
from astar_planner.sim.robot import SimulatedRobot
from astar_planner.sim.world import World

__all__ = [
    "LIDARS",
    "Lidar",
    "Localiser",
    "Obstacle",
    "Person",
    "RecordedCrowd",
    "SimulatedRobot",
    "World",
    "strollers",
]
