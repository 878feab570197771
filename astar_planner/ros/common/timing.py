"""Clocks and rates."""

import math
import time

from rclpy.node import Node


def now_s(node: Node) -> float:
    """ROS time: simulated time under use_sim_time, else the wall clock."""
    clock = node.get_clock()
    return clock.now().nanoseconds * 1e-9 if clock.ros_time_is_active else time.time()


class Every:
    """A steady rate on the wall clock, which runs on when a simulation pauses."""

    def __init__(self, period_s: float) -> None:
        self._period_s, self._next_s = period_s, -math.inf

    def is_due(self, at_once: bool = False) -> bool:
        now = time.monotonic()
        if at_once or now - self._next_s > self._period_s:
            self._next_s = now
        due = now >= self._next_s
        self._next_s += due * self._period_s
        return due
