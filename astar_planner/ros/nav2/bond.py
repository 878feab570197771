"""The heartbeat by which Nav2's lifecycle manager knows that a server lives."""

from __future__ import annotations

import uuid

from bond.msg import Status
from rclpy.clock import Clock, ClockType
from rclpy.node import Node

_PERIOD_S, _TIMEOUT_S = 0.1, 4.0


class Bond:
    """Only the sending half. Nav2's servers never time the manager out either, and listening
    would mean handling every other server's heartbeats in Python."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(Status, "bond", 5)
        self._status = Status(
            id=node.get_name(), heartbeat_period=_PERIOD_S, heartbeat_timeout=_TIMEOUT_S
        )
        # The manager counts wall time, even while a simulation is paused.
        wall = Clock(clock_type=ClockType.STEADY_TIME)
        self._timer = node.create_timer(_PERIOD_S, self._beat, clock=wall)
        self._timer.cancel()

    def form(self) -> None:
        self._status.instance_id, self._status.active = str(uuid.uuid4()), True
        self._timer.reset()

    def end(self) -> None:
        if self._status.active:
            self._timer.cancel()
            self._status.active = False
            self._beat()

    def _beat(self) -> None:
        self._status.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(self._status)
