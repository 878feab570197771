"""cmd_vel, in whichever of its two types the robot listens for."""

from __future__ import annotations

from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.node import Node

from astar_planner.follower import Velocity

_STAMPED = "geometry_msgs/msg/TwistStamped"


class VelocityOutput:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher: Any = node.create_publisher(Twist, "cmd_vel", 1)
        self.topic: str = self._publisher.topic_name
        self.is_heard = False

    def match_listener(self) -> None:
        listeners = self._node.get_subscriptions_info_by_topic(self.topic)
        self.is_heard = bool(listeners)
        kind = TwistStamped if any(each.topic_type == _STAMPED for each in listeners) else Twist
        if listeners and kind is not self._publisher.msg_type:
            self._node.destroy_publisher(self._publisher)
            self._publisher = self._node.create_publisher(kind, "cmd_vel", 1)

    def send(self, velocity: Velocity, frame: str) -> None:
        stamped = TwistStamped()
        stamped.header.stamp = self._node.get_clock().now().to_msg()
        stamped.header.frame_id = frame
        stamped.twist.linear.x = float(velocity.forward_m_s)
        stamped.twist.linear.y = float(velocity.left_m_s)
        stamped.twist.angular.z = float(velocity.turn_rad_s)
        self._publisher.publish(
            stamped if self._publisher.msg_type is TwistStamped else stamped.twist
        )
