"""Keepout zones as Nav2 serves them: one topic names another, which carries the mask."""

from __future__ import annotations

import array
import copy
from typing import Any

import numpy as np
from nav2_msgs.msg import CostmapFilterInfo
from nav_msgs.msg import OccupancyGrid
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node

from astar_planner.costmap.layered import Layer
from astar_planner.errors import InputError
from astar_planner.maps.grid import FREE, OCCUPIED
from astar_planner.ros.common.topics import LATCHED, subscribe
from astar_planner.ros.planner.inputs import Inputs
from astar_planner.ros.planner.worker import Worker


class KeepoutFilter:
    """`fault` says why nothing may be planned yet, until the mask is in the costmap."""

    def __init__(self, node: Node, worker: Worker, inputs: Inputs, info_topic: str) -> None:
        self._node, self._worker, self._inputs = node, worker, inputs
        self._mask_subscription: Any = None
        self._has_grades = False
        self.fault = ""
        if info_topic:
            self._await(info_topic, "costmap_filter_info_server")
            try:
                subscribe(node, CostmapFilterInfo, info_topic, self._on_info, LATCHED)
            except InvalidTopicNameException:
                raise InputError(f"keepout_info_topic {info_topic!r} is no topic name.") from None

    def _await(self, topic: str, server: str) -> None:
        self.fault = (
            f"Keepout zones are required, but nothing has arrived on '{topic}'. "
            f"Start the {server}, or disable the keepout filter."
        )

    def _on_info(self, message: CostmapFilterInfo) -> None:
        if self._mask_subscription:
            self._node.destroy_subscription(self._mask_subscription)
            self._mask_subscription = None
        topic = message.filter_mask_topic
        self._await(topic, "map_server for the mask")
        try:
            self._mask_subscription = subscribe(
                self._node, OccupancyGrid, topic, self._on_mask, LATCHED
            )
        except InvalidTopicNameException:
            self.fault = f"The keepout filter's mask_topic {topic!r} is no topic name. Correct it."

    def _on_mask(self, message: OccupancyGrid) -> None:
        """In Nav2 only 100 forbids a cell. Lower values are costs, as for preferred lanes."""
        values = np.frombuffer(message.data, np.int8)
        is_graded = (values > FREE) & (values < OCCUPIED)
        self._inputs.maps.on_mask(Layer.KEEPOUT, _with_values(message, values * ~is_graded))
        self._has_grades |= bool(is_graded.any())
        if self._has_grades:
            self._inputs.maps.on_mask(Layer.TERRAIN, _with_values(message, values * is_graded))
        self._worker.post(self._mask_is_in)

    def _mask_is_in(self, _: object) -> None:
        self.fault = ""


def _with_values(message: OccupancyGrid, values: Any) -> OccupancyGrid:
    other = copy.copy(message)
    other.data = array.array("b", values.tobytes())
    return other
