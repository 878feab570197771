"""The subscriptions to a map, its patches and its masks."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any, Protocol

from nav_msgs.msg import OccupancyGrid
from numpy.typing import ArrayLike
from rclpy.node import Node
from std_msgs.msg import Header

from astar_planner.costmap.layered import Layer
from astar_planner.costmap.speed_zones import SpeedMask
from astar_planner.errors import InputError
from astar_planner.geometry.pose import Pose
from astar_planner.maps import Grid
from astar_planner.navigator import State
from astar_planner.ros.common.frames import Frames, UnknownFrameError, frame_name
from astar_planner.ros.common.timing import Every
from astar_planner.ros.common.topics import LATCHED, subscribe, subscribe_latched_or_not
from astar_planner.ros.convert.messages import grid_from, grid_message, occupancy_from

_MASK_CHECK_EVERY_S, _MASK_MOVED_M, _MASK_TURNED_RAD = 0.5, 0.02, 0.002

_Meaning = Callable[[Grid], Grid | SpeedMask]


class MapSink(Protocol):
    """What takes the grids, all in the map's frame. A Navigator is one."""

    def on_map(self, grid: Grid) -> None: ...

    def on_patch(self, values: ArrayLike, row: int, col: int) -> None: ...

    def on_mask(self, layer: Layer, mask: Grid | SpeedMask | None) -> None: ...

    def on_bad_grid(self, layer: Layer, cause: str, state: State = ...) -> None: ...


@dataclass
class _MaskMessage:
    message: OccupancyGrid
    interpret: _Meaning
    placed_at: Pose | None = None  # where its frame was in the map's, when the sink last got it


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
        defer: Callable[[Callable[[], None], Hashable], None] = lambda call, _: call(),
    ) -> None:
        self._node, self._frames, self._sink = node, frames, sink
        self.frame, self._on_new_frame, self._defer = frame, on_new_frame, defer
        self._has_map = False
        self._masks: dict[Layer, _MaskMessage] = {}
        self._meanings: dict[Layer, _Meaning] = {Layer.SPEED: SpeedMask}
        self._mask_check = Every(_MASK_CHECK_EVERY_S)
        self._publisher: Any = None
        for layer in layers:
            if layer is Layer.MAP:
                self._subscribe_to_map()
            else:
                on_mask = partial(self.on_mask, layer)
                subscribe_latched_or_not(node, OccupancyGrid, layer.value, on_mask)

    def serve(self, grid: Grid) -> None:
        """Use this map at once, and publish it for RViz and AMCL."""
        message = grid_message(grid, Header(frame_id=self.frame))
        self._on_map(message)
        if self._publisher is None:
            self._publisher = self._node.create_publisher(OccupancyGrid, "map", LATCHED)
        self._publisher.publish(message)

    def on_mask(
        self,
        layer: Layer,
        message: OccupancyGrid,
        interpret: _Meaning | None = None,
    ) -> None:
        """`interpret` says what the values of this layer's masks mean, from this one on."""
        if interpret:
            self._meanings[layer] = interpret
        mask = _MaskMessage(message, self._meanings.get(layer, lambda grid: grid))
        self._defer(partial(self._take_mask, layer, mask), layer)

    def poll(self) -> None:
        if self._mask_check.is_due():
            self._place_masks()

    def _subscribe_to_map(self) -> None:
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
            self._place_masks()
            self._on_new_frame(frame)
        self._has_map = True
        self._sink.on_map(grid)

    def _take_patch(self, message: Any) -> None:
        frame = frame_name(message.header.frame_id) or self.frame
        try:
            if frame != self.frame and self._has_map:
                raise InputError(f"A patch is in '{frame}', but the map in '{self.frame}'.")
            values = occupancy_from(message.data, message.height, message.width)
        except InputError as error:
            self._sink.on_bad_grid(Layer.MAP, str(error))
            return
        self._sink.on_patch(values, message.y, message.x)

    def _take_mask(self, layer: Layer, mask: _MaskMessage) -> None:
        self._masks[layer] = mask
        self._place_masks()

    def _place_masks(self) -> None:
        """Each that is new, whose frame has moved, or to whose frame a transform has come."""
        for layer, mask in self._masks.items():
            try:
                at = self._frames.pose_of(mask.message.header.frame_id or self.frame, self.frame)
                if mask.placed_at is None or _has_moved(mask.placed_at.inverse().apply(at)):
                    mask.placed_at = at
                    self._sink.on_mask(layer, mask.interpret(grid_from(mask.message, at)))
            except UnknownFrameError as error:
                mask.placed_at = None
                self._sink.on_bad_grid(layer, str(error), State.UNKNOWN_FRAME)
            except InputError as error:
                self._sink.on_bad_grid(layer, str(error))


def _has_moved(motion: Pose) -> bool:
    return motion.distance_to((0, 0)) > _MASK_MOVED_M or abs(motion.yaw) > _MASK_TURNED_RAD
