"""Stops, yields and hard brakings, in a node's log and in /diagnostics."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime

from diagnostic_msgs.msg import KeyValue
from rclpy.node import Node

from astar_planner.common.event_log import Event
from astar_planner.search import reasons

_ORDINARY = ("ARRIVED", "CANCELLED", "PAUSED", "PLANNING", "WAITING", "YIELDING")


class EventOutput:
    """Give `log` the recent events of one EventLog at every step."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._lines: dict[int, str] = {}  # by the event's number

    @property
    def values(self) -> list[KeyValue]:
        """For a DiagnosticStatus: the recent events, newest first."""
        lines = reversed(self._lines.items())
        return [KeyValue(key=f"event {number}", value=line) for number, line in lines]

    def log(self, events: Sequence[Event]) -> list[Event]:
        """Returns those that were new."""
        new = [event for event in events if event.number not in self._lines]
        for event in new:
            # By the wall clock, even in a simulation: that is the time that people ask about.
            when = f"{datetime.now().astimezone():%Y-%m-%d %H:%M:%S}"
            where = reasons.place(event.place) if event.place else "an unknown place"
            self._lines[event.number] = f"{when} at {where}, {event.kind}: {event.cause}"
            log_line(self._node, self._lines[event.number], event.kind not in _ORDINARY)
        self._lines = {event.number: self._lines[event.number] for event in events}
        return new


def log_line(node: Node, line: str, is_trouble: bool) -> None:
    """rclpy raises if one line of code logs at two severities."""
    if is_trouble:
        node.get_logger().warning(line)
    else:
        node.get_logger().info(line)
