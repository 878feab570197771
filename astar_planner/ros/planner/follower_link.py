"""Working with our own follower: it learns the surroundings, and says how it fares."""

from __future__ import annotations

import contextlib
import math
import time

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2

from astar_planner.navigator import ControllerReport, Navigator, Snapshot
from astar_planner.ros.common.topics import subscribe
from astar_planner.ros.convert.surroundings import surroundings_message

_REPORT_LASTS_S = 2.0  # the last words of a follower that has died would otherwise stand for ever


class FollowerReports:
    """What a follower says on its status topic."""

    def __init__(self, node: Node, topic: str = "path_follower/status") -> None:
        self._heard = ControllerReport(), -math.inf
        subscribe(node, DiagnosticStatus, topic, self._on_status, 1)

    @property
    def report(self) -> ControllerReport:
        report, heard_s = self._heard
        return report if time.monotonic() - heard_s < _REPORT_LASTS_S else ControllerReport()

    def _on_status(self, status: DiagnosticStatus) -> None:
        values = {pair.key: pair.value for pair in status.values}
        report = ControllerReport.of_follower(values.get("status", "IDLE"), status.message)
        with contextlib.suppress(KeyError, ValueError):
            if (limit_m_s := float(values["speed limit (m/s)"])) > 0:
                report = report._replace(speed_limit_m_s=limit_m_s)
        self._heard = report, time.monotonic()


class FollowerLink(FollowerReports):
    def __init__(self, node: Node, navigator: Navigator) -> None:
        super().__init__(node)
        self._navigator = navigator
        self._surroundings = node.create_publisher(PointCloud2, "~/surroundings", 1)
        self._path_id = 0

    def announce(self, snapshot: Snapshot, frame: str) -> None:
        """After each scan and each change of path, or at every step if there is no sensor."""
        last_id, self._path_id = self._path_id, snapshot.decision.path_id
        is_news = snapshot.has_new_scan or self._path_id != last_id or not snapshot.settings.sensors
        if is_news and self._surroundings.get_subscription_count():
            self._surroundings.publish(surroundings_message(self._navigator.surroundings(), frame))
