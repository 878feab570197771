"""Masks as Nav2 serves them: a CostmapFilterInfo names another topic, which carries the mask."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from nav2_msgs.msg import CostmapFilterInfo
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from astar_planner.costmap.layered import Layer
from astar_planner.costmap.speed_zones import SpeedMask
from astar_planner.errors import InputError
from astar_planner.maps.grid import FREE, OCCUPIED, Grid
from astar_planner.ros.common.mask_input import MaskInput, Masks, Meaning
from astar_planner.ros.common.topics import resolved, subscribe

_KEEPOUT, _SPEED_IN_PERCENT, _SPEED_IN_M_S = 0, 1, 2  # values of CostmapFilterInfo.type
_EVERY_SERVER = QoSProfile(depth=20, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class CostmapFilters:
    """Obeys each keepout and speed filter that is announced on `info_topics`. The robot stands from
    then until its mask has come, and with `needs_keepout` until each topic has announced one."""

    def __init__(
        self, node: Node, masks: MaskInput, info_topics: Iterable[str], needs_keepout: bool = False
    ) -> None:
        self._node, self._masks = node, masks
        self._announced: dict[str, set[str]] = {}  # the masks' topics, by their info's
        for topic in dict.fromkeys(info_topics):
            self._announced[topic] = set()
            subscribe(node, CostmapFilterInfo, topic, partial(self._on_info, topic), _EVERY_SERVER)
            if needs_keepout:
                cure = "Start a costmap_filter_info_server of type 0, or disable the filter."
                masks.hold_up(topic, Layer.KEEPOUT, f"None is announced on '{topic}'. {cure}")

    def _on_info(self, info_topic: str, info: CostmapFilterInfo) -> None:
        topic, announced = info.filter_mask_topic, self._announced[info_topic]
        meaning: Meaning
        if info.type == _KEEPOUT:
            layer, meaning = Layer.KEEPOUT, _keepout
        elif info.type in (_SPEED_IN_PERCENT, _SPEED_IN_M_S):
            layer, meaning = Layer.SPEED, partial(_speed_limits, info)
        else:
            line = f"The filter of type {info.type} on '{info_topic}' has no effect here."
            self._node.get_logger().warning(line)
            return
        try:
            lack = f"Nothing has arrived on '{topic}'. Start the map_server for the mask."
            self._masks.listen(topic, layer, meaning, lack)
        except InputError as error:
            self._masks.hold_up(info_topic, layer, f"Correct the filter's mask_topic. {error}")
            return
        self._masks.release(info_topic, layer)
        # A second server's mask holds as well. One whose server has gone has been replaced.
        for other in announced - {topic}:
            if not self._node.count_publishers(resolved(self._node, other)):
                self._masks.forget(other)
                announced.remove(other)
        announced.add(topic)


def _keepout(mask: Grid) -> Masks:
    """In Nav2 only 100 forbids a cell. Lower values are costs, as for preferred lanes."""
    values = mask.occupancy
    is_graded = (values > FREE) & (values < OCCUPIED)
    lanes = {Layer.TERRAIN: mask.with_occupancy(values * is_graded)} if is_graded.any() else {}
    return {Layer.KEEPOUT: mask.with_occupancy(values * ~is_graded), **lanes}


def _speed_limits(info: CostmapFilterInfo, mask: Grid) -> Masks:
    is_in_percent = info.type == _SPEED_IN_PERCENT
    return {Layer.SPEED: SpeedMask(mask, info.base, info.multiplier, is_in_percent)}
