"""Quality of service, and subscriptions that hear every kind of publisher."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from rclpy import subscription
from rclpy.callback_groups import CallbackGroup
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from astar_planner.errors import InputError

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# A best-effort subscription hears reliable publishers too.
SENSOR = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
DEEPEST = 400  # the longest queue that Fast DDS allows by default
# An ActionServer's options. By default it would lose all but the last ten requests of a burst.
DEEP_QUEUES = {
    f"{service}_service_qos_profile": QoSProfile(depth=DEEPEST)
    for service in ("goal", "result", "cancel")
}


def subscribe(
    node: Node, kind: type, topic: str, callback: Callable[[Any], None], qos: Any, **options: Any
) -> Any:
    """Without rclpy's default event handlers, which our executor does not serve."""
    quiet = subscription.SubscriptionEventCallbacks(use_default_callbacks=False)
    return node.create_subscription(kind, topic, callback, qos, event_callbacks=quiet, **options)


def subscribe_latched_or_not(
    node: Node, kind: type, topic: str, callback: Callable[[Any], None]
) -> None:
    """A latched subscription is deaf to volatile publishers, and a volatile one misses what was
    latched. So take both, and drop the second copy: it could undo a patch sent in between."""
    unpaired: dict[bool, int | None] = {False: None, True: None}

    def receive(data: bytes, latched: bool) -> None:
        if unpaired[not latched] == hash(data):
            unpaired[not latched] = None
        else:
            unpaired[latched], unpaired[not latched] = hash(data), None
            callback(deserialize_message(data, kind))

    subscribe(node, kind, topic, lambda data: receive(data, True), LATCHED, raw=True)
    subscribe(node, kind, topic, lambda data: receive(data, False), 1, raw=True)


class Subscriptions:
    """Sensor subscriptions to a set of topics that a parameter can change."""

    def __init__(
        self,
        node: Node,
        kind: type,
        callback: Callable[[str, Any], None],
        qos: QoSProfile = SENSOR,
        group: CallbackGroup | None = None,
    ) -> None:
        self._qos, self._group = qos, group
        self._node, self._kind, self._callback = node, kind, callback
        self._by_topic: dict[str, Any] = {}

    def listen_to(self, topics: Iterable[str]) -> None:
        wanted = set(topics)
        for topic in wanted - set(self._by_topic):
            self._by_topic[topic] = self._subscribe(topic)
        for topic in set(self._by_topic) - wanted:
            self._node.destroy_subscription(self._by_topic.pop(topic))

    def _subscribe(self, topic: str) -> Any:
        try:
            return subscribe(
                self._node,
                self._kind,
                topic,
                lambda message: self._callback(topic, message),
                self._qos,
                callback_group=self._group,
            )
        except InvalidTopicNameException:
            raise InputError(
                f"{topic!r} is not a topic name. Separate several with spaces."
            ) from None
