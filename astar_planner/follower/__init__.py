"""A small controller that drives a path, with no ROS: poses and scans in, velocities out."""

from astar_planner.follower.base.model import BaseModel
from astar_planner.follower.follower import Follower
from astar_planner.follower.settings import FollowerSettings
from astar_planner.follower.status import FollowerStatus
from astar_planner.follower.velocity import Velocity

__all__ = ["BaseModel", "Follower", "FollowerSettings", "FollowerStatus", "Velocity"]
