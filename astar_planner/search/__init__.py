"""Compiled grid searches, one algorithm a file, on shared queues and move rules."""

from astar_planner.search.core.base import Search
from astar_planner.search.core.route import Route
from astar_planner.search.core.space import SearchSpace
from astar_planner.search.core.steps import Steps, Task, finished
from astar_planner.search.core.stop import Stop, WorkStop

__all__ = ["Route", "Search", "SearchSpace", "Steps", "Stop", "Task", "WorkStop", "finished"]
