"""Live changes of the parameters that the planner and its follower both have."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from rcl_interfaces.msg import ParameterEvent
from rclpy.node import Node
from rclpy.parameter import Parameter

# Not /parameter_events, where a node that takes a change would echo it, and undo a later one.
_TOPIC = "shared_parameters"


class SharedParameters:
    """Each node in a namespace takes the others' changes of `names`. One that refuses a change
    answers with the values that it keeps, as `new_parameters`, and the others go back to those."""

    def __init__(self, node: Node, names: Collection[str]) -> None:
        self._node, self._names, self._is_taking = node, names, False
        self._publisher = node.create_publisher(ParameterEvent, _TOPIC, 100)
        node.create_subscription(ParameterEvent, _TOPIC, self._on_event, 100)

    def tell(self, changes: dict[str, Any]) -> None:
        if changes and not self._is_taking:
            self._publish("changed_parameters", changes)

    def _publish(self, field: str, values: dict[str, Any]) -> None:
        each = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
        sender = self._node.get_fully_qualified_name()
        self._publisher.publish(ParameterEvent(node=sender, **{field: each}))

    def _on_event(self, event: ParameterEvent) -> None:
        node, offered = self._node, (*event.changed_parameters, *event.new_parameters)
        ours = [Parameter.from_parameter_msg(each) for each in offered if each.name in self._names]
        if not ours or event.node == node.get_fully_qualified_name():
            return
        self._is_taking = True
        try:
            result = node.set_parameters_atomically(ours)
        finally:
            self._is_taking = False
        if not result.successful:
            node.get_logger().error(f"Refused a change made on {event.node}: {result.reason}")
            if event.changed_parameters:
                kept = {each.name: node.get_parameter(each.name).value for each in ours}
                self._publish("new_parameters", kept)
