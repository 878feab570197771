"""The path, the surroundings and the costmap that the planner publishes, and how often."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from nav_msgs.msg import OccupancyGrid, Path
from rclpy.duration import Duration
from rclpy.node import Node
from std_msgs.msg import Header

from astar_planner.common.arrays import Bytes, Floats
from astar_planner.costmap.values import PUBLISHED_BY_COST
from astar_planner.maps import Grid
from astar_planner.navigator import Navigator, Snapshot
from astar_planner.ros.common.timing import Every
from astar_planner.ros.common.topics import LATCHED
from astar_planner.ros.convert.messages import grid_message
from astar_planner.ros.convert.path_bytes import serialised_path

_COSTMAP_EVERY_S = 1.0


def costs_message(grid: Grid, costs: Bytes, header: Header) -> OccupancyGrid:
    return grid_message(grid, header, PUBLISHED_BY_COST[costs])


class PathOutput:
    def __init__(self, node: Node) -> None:
        self._node, self._publisher = node, node.create_publisher(Path, "plan", LATCHED)

    def send(self, poses: Floats, frame: str) -> None:
        stamp_ns = self._node.get_clock().now().nanoseconds
        self._publisher.publish(serialised_path(poses, frame, stamp_ns))

    def flush(self) -> None:
        self._publisher.wait_for_all_acked(Duration(seconds=1))


class CostmapOutput:
    """Only while someone listens, and only when it has changed or a listener has come."""

    def __init__(
        self,
        node: Node,
        navigator: Navigator,
        topic: str = "~/costmap",
        kind: type = OccupancyGrid,
        convert: Callable[[Grid, Bytes, Header], Any] = costs_message,
    ) -> None:
        self._node, self._navigator, self._every = node, navigator, Every(_COSTMAP_EVERY_S)
        self._publisher = node.create_publisher(kind, topic, LATCHED)
        self._convert = convert
        self._sent: object = None

    def announce(self, snapshot: Snapshot, frame: str) -> None:
        if not snapshot.map_corners or not self._every.is_due():
            return
        listeners = self._publisher.get_subscription_count()
        sent, self._sent = self._sent, (snapshot.costs_version, listeners)
        if listeners and sent != self._sent:
            header = Header(stamp=self._node.get_clock().now().to_msg(), frame_id=frame)
            self._publisher.publish(self._convert(*self._navigator.costs(), header))
