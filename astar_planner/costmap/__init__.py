"""From occupancy and scans to the cost of every cell, and the record of what changed."""

from astar_planner.costmap.costmap import Costmap

__all__ = ["Costmap"]
