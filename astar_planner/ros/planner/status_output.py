"""`~/status`, which is also the worker's heartbeat, the log, and /diagnostics."""

from __future__ import annotations

import copy

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.node import Node
from std_msgs.msg import Header

from astar_planner.navigator import Decision, Job, Progress, Snapshot, State
from astar_planner.ros.common.events import EventOutput, log_line
from astar_planner.ros.common.timing import Every
from astar_planner.ros.common.topics import LATCHED
from astar_planner.ros.convert.messages import status_message
from astar_planner.status import Status

_ALL_IS_WELL = (
    *(Status.OK, Status.CANCELLED),
    *(State.IDLE, State.PLANNING, State.PAUSED, State.YIELDING, State.ARRIVED),
)
_HEARTBEAT_EVERY_S, _DIAGNOSTICS_EVERY_S = 0.5, 1.0
_NO_JOB = Progress(Job([]), job_number=0)


class StatusOutput:
    def __init__(self, node: Node) -> None:
        self._node, self._events = node, EventOutput(node)
        self._status = node.create_publisher(DiagnosticStatus, "~/status", LATCHED)
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 1)
        self._heartbeat, self._diagnose = Every(_HEARTBEAT_EVERY_S), Every(_DIAGNOSTICS_EVERY_S)
        self._gist: object = None

    def announce(self, snapshot: Snapshot, is_answer: bool) -> None:
        decision, last_gist, self._gist = snapshot.decision, self._gist, _gist(snapshot)
        logged = [event.kind for event in self._events.log(snapshot.events)]
        is_news = is_answer or self._gist != last_gist
        if not self._heartbeat.is_due(is_news):
            return
        name, level = self._node.get_fully_qualified_name(), _level(decision)
        status = status_message(name, level, decision.message, **_values(snapshot))
        self._status.publish(status)
        if self._diagnose.is_due():
            with_events = copy.copy(status)
            with_events.values = [*status.values, *self._events.values]
            header = Header(stamp=self._node.get_clock().now().to_msg())
            self._diagnostics.publish(DiagnosticArray(header=header, status=[with_events]))
        if is_news and decision.status.name not in logged:
            line = f"{decision.status.name}: {decision.message}"
            log_line(self._node, line, level != DiagnosticStatus.OK)


def _gist(snapshot: Snapshot) -> object:
    """A change in this is told at once. Most messages hold figures that change at every step."""
    decision, progress = snapshot.decision, snapshot.progress
    words = decision.message if decision.status is State.IDLE else ""
    stage = progress and (progress.job_number, progress.loops_done, progress.waypoint)
    return decision.status, words, stage


def _level(decision: Decision) -> bytes:
    if decision.status in _ALL_IS_WELL:
        return DiagnosticStatus.OK
    has_failed = decision.is_stop and decision.status is not Status.NEAR_GOAL
    return DiagnosticStatus.ERROR if has_failed else DiagnosticStatus.WARN


def _values(snapshot: Snapshot) -> dict[str, object]:
    values: dict[str, object] = {"status": snapshot.decision.status.name}
    values |= _goal_values(snapshot.progress or _NO_JOB)
    for name, age_s in snapshot.ages_s.items():
        values[f"age of {name} (s)"] = "never" if age_s is None else f"{age_s:.2f}"
    searches = snapshot.searches
    for name, plan in (("first", searches.first_plan), ("last", searches.last_plan)):
        if plan:
            values[f"{name} plan (ms)"] = f"{plan.seconds * 1e3:.2f}"
            values[f"{name} plan expansions"] = plan.expansions
    for method, count in searches.by_method.items():
        values[f"searches by {method}"] = count
    values["repairs by D* Lite"] = searches.tree_repairs
    values["landmarks"] = snapshot.has_landmarks
    return values


def _goal_values(progress: Progress) -> dict[str, object]:
    """The result stands until the next goal, whatever the status has to report meanwhile."""
    left = {"distance left (m)": progress.distance_left_m, "time left (s)": progress.time_left_s}
    return {
        "goal number": progress.job_number,
        "goal id": progress.job.name,
        "goal pose": " ".join(f"{value:.3f}" for value in progress.goal or ()),
        "goal result": progress.ending.status.name if progress.ending else "",
        "waypoint": progress.waypoint,
        "missed waypoints": " ".join(str(miss.number) for miss in progress.missed),
        **{key: "" if value is None else f"{value:.2f}" for key, value in left.items()},
    }
