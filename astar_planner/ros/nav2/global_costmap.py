"""The topics and services of Nav2's global costmap, on which its other servers rely."""

from __future__ import annotations

from geometry_msgs.msg import Point32, Polygon, PolygonStamped
from nav2_msgs import srv
from nav2_msgs.msg import Costmap as CostmapMessage
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.time import Time
from std_msgs.msg import Header

from astar_planner.navigator import Navigator, Snapshot
from astar_planner.navigator.inputs.input_monitor import POSE
from astar_planner.ros.common.timing import Every
from astar_planner.ros.common.topics import subscribe
from astar_planner.ros.nav2.costmap_services import CostmapServices, corners_of, raw_costmap
from astar_planner.ros.planner.inputs import Inputs
from astar_planner.ros.planner.outputs import CostmapOutput
from astar_planner.ros.planner.worker import Worker

_FOOTPRINT_EVERY_S = 0.2
_SERVICES = {  # by type. No release has them all.
    "GetCostmap": "get_costmap",
    "GetCost": "get_cost_global_costmap",
    "GetCosts": "get_cost_global_costmap",
    "ClearEntireCostmap": "clear_entirely_global_costmap",
    "ClearCostmapAroundRobot": "clear_around_global_costmap",
    "ClearCostmapAroundPose": "clear_around_pose_global_costmap",
    "ClearCostmapExceptRegion": "clear_except_global_costmap",
}


class GlobalCostmap:
    def __init__(self, node: Node, navigator: Navigator, worker: Worker, inputs: Inputs) -> None:
        self._node, self._inputs = node, inputs
        self._grids = [
            CostmapOutput(node, navigator, "global_costmap/costmap"),
            CostmapOutput(
                node, navigator, "global_costmap/costmap_raw", CostmapMessage, raw_costmap
            ),
        ]
        self._footprint = node.create_publisher(
            PolygonStamped, "global_costmap/published_footprint", 1
        )
        self._footprint_rate = Every(_FOOTPRINT_EVERY_S)
        subscribe(node, Polygon, "global_costmap/footprint", self._on_footprint, 1)

        callbacks = CostmapServices(node, worker, inputs).callbacks
        for kind, name in _SERVICES.items():
            if hasattr(srv, kind):
                node.create_service(getattr(srv, kind), f"global_costmap/{name}", callbacks[kind])

    def announce(self, snapshot: Snapshot) -> None:
        for grid in self._grids:
            grid.announce(snapshot, self._inputs.map_frame)
        if self._footprint_rate.is_due() and self._footprint.get_subscription_count():
            self._publish_footprint(snapshot)

    def _publish_footprint(self, snapshot: Snapshot) -> None:
        robot, settings, age_s = snapshot.robot, snapshot.settings, snapshot.ages_s[POSE]
        if robot is None or age_s is None:
            return
        corners = corners_of(settings)
        points = [Point32(x=x, y=y) for x, y in robot.apply_to_points(corners).tolist()]
        # Its readers take the robot's pose at this stamp off again, to recover the shape.
        # Rounded down, since TF has no pose later than the latest.
        stamp = Time(nanoseconds=max(int((snapshot.time_s - age_s) * 1e6) - 1, 0) * 1000).to_msg()
        header = Header(stamp=stamp, frame_id=self._inputs.map_frame)
        self._footprint.publish(PolygonStamped(header=header, polygon=Polygon(points=points)))

    def _on_footprint(self, message: Polygon) -> None:
        text = str([[round(point.x, 4), round(point.y, 4)] for point in message.points])
        (result,) = self._node.set_parameters([Parameter("footprint", value=text)])
        if not result.successful:
            self._node.get_logger().error(f"Kept the old footprint: {result.reason}")
