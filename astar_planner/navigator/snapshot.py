"""All that the Navigator has to say at one moment, as values that never change."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from astar_planner.common.event_log import Event
from astar_planner.geometry.pose import Pose
from astar_planner.navigator.decision import Decision
from astar_planner.navigator.jobs.job import Progress
from astar_planner.navigator.settings import NavigatorSettings
from astar_planner.plan import Plan


class SearchWork(NamedTuple):
    """The searching that the latest job has taken."""

    first_plan: Plan | None = None
    last_plan: Plan | None = None
    by_method: Mapping[str, int] = {}
    tree_repairs: int = 0  # by D* Lite, in a replan or in idle time

    def plus(self, plan: Plan) -> SearchWork:
        counts = dict(self.by_method)
        if plan.method:
            counts[plan.method] = counts.get(plan.method, 0) + 1
        return SearchWork(self.first_plan or plan, plan, counts, self.tree_repairs)


class Snapshot(NamedTuple):
    time_s: float
    decision: Decision
    progress: Progress | None  # of the latest job, whether or not it has ended
    robot: Pose | None
    ages_s: Mapping[str, float | None]  # of the pose and of each scan; None if none has come
    settings: NavigatorSettings
    map_corners: tuple[Pose, ...]  # none before the first map
    resolution_m: float | None
    costs_version: object  # differs from an earlier snapshot's if any cost does
    searches: SearchWork
    has_landmarks: bool
    events: tuple[Event, ...]
