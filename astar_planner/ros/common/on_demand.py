"""Subscriptions that are read when they are needed."""

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node


class OnDemand(ReentrantCallbackGroup):
    """For a fast topic, waking costs more than reading, so the lean executor leaves these until
    `catch_up`. Any other executor serves them as they come, on its own thread."""

    def __init__(self, node: Node) -> None:
        super().__init__()
        self._node = node

    def catch_up(self) -> None:
        if read := getattr(self._node.executor, "read", None):
            read(self)
