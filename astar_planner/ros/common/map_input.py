"""The subscriptions to a map, its patches and its masks."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from importlib.util import find_spec
from typing import Any, Protocol

from nav_msgs.msg import OccupancyGrid
from numpy.typing import ArrayLike
from rclpy.node import Node
from std_msgs.msg import Header

from astar_planner.costmap.layered import Layer
from astar_planner.errors import InputError
from astar_planner.maps import Grid
from astar_planner.ros.common.frames import Frames, frame_name
from astar_planner.ros.common.mask_input import Defer, MaskInput, MaskSink
from astar_planner.ros.common.timing import Every
from astar_planner.ros.common.topics import LATCHED, subscribe, subscribe_latched_or_not, wrong_type
from astar_planner.ros.convert.messages import grid_from, grid_message, occupancy_from

_CHECK_EVERY_S = 0.5


class MapSink(MaskSink, Protocol):
    """What takes the grids, all in the map's frame. A Navigator is one."""

    def on_map(self, grid: Grid) -> None: ...

    def on_patch(self, values: ArrayLike, row: int, col: int) -> None: ...


class MapInput:
    """Listens on the topic of each of `layers`. `frame` holds until a map names another.

    The sink is called from the subscriptions, unless `defer` takes each call to another thread.
    It may drop a waiting call that has the same key, unless that is None. Call `poll` often, on
    the sink's thread.
    """

    def __init__(
        self,
        node: Node,
        frames: Frames,
        sink: MapSink,
        layers: Iterable[Layer] = Layer,
        frame: str = "map",
        on_new_frame: Callable[[str], None] = lambda _: None,
        defer: Defer = lambda call, _: call(),
    ) -> None:
        self._node, self._frames, self._sink = node, frames, sink
        self.frame, self._on_new_frame, self._defer = frame, on_new_frame, defer
        self._awaits_map = False
        self.masks = MaskInput(node, frames, sink, lambda: self.frame, defer)
        self._check = Every(_CHECK_EVERY_S)
        self._publisher: Any = None
        for layer in layers:
            if layer is Layer.MAP:
                self._subscribe_to_map()
            else:
                self.masks.listen(layer.value, layer)

    def serve(self, grid: Grid) -> None:
        """Use this map at once, and publish it for RViz and AMCL."""
        message = grid_message(grid, Header(frame_id=self.frame))
        self._on_map(message)
        if self._publisher is None:
            self._publisher = self._node.create_publisher(OccupancyGrid, "map", LATCHED)
        self._publisher.publish(message)

    def poll(self) -> None:
        if self._check.is_due():
            self.masks.place()
            if self._awaits_map and (cause := wrong_type(self._node, "map", OccupancyGrid)):
                self._sink.on_bad_grid(Layer.MAP, cause)

    def _subscribe_to_map(self) -> None:
        self._awaits_map = True
        subscribe_latched_or_not(self._node, OccupancyGrid, "map", self._on_map)
        if find_spec("map_msgs"):
            from map_msgs.msg import OccupancyGridUpdate

            subscribe(self._node, OccupancyGridUpdate, "map_updates", self._on_patch, 100)

    def _on_map(self, message: OccupancyGrid) -> None:
        self._defer(partial(self._take_map, message), Layer.MAP)

    def _on_patch(self, message: Any) -> None:
        self._defer(partial(self._take_patch, message), None)

    def _take_map(self, message: OccupancyGrid) -> None:
        try:
            grid = grid_from(message)
        except InputError as error:
            self._sink.on_bad_grid(Layer.MAP, str(error))
            return
        frame = frame_name(message.header.frame_id) or self.frame
        if frame != self.frame:
            self.frame = frame
            self.masks.place()
            self._on_new_frame(frame)
        self._awaits_map = False
        self._sink.on_map(grid)

    def _take_patch(self, message: Any) -> None:
        frame = frame_name(message.header.frame_id) or self.frame
        try:
            if frame != self.frame and not self._awaits_map:
                raise InputError(f"A patch is in '{frame}', but the map in '{self.frame}'.")
            values = occupancy_from(message.data, message.height, message.width)
        except InputError as error:
            self._sink.on_bad_grid(Layer.MAP, str(error))
            return
        self._sink.on_patch(values, message.y, message.x)
