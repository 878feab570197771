"""The node's decisions: hold, repair, stop, retry. Events and their times in, decisions out."""

from astar_planner.navigator.decision import ControllerReport, Decision, State
from astar_planner.navigator.jobs.job import Job, Progress
from astar_planner.navigator.loop import Loop
from astar_planner.navigator.navigator import Navigator
from astar_planner.navigator.settings import NavigatorSettings
from astar_planner.navigator.snapshot import Snapshot

__all__ = [
    "ControllerReport",
    "Decision",
    "Job",
    "Loop",
    "Navigator",
    "NavigatorSettings",
    "Progress",
    "Snapshot",
    "State",
]
