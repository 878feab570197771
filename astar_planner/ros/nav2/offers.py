"""Nav2's names, each taken for as long as none of Nav2's own nodes has it."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from rclpy.node import Node, NodeNameNonExistentError

_DISCOVERY_S = 1.5  # how long a node that is already running may take to be seen

# It gives a name up. While a result is still owed, it returns False and is called again.
End = Callable[[], Any]


@dataclass
class Offer:
    name: str
    owners: tuple[str, ...]  # Nav2's nodes that it is left to
    begin: Callable[[str], End]
    topic: str = ""  # one that any other owner would publish, whatever its node is called
    may_begin: Callable[[], bool] = lambda: True
    end: End | None = None
    taken_s: float = field(default_factory=time.monotonic)  # when another owner was last seen


class Offers:
    """Call `review` often."""

    def __init__(self, node: Node, offers: list[Offer]) -> None:
        self._node, self._offers, self._made_s = node, offers, time.monotonic()
        self._has_decided = False
        # From the review after the first offers, by when clients have heard of them.
        self.are_known = False

    def review(self) -> None:
        now_s, namespace = time.monotonic(), self._node.get_namespace()
        self.are_known, self._has_decided = self._has_decided, now_s - self._made_s > _DISCOVERY_S
        nodes = {name for name, at in self._node.get_node_names_and_namespaces() if at == namespace}
        for offer in self._offers:
            if nodes & set(offer.owners) or self._has_rival(offer):
                offer.taken_s = now_s
                if offer.end and offer.end() is not False:
                    offer.end = None
                    self._node.get_logger().info(given_up(offer.name))
            elif not offer.end and now_s - offer.taken_s > _DISCOVERY_S and offer.may_begin():
                offer.end = offer.begin(offer.name)

    def _has_rival(self, offer: Offer) -> bool:
        own = offer.end is not None
        if not offer.topic or self._node.count_publishers(offer.topic) <= own:
            return False
        publishers = self._node.get_publishers_info_by_topic(offer.topic)
        return (
            sum(self._is_a_node(each.node_name, each.node_namespace) for each in publishers) > own
        )

    def _is_a_node(self, name: str, namespace: str) -> bool:
        """And not a bridge, such as zenoh's, which mirrors a server for each client that it sees.
        Whatever a bridge is called, it has no parameters of its own."""
        try:
            services = dict(self._node.get_service_names_and_types_by_node(name, namespace))
        except (NodeNameNonExistentError, RuntimeError):  # it has gone, or is not yet named
            return False
        return f"{namespace.rstrip('/')}/{name}/get_parameters" in services


def given_up(name: str) -> str:
    return f"Another node has started that serves '{name}', so this one no longer does."
