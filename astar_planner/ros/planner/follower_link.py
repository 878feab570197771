"""Working with our own follower: it learns the surroundings, and says how it fares."""

from __future__ import annotations

import contextlib
import math
import time

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.callback_groups import CallbackGroup
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2

from astar_planner.navigator import ControllerReport
from astar_planner.perception.surroundings import Surroundings
from astar_planner.ros.common.topics import subscribe
from astar_planner.ros.convert.surroundings import serialised_surroundings

_REPORT_LASTS_S = 2.0  # the last words of a follower that has died would otherwise stand for ever


class FollowerReports:
    """What a follower says on its status topic."""

    def __init__(self, node: Node, topic: str, group: CallbackGroup | None = None) -> None:
        self._heard = ControllerReport(), -math.inf
        subscribe(node, DiagnosticStatus, topic, self._on_status, 1, callback_group=group)

    @property
    def report(self) -> ControllerReport:
        report, heard_s = self._heard
        return report if time.monotonic() - heard_s < _REPORT_LASTS_S else ControllerReport()

    def _on_status(self, status: DiagnosticStatus) -> None:
        values = {pair.key: pair.value for pair in status.values}
        limit_m_s = 0.0
        with contextlib.suppress(KeyError, ValueError):
            limit_m_s = float(values["speed limit (m/s)"])
        report = ControllerReport.of_follower(
            values.get("status", "IDLE"),
            status.message,
            values.get("moving") == "True",
            limit_m_s if limit_m_s > 0 else math.inf,
        )
        self._heard = report, time.monotonic()


class FollowerLink(FollowerReports):
    def __init__(self, node: Node, group: CallbackGroup) -> None:
        super().__init__(node, "path_follower/status", group)
        self._surroundings = node.create_publisher(PointCloud2, "~/surroundings", 1)

    def send(self, surroundings: Surroundings, frame: str) -> None:
        if self._surroundings.get_subscription_count():
            self._surroundings.publish(serialised_surroundings(surroundings, frame))
