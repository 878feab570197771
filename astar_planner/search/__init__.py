"""Compiled grid searches, one algorithm a file, on shared queues and move rules."""

from astar_planner.search.base import Search
from astar_planner.search.route import Route
from astar_planner.search.space import SearchSpace
from astar_planner.search.stop import Stop

__all__ = ["Route", "Search", "SearchSpace", "Stop"]
