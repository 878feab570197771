"""The topics and services of Nav2's global costmap, on which its other servers rely."""

from __future__ import annotations

import array
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import Point32, Polygon, PolygonStamped
from nav2_msgs import srv
from nav2_msgs.msg import Costmap as CostmapMessage
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.time import Time
from std_msgs.msg import Header

from astar_planner.common.arrays import Bytes, Floats
from astar_planner.costmap.probe import OFF_MAP, costs_at, outline_cost
from astar_planner.costmap.values import LETHAL, NO_INFORMATION
from astar_planner.geometry.pose import Pose
from astar_planner.maps import Grid
from astar_planner.navigator import Navigator, Snapshot
from astar_planner.navigator.inputs.input_monitor import POSE
from astar_planner.ros.common.frames import UnknownFrameError
from astar_planner.ros.common.timing import Every
from astar_planner.ros.common.topics import subscribe
from astar_planner.ros.convert.messages import pose_message, succeeded
from astar_planner.ros.planner.inputs import Inputs
from astar_planner.ros.planner.outputs import CostmapOutput
from astar_planner.ros.planner.worker import Worker
from astar_planner.settings import Settings

_FOOTPRINT_EVERY_S = 0.2
_ANGLES = np.linspace(0, math.tau, 16, endpoint=False)
_DISC = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


class GlobalCostmap:
    def __init__(self, node: Node, navigator: Navigator, worker: Worker, inputs: Inputs) -> None:
        self._node, self._worker, self._inputs = node, worker, inputs
        self._grids = [
            CostmapOutput(node, navigator, "global_costmap/costmap"),
            CostmapOutput(node, navigator, "global_costmap/costmap_raw", CostmapMessage, _raw),
        ]
        self._footprint = node.create_publisher(
            PolygonStamped, "global_costmap/published_footprint", 1
        )
        self._footprint_rate = Every(_FOOTPRINT_EVERY_S)
        subscribe(node, Polygon, "global_costmap/footprint", self._on_footprint, 1)

        for kind, name, answer in (
            ("GetCostmap", "get_costmap", self._fill_costmap),
            ("GetCost", "get_cost_global_costmap", _fill_cost),  # Jazzy's
            ("GetCosts", "get_cost_global_costmap", self._fill_costs),  # from Kilted on
        ):
            if hasattr(srv, kind):
                node.create_service(
                    getattr(srv, kind), f"global_costmap/{name}", self._asking(answer)
                )
        for kind, how, inside in (
            ("ClearEntireCostmap", "entirely", True),
            ("ClearCostmapAroundRobot", "around", True),
            ("ClearCostmapExceptRegion", "except", False),
            ("ClearCostmapAroundPose", "around_pose", True),  # only in later releases
        ):
            if hasattr(srv, kind):
                name = f"global_costmap/clear_{how}_global_costmap"
                node.create_service(getattr(srv, kind), name, partial(self._on_clear, inside))

    def announce(self, snapshot: Snapshot) -> None:
        for grid in self._grids:
            grid.announce(snapshot, self._inputs.map_frame)
        if self._footprint_rate.is_due() and self._footprint.get_subscription_count():
            self._publish_footprint(snapshot)

    def _publish_footprint(self, snapshot: Snapshot) -> None:
        robot, settings, age_s = snapshot.robot, snapshot.settings, snapshot.ages_s[POSE]
        if robot is None or age_s is None:
            return
        corners = _corners(settings)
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

    def _on_clear(self, inside: bool, request: Any, response: Any) -> Any:
        """Replies at once, as a behaviour tree needs. Any later request queues behind it."""
        frames, frame = self._inputs.frames, self._inputs.map_frame
        try:
            centre = frames.pose_in(frame, request.pose) if hasattr(request, "pose") else None
        except UnknownFrameError as error:
            self._node.get_logger().warning(f"Cleared nothing. {error}")
            return response
        side_m = getattr(request, "reset_distance", math.inf)
        self._worker.post(lambda navigator: navigator.clear_obstacles(side_m, centre, inside))
        return succeeded(response)

    def _asking(self, fill: Callable[[Any, Any, Navigator], None]) -> Callable[[Any, Any], Any]:
        """A service's callback, which has the worker fill in the response."""

        async def respond(request: Any, response: Any) -> Any:
            await self._worker.ask(partial(fill, request, response))
            return response

        return respond

    def _fill_costmap(self, _: Any, response: Any, navigator: Navigator) -> None:
        if navigator.world.costmap.has_map:
            stamp = self._node.get_clock().now().to_msg()
            header = Header(stamp=stamp, frame_id=self._inputs.map_frame)
            response.map = _raw(*navigator.costs(), header)

    def _fill_costs(self, request: Any, response: Any, navigator: Navigator) -> None:
        """A pose that has no cost fails the request, but leaves the others' costs in place."""
        response.success = True
        for message in request.poses:
            try:
                pose = self._inputs.frames.pose_in(self._inputs.map_frame, message)
                cost = _cost(navigator, pose, request.use_footprint)
            except UnknownFrameError as error:
                self._node.get_logger().warning(f"get_cost_global_costmap: {error}")
                response.success, cost = False, NO_INFORMATION
            if cost == OFF_MAP:
                response.success, cost = False, LETHAL
            response.costs.append(cost)


def _fill_cost(request: Any, response: Any, navigator: Navigator) -> None:
    pose = Pose(request.x, request.y, request.theta)
    response.cost = float(_cost(navigator, pose, request.use_footprint))


def _cost(navigator: Navigator, pose: Pose, use_footprint: bool) -> int:
    costmap = navigator.world.costmap
    if not costmap.has_map:
        return NO_INFORMATION
    if use_footprint:
        return outline_cost(costmap.master, _corners(navigator.settings), pose)
    return int(costs_at(costmap.master, np.array([pose]))[0])


def _corners(settings: Settings) -> Floats:
    return settings.outline.corners if settings.outline else settings.robot_radius_m * _DISC


def _raw(grid: Grid, costs: Bytes, header: Header) -> CostmapMessage:
    message = CostmapMessage(header=header)
    about = message.metadata
    about.layer, about.update_time, about.origin = "master", header.stamp, pose_message(grid.origin)
    about.size_x, about.size_y, about.resolution = grid.width, grid.height, grid.resolution_m
    message.data = array.array("B", costs.tobytes())
    return message
