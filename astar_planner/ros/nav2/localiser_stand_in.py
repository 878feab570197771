"""What nav2_simple_commander waits for from AMCL, whichever localiser runs."""

from __future__ import annotations

import time
from typing import Any

from geometry_msgs.msg import PoseWithCovarianceStamped
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.task import Future

from astar_planner.geometry.pose import Pose
from astar_planner.ros.common.topics import LATCHED
from astar_planner.ros.convert.messages import pose_message
from astar_planner.ros.nav2.offers import End

_PATIENCE_S = 2.0  # for an asker that does not listen to the pose at all


class LocaliserStandIn:
    """Once AMCL is active, a commander that has not yet heard its pose sets the initial pose to
    (0, 0). So the question of its state is answered only when the pose has been delivered."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher: Any = None
        self._askers: list[tuple[float, Future]] = []
        self._sent_s = 0.0

    def advertise(self, name: str) -> End:
        def end() -> None:
            self._node.destroy_publisher(self._publisher)
            self._publisher = None

        self._publisher = self._node.create_publisher(PoseWithCovarianceStamped, name, LATCHED)
        return end

    def delivery(self) -> Future:
        """It is done when every listener has acknowledged a pose that was sent after this call."""
        self._askers.append((time.monotonic(), Future(executor=self._node.executor)))
        return self._askers[-1][1]

    def update(self, robot: Pose | None, frame: str) -> None:
        publisher, now_s = self._publisher, time.monotonic()
        is_heard = bool(publisher and publisher.get_subscription_count())
        is_acked = bool(self._askers) and is_heard and publisher.wait_for_all_acked(Duration())
        for asked_s, delivery in self._askers:
            if (is_acked and asked_s < self._sent_s) or now_s - asked_s > _PATIENCE_S:
                delivery.set_result(None)
        self._askers = [asker for asker in self._askers if not asker[1].done()]
        if robot and is_heard:
            message = PoseWithCovarianceStamped()
            message.header.stamp = self._node.get_clock().now().to_msg()
            message.header.frame_id, message.pose.pose = frame, pose_message(robot)
            publisher.publish(message)
            self._sent_s = now_s
