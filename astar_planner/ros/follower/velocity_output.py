"""cmd_vel, in whichever of its two types the robot listens for."""

from __future__ import annotations

from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.node import Node

from astar_planner.follower import Velocity

_STAMPED = "geometry_msgs/msg/TwistStamped"
_RECORDER = "rosbag2_recorder"


class VelocityOutput:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher: Any = None  # none until its type is known, or a recorder would latch on
        self.topic: str = node.resolve_topic_name("cmd_vel")
        self.is_heard = False
        self._stamped = TwistStamped()  # publishing copies it

    def match_listener(self) -> None:
        subscribers = self._node.get_subscriptions_info_by_topic(self.topic)
        types = {each.topic_type for each in subscribers if each.node_name != _RECORDER}
        self.is_heard = bool(types)
        if types:
            self._advertise(TwistStamped if _STAMPED in types else Twist)

    def _advertise(self, kind: type) -> None:
        if self._publisher and self._publisher.msg_type is not kind:
            self._node.destroy_publisher(self._publisher)
            self._publisher = None
        self._publisher = self._publisher or self._node.create_publisher(kind, "cmd_vel", 1)

    def send(self, velocity: Velocity, frame: str) -> None:
        if self._publisher is None:
            self._advertise(Twist)
        message, twist = self._stamped, self._stamped.twist
        twist.linear.x, twist.angular.z, twist.linear.y = map(float, velocity)
        if self._publisher.msg_type is TwistStamped:
            message.header.stamp = self._node.get_clock().now().to_msg()
            message.header.frame_id = frame
            self._publisher.publish(message)
        else:
            self._publisher.publish(twist)
