"""Robots, lidars and obstacles for demos and tests."""

from astar_planner.sim.lidar import Lidar
from astar_planner.sim.obstacle import Obstacle
from astar_planner.sim.robot import SimulatedRobot
from astar_planner.sim.world import World

__all__ = ["Lidar", "Obstacle", "SimulatedRobot", "World"]
