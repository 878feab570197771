"""A small controller that drives a path, with no ROS: poses and scans in, velocities out."""

from astar_planner.follower.follower import Follower, Velocity
from astar_planner.follower.settings import FollowerSettings

__all__ = ["Follower", "FollowerSettings", "Velocity"]
