"""The subscriptions to masks. Of several for one layer, the strictest holds at each place."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial, reduce
from typing import Any, Protocol

from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node

from astar_planner.costmap.layered import Layer
from astar_planner.costmap.speed_zones import SpeedMask
from astar_planner.errors import InputError
from astar_planner.geometry.pose import Pose
from astar_planner.maps import Grid
from astar_planner.maps.resample import overlaid
from astar_planner.navigator import State
from astar_planner.ros.common.frames import Frames, UnknownFrameError
from astar_planner.ros.common.topics import resolved, subscribe_latched_or_not
from astar_planner.ros.convert.messages import grid_from

_MOVED_M, _TURNED_RAD = 0.02, 0.002

Masks = dict[Layer, Any]  # a SpeedMask for the speed, and a Grid for the others
Meaning = Callable[[Grid], Masks]
Defer = Callable[[Callable[[], None], Hashable], None]


class MaskSink(Protocol):
    def on_mask(self, layer: Layer, mask: Grid | SpeedMask | None) -> None: ...

    def on_bad_grid(self, layer: Layer, cause: str, state: State = ...) -> None: ...


@dataclass
class _Source:
    layer: Layer  # the one that its fault holds up
    meaning: Meaning
    fault: tuple[str, State] | None = None
    message: OccupancyGrid | None = None
    placed_at: Pose | None = None  # where its frame was in the map's, when `masks` were made
    masks: Masks = field(default_factory=dict)


class MaskInput:
    """`place` runs on the sink's thread. The other methods reach it through `defer`."""

    def __init__(
        self, node: Node, frames: Frames, sink: MaskSink, frame: Callable[[], str], defer: Defer
    ) -> None:
        self._node, self._frames, self._sink = node, frames, sink
        self._frame, self._defer = frame, defer
        self._subscriptions: dict[str, list[Any]] = {}
        self._sources: dict[Hashable, _Source] = {}
        self._told: dict[Layer, list[Any]] = {}

    def listen(
        self, topic: str, layer: Layer, meaning: Meaning | None = None, lack: str = ""
    ) -> None:
        """With `lack`, which is the cause to give, the robot stands until a mask has come."""
        name = resolved(self._node, topic)
        if name not in self._subscriptions:
            on_mask = partial(self._on_mask, name)
            self._subscriptions[name] = subscribe_latched_or_not(
                self._node, OccupancyGrid, topic, on_mask
            )
        self._define(name, layer, meaning, lack)

    def hold_up(self, name: str, layer: Layer, cause: str) -> None:
        """The robot stands until `release` is called with the same name and layer."""
        self._define((name, layer), layer, None, cause)

    def release(self, name: str, layer: Layer) -> None:
        self._change(lambda: self._sources.pop((name, layer), None))

    def forget(self, topic: str) -> None:
        name = resolved(self._node, topic)
        for subscription in self._subscriptions.pop(name, ()):
            self._node.destroy_subscription(subscription)
        self._change(lambda: self._sources.pop(name, None))

    def place(self) -> None:
        """Each mask that is new, whose frame has moved, or to whose frame a transform has come."""
        for source in self._sources.values():
            if source.message:
                self._place(source, source.message)
        for layer in Layer:
            sources = self._sources.values()
            faults = [each.fault for each in sources if each.fault and each.layer is layer]
            masks = [each.masks[layer] for each in sources if layer in each.masks]
            if (news := faults or masks) == self._told.get(layer, []):
                continue
            self._told[layer] = news
            try:
                if faults:
                    self._sink.on_bad_grid(layer, *faults[0])
                else:
                    self._sink.on_mask(layer, reduce(_strictest, masks) if masks else None)
            except InputError as error:
                self._sink.on_bad_grid(layer, str(error))

    def _define(self, name: Hashable, layer: Layer, meaning: Meaning | None, lack: str) -> None:
        source = _Source(layer, meaning or partial(_plain_meaning, layer))
        source.fault = (lack, State.NO_MAP) if lack else None

        def define() -> None:
            source.message = self._sources.get(name, source).message
            self._sources[name] = source

        self._change(define)

    def _on_mask(self, name: str, message: OccupancyGrid) -> None:
        def take() -> None:
            if source := self._sources.get(name):
                source.message, source.placed_at = message, None

        self._change(take, name)

    def _change(self, change: Callable[[], object], replaces: Hashable = None) -> None:
        def call() -> None:
            change()
            self.place()

        self._defer(call, replaces)

    def _place(self, source: _Source, message: OccupancyGrid) -> None:
        try:
            at = self._frames.pose_of(message.header.frame_id or self._frame(), self._frame())
            if source.placed_at is None or _has_moved(source.placed_at.inverse().apply(at)):
                source.placed_at = at
                source.masks, source.fault = source.meaning(grid_from(message, at)), None
        except UnknownFrameError as error:
            source.placed_at, source.fault = None, (str(error), State.UNKNOWN_FRAME)
        except InputError as error:
            source.fault = str(error), State.BAD_MAP


def _plain_meaning(layer: Layer, grid: Grid) -> Masks:
    return {layer: SpeedMask(grid) if layer is Layer.SPEED else grid}


def _strictest(first: Any, second: Any) -> Any:
    if isinstance(second, SpeedMask):
        return dataclasses.replace(second, beside=first)
    return overlaid(first, second)


def _has_moved(motion: Pose) -> bool:
    return motion.distance_to((0, 0)) > _MOVED_M or abs(motion.yaw) > _TURNED_RAD
