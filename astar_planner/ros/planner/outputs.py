"""What the planner node publishes, and how often."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from nav_msgs.msg import OccupancyGrid, Path
from rclpy.duration import Duration
from rclpy.node import Node
from std_msgs.msg import Header

from astar_planner.costmap import Costmap
from astar_planner.costmap.values import PUBLISHED_BY_COST
from astar_planner.navigator import Decision, Navigator, State
from astar_planner.ros.common.timing import Every, now_s
from astar_planner.ros.common.topics import LATCHED
from astar_planner.ros.convert.messages import grid_message, status_message
from astar_planner.ros.convert.path_bytes import serialised_path
from astar_planner.status import Status

_ALL_IS_WELL = (Status.OK, Status.CANCELLED, State.IDLE, State.PLANNING, State.ARRIVED)
_PATH_EVERY_S, _HEARTBEAT_EVERY_S, _COSTMAP_EVERY_S, _DIAGNOSTICS_EVERY_S = 1.0, 0.5, 1.0, 1.0


def costs_message(costmap: Costmap, header: Header) -> OccupancyGrid:
    return grid_message(costmap.grid, header, PUBLISHED_BY_COST[costmap.costs])


class PathOutput:
    """At once on a change, and then from the robot's pose each second."""

    def __init__(self, node: Node) -> None:
        self._node, self._every = node, Every(_PATH_EVERY_S)
        self._publisher = node.create_publisher(Path, "plan", LATCHED)
        # So that the first stop is sent too: a controller may be on a dead planner's path.
        self._path_id: int | None = None

    def announce(self, decision: Decision, frame: str, is_answer: bool) -> None:
        is_news = is_answer or decision.path_id != self._path_id
        if (is_news or not decision.is_stop) and self._every.is_due(is_news):
            self._path_id = decision.path_id
            stamp_ns = self._node.get_clock().now().nanoseconds
            self._publisher.publish(serialised_path(decision.poses, frame, stamp_ns))

    def flush(self) -> None:
        self._publisher.wait_for_all_acked(Duration(seconds=1))


class StatusOutput:
    """`~/status`, which is also the worker's heartbeat, the log, and /diagnostics."""

    def __init__(self, node: Node, navigator: Navigator) -> None:
        self._node, self._navigator = node, navigator
        self._status = node.create_publisher(DiagnosticStatus, "~/status", LATCHED)
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 1)
        self._heartbeat, self._diagnose = Every(_HEARTBEAT_EVERY_S), Every(_DIAGNOSTICS_EVERY_S)
        self._last: Decision | None = None

    def announce(self, decision: Decision, is_answer: bool) -> None:
        last, self._last = self._last, decision
        is_news = is_answer or last is None or last.status is not decision.status
        if last and decision.status is State.IDLE:  # its words change only when its cause does
            is_news |= last.message != decision.message
        if not self._heartbeat.is_due(is_news):
            return
        level = _level(decision)
        name = self._node.get_fully_qualified_name()
        status = status_message(name, level, decision.message, **self._values(decision))
        self._status.publish(status)
        if self._diagnose.is_due():
            header = Header(stamp=self._node.get_clock().now().to_msg())
            self._diagnostics.publish(DiagnosticArray(header=header, status=[status]))
        if is_news and level == DiagnosticStatus.OK:
            self._node.get_logger().info(f"{decision.status.name}: {decision.message}")
        elif is_news:
            self._node.get_logger().warning(f"{decision.status.name}: {decision.message}")

    def _values(self, decision: Decision) -> dict[str, object]:
        navigator = self._navigator
        values: dict[str, object] = {"status": decision.status.name}
        for name, age_s in navigator.inputs.ages_s(now_s(self._node)).items():
            values[f"age of {name} (s)"] = "never" if age_s is None else f"{age_s:.2f}"
        for name, plan in (("first", navigator.first_plan), ("last", navigator.last_plan)):
            if plan:
                values[f"{name} plan (ms)"] = f"{plan.seconds * 1e3:.2f}"
                values[f"{name} plan expansions"] = plan.expansions
        for method, count in navigator.searches.items():
            values[f"searches by {method}"] = count
        values["landmarks"] = bool(
            navigator.world and navigator.world.planner.space.landmarks is not None
        )
        return values


class CostmapOutput:
    """Only while someone listens, and only when it has changed or a listener has come."""

    def __init__(
        self,
        node: Node,
        navigator: Navigator,
        topic: str = "~/costmap",
        kind: type = OccupancyGrid,
        convert: Callable[[Costmap, Header], Any] = costs_message,
    ) -> None:
        self._node, self._navigator, self._every = node, navigator, Every(_COSTMAP_EVERY_S)
        self._publisher = node.create_publisher(kind, topic, LATCHED)
        self._convert = convert
        self._sent: object = None

    def announce(self, frame: str) -> None:
        if self._navigator.world is None or not self._every.is_due():
            return
        costmap, listeners = self._navigator.world.costmap, self._publisher.get_subscription_count()
        sent, self._sent = self._sent, (costmap.cells, costmap.cells.revision, listeners)
        if listeners and sent != self._sent:
            header = Header(stamp=self._node.get_clock().now().to_msg(), frame_id=frame)
            self._publisher.publish(self._convert(costmap, header))


def _level(decision: Decision) -> bytes:
    if decision.status in _ALL_IS_WELL:
        return DiagnosticStatus.OK
    has_failed = decision.is_stop and decision.status is not Status.NEAR_GOAL
    return DiagnosticStatus.ERROR if has_failed else DiagnosticStatus.WARN
