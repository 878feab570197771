"""The node's decisions: hold, repair, stop, retry. Events and their times in, decisions out."""

from typing import TYPE_CHECKING

from astar_planner.common.lazy import on_first_use
from astar_planner.navigator.decision import ControllerReport, Decision, State
from astar_planner.navigator.jobs.job import Job, Progress
from astar_planner.navigator.settings import NavigatorSettings
from astar_planner.navigator.snapshot import Snapshot

if TYPE_CHECKING:
    from astar_planner.navigator.loop import Loop
    from astar_planner.navigator.navigator import Navigator
else:  # the follower needs only the settings
    __getattr__ = on_first_use(__name__, Loop="loop", Navigator="navigator")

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
