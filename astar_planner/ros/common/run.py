"""Running a node as a process."""

import signal
import sys
from collections.abc import Callable

import rclpy
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from astar_planner.errors import InputError
from astar_planner.ros.common.executor import executor_for

CANNOT_START = 2  # the exit code after bad input
_SIGNAL_CHECK_S = 0.2


def run(make_node: Callable[[], Node]) -> None:
    """Spin until Ctrl-C or SIGTERM. ROS outlives the signal, so that the node's `destroy_node`
    can still publish a stop."""
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: signals.append(number))
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = make_node()
    except InputError as error:  # no shutdown: Kilted's would destroy the half-made node
        print(f"Cannot start: {error}", file=sys.stderr)
        sys.exit(CANNOT_START)
    executor = executor_for(node)
    try:
        while not signals:
            executor.spin_once(timeout_sec=_SIGNAL_CHECK_S)
    finally:
        node.destroy_node()
        executor.shutdown()
        rclpy.try_shutdown()
