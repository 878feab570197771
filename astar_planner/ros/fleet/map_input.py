"""The subscriptions that keep a Coordinator's map up to date."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any

from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node

from astar_planner.errors import InputError
from astar_planner.fleet import Coordinator
from astar_planner.maps import Grid
from astar_planner.ros.common.frames import frame_name
from astar_planner.ros.common.topics import subscribe, subscribe_latched_or_not
from astar_planner.ros.convert.messages import grid_from, occupancy_from


class FleetMap:
    """A grid that cannot be used halts the fleet until a good one takes its place."""

    def __init__(self, node: Node, coordinator: Coordinator) -> None:
        self._coordinator = coordinator
        self.frame = "map"  # until the first map says otherwise
        self.faults: dict[str, str] = {}  # by topic
        self._grid: Grid | None = None
        self._keepout: OccupancyGrid | None = None
        for topic, take in (("map", self._take_map), ("keepout", self._take_keepout)):
            subscribe_latched_or_not(node, OccupancyGrid, topic, partial(self._on, topic, take))
        if find_spec("map_msgs"):
            from map_msgs.msg import OccupancyGridUpdate

            on_patch = partial(self._on, "map_updates", self._take_patch)
            subscribe(node, OccupancyGridUpdate, "map_updates", on_patch, 100)

    def _on(self, topic: str, take: Callable[[Any], None], message: Any) -> None:
        try:
            take(message)
            self._coordinator.on_map(None if self.faults else self._grid)
        except InputError as error:
            self.faults[topic] = f"Refused a grid on '{topic}'. {error}"
            self._coordinator.on_map(None)

    def _take_map(self, message: OccupancyGrid) -> None:
        grid, is_first = grid_from(message), self._grid is None
        if is_first:
            self.frame = frame_name(message.header.frame_id) or self.frame
        self._check_frame(message)
        self._grid = grid
        for topic in ("map", "map_updates"):
            self.faults.pop(topic, None)
        if is_first and self._keepout:
            self._on("keepout", self._take_keepout, self._keepout)

    def _take_keepout(self, message: OccupancyGrid) -> None:
        self._keepout = message
        if self._grid is not None:  # until then the map's frame is not known
            self._check_frame(message)
            self._coordinator.on_keepout(grid_from(message))
            self.faults.pop("keepout", None)

    def _take_patch(self, message: Any) -> None:
        if self._grid is None:
            return
        self._check_frame(message)
        values = occupancy_from(message.data, message.height, message.width)
        window = self._grid.occupancy[message.y :, message.x :][: message.height, : message.width]
        if min(message.x, message.y) < 0 or window.shape != values.shape:
            raise InputError("It overhangs the map. Publish the whole map again.")
        window[:] = self._grid.with_occupancy(values).occupancy

    def _check_frame(self, message: Any) -> None:
        if frame_name(message.header.frame_id) not in ("", self.frame):
            raise InputError(f"It is in '{message.header.frame_id}'; publish it in '{self.frame}'.")
