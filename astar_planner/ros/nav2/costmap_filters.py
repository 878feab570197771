"""Masks as Nav2 serves them: a CostmapFilterInfo names another topic, which carries the mask."""

from __future__ import annotations

import array
import copy
from functools import partial
from typing import Any

import numpy as np
from nav2_msgs.msg import CostmapFilterInfo
from nav_msgs.msg import OccupancyGrid
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node

from astar_planner.costmap.layered import Layer
from astar_planner.costmap.speed_zones import SpeedMask
from astar_planner.errors import InputError
from astar_planner.maps.grid import FREE, OCCUPIED
from astar_planner.navigator import State
from astar_planner.ros.common.map_input import MapInput
from astar_planner.ros.common.topics import LATCHED, subscribe
from astar_planner.ros.planner.worker import Worker

_SPEED_IN_PERCENT, _SPEED_IN_M_S = 1, 2  # values of CostmapFilterInfo.type


class _CostmapFilter:
    def __init__(self, node: Node, worker: Worker, maps: MapInput, info_topic: str) -> None:
        self._node, self._worker, self._maps = node, worker, maps
        self._mask_subscription: Any = None
        if info_topic:
            try:
                subscribe(node, CostmapFilterInfo, info_topic, self._on_info, LATCHED)
            except InvalidTopicNameException:
                raise InputError(
                    f"A filter's info topic {info_topic!r} is no topic name."
                ) from None

    def _on_info(self, info: CostmapFilterInfo) -> None:
        if self._mask_subscription:
            self._node.destroy_subscription(self._mask_subscription)
            self._mask_subscription = None
        topic, on_mask = info.filter_mask_topic, partial(self._on_mask, info)
        try:
            self._mask_subscription = subscribe(self._node, OccupancyGrid, topic, on_mask, LATCHED)
        except InvalidTopicNameException:
            self._lack_mask(f"The filter's mask_topic {topic!r} is no topic name. Correct it.")
        else:
            self._lack_mask(f"Nothing has arrived on '{topic}'. Start the map_server for the mask.")

    def _lack_mask(self, cause: str) -> None:
        raise NotImplementedError

    def _on_mask(self, info: CostmapFilterInfo, message: OccupancyGrid) -> None:
        raise NotImplementedError


class KeepoutFilter(_CostmapFilter):
    """`fault` says why nothing may be planned yet, until the mask is in the costmap."""

    def __init__(self, node: Node, worker: Worker, maps: MapInput, info_topic: str) -> None:
        super().__init__(node, worker, maps, info_topic)
        self._has_grades = False
        self.fault = ""
        if info_topic:
            self._lack_mask(
                f"Nothing has arrived on '{info_topic}'. Start the costmap_filter_info_server, or "
                "disable the keepout filter."
            )

    def _lack_mask(self, cause: str) -> None:
        self.fault = f"Keepout zones are required. {cause}"

    def _on_mask(self, info: CostmapFilterInfo, message: OccupancyGrid) -> None:
        """In Nav2 only 100 forbids a cell. Lower values are costs, as for preferred lanes."""
        values = np.frombuffer(message.data, np.int8)
        is_graded = (values > FREE) & (values < OCCUPIED)
        self._maps.on_mask(Layer.KEEPOUT, _with_values(message, values * ~is_graded))
        self._has_grades |= bool(is_graded.any())
        if self._has_grades:
            self._maps.on_mask(Layer.TERRAIN, _with_values(message, values * is_graded))
        self._worker.post(self._mask_is_in)

    def _mask_is_in(self, _: object) -> None:
        self.fault = ""


class SpeedFilter(_CostmapFilter):
    """Once slow zones have been announced, the robot stands until their mask has come."""

    def _on_info(self, info: CostmapFilterInfo) -> None:
        if info.type in (_SPEED_IN_PERCENT, _SPEED_IN_M_S):  # a keepout filter may share the topic
            super()._on_info(info)

    def _lack_mask(self, cause: str) -> None:
        self._worker.post(lambda navigator: navigator.on_bad_grid(Layer.SPEED, cause, State.NO_MAP))

    def _on_mask(self, info: CostmapFilterInfo, message: OccupancyGrid) -> None:
        scale = info.base, info.multiplier, info.type == _SPEED_IN_PERCENT
        self._maps.on_mask(Layer.SPEED, message, lambda grid: SpeedMask(grid, *scale))


def _with_values(message: OccupancyGrid, values: Any) -> OccupancyGrid:
    other = copy.copy(message)
    other.data = array.array("b", values.tobytes())
    return other
