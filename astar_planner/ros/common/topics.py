"""Quality of service, and subscriptions that hear every kind of publisher."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from rclpy import subscription
from rclpy.exceptions import InvalidTopicNameException
from rclpy.expand_topic_name import expand_topic_name
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from rclpy.validate_full_topic_name import validate_full_topic_name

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
_LIVOX = "Set the Livox driver's xfer_format to 0, and list its topic in cloud_topics."
_CURES = {  # by the type that is sent, and the one that is wanted
    ("CustomMsg", "LaserScan"): _LIVOX,
    ("CustomMsg", "PointCloud2"): _LIVOX,
    ("PointCloud2", "LaserScan"): "Move it from scan_topics to cloud_topics.",
    ("LaserScan", "PointCloud2"): "Move it from cloud_topics to scan_topics.",
    ("Image", "PointCloud2"): "Turn on the camera's point cloud, and name that topic.",
}


def subscribe(
    node: Node, kind: type, topic: str, callback: Callable[[Any], None], qos: Any, **options: Any
) -> Any:
    """Raises InputError, and not one of rclpy's, for a bad name."""
    resolved(node, topic)
    return node.create_subscription(kind, topic, callback, qos, **options)


def resolved(node: Node, topic: str) -> str:
    """Its full name, after any remapping. Raises InputError if it is no topic's name."""
    try:
        validate_full_topic_name(expand_topic_name(topic, node.get_name(), node.get_namespace()))
    except (InvalidTopicNameException, ValueError):
        raise InputError(f"{topic!r} is not a topic name. Separate several with spaces.") from None
    return node.resolve_topic_name(topic)


def subscribe_latched_or_not(
    node: Node, kind: type, topic: str, callback: Callable[[Any], None]
) -> list[Any]:
    """A latched subscription is deaf to volatile publishers, and a volatile one misses what was
    latched. So take both, and drop the second copy: it could undo a patch sent in between."""
    unpaired: dict[bool, int | None] = {False: None, True: None}

    def receive(data: bytes, latched: bool) -> None:
        if unpaired[not latched] == hash(data):
            unpaired[not latched] = None
        else:
            unpaired[latched], unpaired[not latched] = hash(data), None
            callback(deserialize_message(data, kind))

    # No warning of a volatile publisher's QoS, since the second subscription hears it.
    quiet = subscription.SubscriptionEventCallbacks(use_default_callbacks=False)
    on_latched, on_volatile = partial(receive, latched=True), partial(receive, latched=False)
    return [
        subscribe(node, kind, topic, on_latched, LATCHED, raw=True, event_callbacks=quiet),
        subscribe(node, kind, topic, on_volatile, 1, raw=True),
    ]


def wrong_type(node: Node, topic: str, kind: type) -> str:
    """The cause and the cure, if all who publish on `topic` send another type than `kind`."""
    publishers = node.get_publishers_info_by_topic(resolved(node, topic))
    wanted = f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
    if not publishers or any(each.topic_type == wanted for each in publishers):
        return ""
    sent = publishers[0].topic_type
    cure = _CURES.get(
        (sent.rpartition("/")[2], kind.__name__), "Name another topic, or convert it."
    )
    return f"'{topic}' carries {sent}, not {wanted}. {cure}"


class Subscriptions:
    """Sensor subscriptions to a set of topics that a parameter can change."""

    def __init__(
        self,
        node: Node,
        kind: type,
        callback: Callable[[str, Any], None],
        qos: QoSProfile = SENSOR,
        **options: Any,
    ) -> None:
        self._qos, self._options = qos, options
        self._node, self._kind, self._callback = node, kind, callback
        self._by_topic: dict[str, Any] = {}
        self._heard: set[str] = set()

    def listen_to(self, topics: Iterable[str]) -> None:
        wanted = set(topics)
        for topic in wanted - set(self._by_topic):
            on_message = partial(self._on_message, topic)
            self._by_topic[topic] = subscribe(
                self._node, self._kind, topic, on_message, self._qos, **self._options
            )
        for topic in set(self._by_topic) - wanted:
            self._node.destroy_subscription(self._by_topic.pop(topic))

    def wrong_types(self) -> dict[str, str]:
        """By topic, why nothing can come from it. Only those that have been silent since the last
        call are looked up. Any thread may call this."""
        heard, self._heard = self._heard, set()
        silent = (topic for topic in list(self._by_topic) if topic not in heard)
        causes = {topic: wrong_type(self._node, topic, self._kind) for topic in silent}
        return {topic: cause for topic, cause in causes.items() if cause}

    def _on_message(self, topic: str, message: Any) -> None:
        self._heard.add(topic)
        self._callback(topic, message)
