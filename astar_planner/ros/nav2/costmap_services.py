"""The services of a Nav2 costmap: reading it, and clearing it."""

from __future__ import annotations

import array
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from nav2_msgs.msg import Costmap as CostmapMessage
from rclpy.node import Node
from std_msgs.msg import Header

from astar_planner.common.arrays import Bytes, Floats
from astar_planner.costmap.probe import OFF_MAP, costs_at, outline_cost
from astar_planner.costmap.values import LETHAL, NO_INFORMATION
from astar_planner.geometry.pose import Pose
from astar_planner.maps import Grid
from astar_planner.navigator import Navigator
from astar_planner.ros.common.frames import UnknownFrameError
from astar_planner.ros.convert.messages import pose_message, succeeded
from astar_planner.ros.planner.inputs import Inputs
from astar_planner.ros.planner.worker import Worker
from astar_planner.settings import Settings

_ANGLES = np.linspace(0, math.tau, 16, endpoint=False)
_DISC = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


class CostmapServices:
    """`callbacks` are by the name of the service's type."""

    def __init__(self, node: Node, worker: Worker, inputs: Inputs) -> None:
        self._node, self._worker, self._inputs = node, worker, inputs
        self.callbacks: dict[str, Callable[[Any, Any], Any]] = {
            "GetCostmap": self._asking(self._fill_costmap),
            "GetCost": self._asking(_fill_cost),
            "GetCosts": self._asking(self._fill_costs),
            "ClearEntireCostmap": partial(self._on_clear, True),
            "ClearCostmapAroundRobot": partial(self._on_clear, True),
            "ClearCostmapAroundPose": partial(self._on_clear, True),
            "ClearCostmapExceptRegion": partial(self._on_clear, False),
        }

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
            response.map = raw_costmap(*navigator.costs(), header)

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
        return outline_cost(costmap.master, corners_of(navigator.settings), pose)
    return int(costs_at(costmap.master, np.array([pose]))[0])


def corners_of(settings: Settings) -> Floats:
    return settings.outline.corners if settings.outline else settings.robot_radius_m * _DISC


def raw_costmap(grid: Grid, costs: Bytes, header: Header) -> CostmapMessage:
    message = CostmapMessage(header=header)
    about = message.metadata
    about.layer, about.update_time, about.origin = "master", header.stamp, pose_message(grid.origin)
    about.size_x, about.size_y, about.resolution = grid.width, grid.height, grid.resolution_m
    message.data = array.array("B", costs.tobytes())
    return message
