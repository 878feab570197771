"""The node's decisions: hold, repair, stop, retry. Events and their times in, decisions out."""

from astar_planner.navigator.decision import Decision, State
from astar_planner.navigator.navigator import Navigator
from astar_planner.navigator.settings import NavigatorSettings

__all__ = ["Decision", "Navigator", "NavigatorSettings", "State"]
