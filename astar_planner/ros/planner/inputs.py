"""The subscriptions that keep a Navigator informed about the world."""

from __future__ import annotations

from functools import partial
from importlib.util import find_spec
from typing import Any

from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from sensor_msgs.msg import LaserScan, PointCloud2
from std_msgs.msg import Header

from astar_planner.costmap.inflation import Inflation
from astar_planner.errors import InputError
from astar_planner.geometry.pose import Pose
from astar_planner.maps import load_map
from astar_planner.navigator import Decision, Navigator, State
from astar_planner.navigator.navigator import MAP
from astar_planner.navigator.world import KEEPOUT, TERRAIN
from astar_planner.ros.common.frames import Frames, UnknownFrameError, frame_name
from astar_planner.ros.common.pose_source import PoseSource
from astar_planner.ros.common.timing import Every, now_s
from astar_planner.ros.common.topics import (
    LATCHED,
    Subscriptions,
    subscribe,
    subscribe_latched_or_not,
)
from astar_planner.ros.convert.messages import grid_from, grid_message, occupancy_from
from astar_planner.ros.planner.settings import PlannerNodeSettings
from astar_planner.ros.planner.worker import Worker

_MASK_CHECK_EVERY_S, _MASK_MOVED_M, _MASK_TURNED_RAD = 0.5, 0.02, 0.002
_CLOUD_EVERY_S = 0.1  # a camera's full rate would cost a core and show nothing more


class Inputs:
    """Callbacks only post to the worker. The `_take` methods and `poll` run on its thread."""

    def __init__(self, node: Node, worker: Worker) -> None:
        self._node, self._worker = node, worker
        self.map_frame = "map"  # until a map says otherwise
        self.frames = Frames(node)
        self._poses = PoseSource(node, self.frames)
        self._scans = Subscriptions(node, LaserScan, self._on_scan)
        self._clouds = Subscriptions(node, PointCloud2, self._on_cloud)
        self._cloud_rates: dict[str, Every] = {}
        self._settings = PlannerNodeSettings()
        self._masks: dict[str, OccupancyGrid] = {}
        self._mask_frames: dict[str, Pose] = {}  # where each was when its mask was placed
        self._mask_check = Every(_MASK_CHECK_EVERY_S)
        self._map_publisher: Any = None
        self._resolution_m: float | None = None

        subscribe_latched_or_not(node, OccupancyGrid, "map", self._on_map)
        for layer in (KEEPOUT, TERRAIN):
            subscribe_latched_or_not(node, OccupancyGrid, layer, partial(self.on_mask, layer))
        if find_spec("map_msgs"):
            from map_msgs.msg import OccupancyGridUpdate

            subscribe(node, OccupancyGridUpdate, "map_updates", self._on_patch, 100)

    def configure(self, settings: PlannerNodeSettings) -> None:
        """Raises InputError if the settings cannot work."""
        if self._resolution_m:
            Inflation(settings, self._resolution_m)
        if settings.map_file and settings.map_file != self._settings.map_file:
            self._serve(settings.map_file)
        self._poses.configure(settings)
        self._scans.listen_to(settings.scan_topics.split())
        self._clouds.listen_to(settings.cloud_topics.split())
        self._settings = settings
        self._worker.post(lambda navigator: navigator.configure(settings), replaces="settings")

    def poll(self, navigator: Navigator) -> None:
        try:
            for stamped in self._poses.take(self.map_frame):
                navigator.on_pose(*stamped)
        except UnknownFrameError as error:
            navigator.inputs.reject_pose(Decision(State.NO_POSE, str(error)))
        for layer in self._masks if self._mask_check.is_due() else ():
            self._place_mask(layer, navigator)

    def _serve(self, map_file: str) -> None:
        """Use it at once, and publish it for RViz and AMCL."""
        message = grid_message(load_map(map_file), Header(frame_id=self.map_frame))
        self._on_map(message)
        if self._map_publisher is None:
            self._map_publisher = self._node.create_publisher(OccupancyGrid, "map", LATCHED)
        self._map_publisher.publish(message)

    def _on_map(self, message: OccupancyGrid) -> None:
        self._worker.post(partial(self._take_map, message), replaces=MAP)

    def _on_patch(self, message: Any) -> None:
        self._worker.post(partial(self._take_patch, message))

    def on_mask(self, layer: str, message: OccupancyGrid) -> None:
        self._worker.post(partial(self._take_mask, layer, message), replaces=layer)

    def _on_cloud(self, topic: str, message: PointCloud2) -> None:
        if self._cloud_rates.setdefault(topic, Every(_CLOUD_EVERY_S)).is_due():
            self._on_scan(topic, message)

    def _on_scan(self, topic: str, message: LaserScan | PointCloud2) -> None:
        event = partial(self._take_scan, topic, message, now_s(self._node))
        self._worker.post(event, replaces=("scan", topic))

    def _take_map(self, message: OccupancyGrid, navigator: Navigator) -> None:
        try:
            grid = grid_from(message)
        except InputError as error:
            navigator.on_bad_grid(MAP, str(error))
            return
        frame = frame_name(message.header.frame_id) or self.map_frame
        if frame != self.map_frame:
            self.map_frame = frame
            for layer in self._masks:
                self._place_mask(layer, navigator)
            navigator.start_over(
                State.UNKNOWN_FRAME if navigator.goal else State.IDLE,
                f"The map is now in the frame '{frame}'. Send a goal.",
            )
        navigator.on_map(grid)
        self._resolution_m = navigator.world.map.resolution_m if navigator.world else None

    def _take_patch(self, message: Any, navigator: Navigator) -> None:
        frame = frame_name(message.header.frame_id) or self.map_frame
        try:
            if frame != self.map_frame and navigator.world:
                raise InputError(f"A patch is in '{frame}', but the map in '{self.map_frame}'.")
            values = occupancy_from(message.data, message.height, message.width)
        except InputError as error:
            navigator.on_bad_grid(MAP, str(error))
            return
        navigator.on_patch(values, message.y, message.x)

    def _take_mask(self, layer: str, message: OccupancyGrid, navigator: Navigator) -> None:
        self._masks[layer] = message
        self._mask_frames.pop(layer, None)
        self._place_mask(layer, navigator)

    def _place_mask(self, layer: str, navigator: Navigator) -> None:
        """Again whenever its frame has moved, or a transform to it has come."""
        message, before = self._masks[layer], self._mask_frames.get(layer)
        try:
            frame = self.frames.pose_of(message.header.frame_id or self.map_frame, self.map_frame)
            if before is None or _has_moved(before.inverse().apply(frame)):
                self._mask_frames[layer] = frame
                navigator.on_mask(layer, grid_from(message, frame))
        except UnknownFrameError as error:
            self._mask_frames.pop(layer, None)
            navigator.on_bad_grid(layer, str(error), State.UNKNOWN_FRAME)
        except InputError as error:
            navigator.on_bad_grid(layer, str(error))

    def _take_scan(
        self, topic: str, message: LaserScan | PointCloud2, received_s: float, navigator: Navigator
    ) -> None:
        try:
            if isinstance(message, PointCloud2):
                scan = self.frames.cloud_on(self._poses.base_frame, message, self._settings)
            else:
                scan = self.frames.scan_on(self._poses.base_frame, message)
        except InputError as error:
            state = State.UNKNOWN_FRAME if isinstance(error, UnknownFrameError) else State.BAD_SCAN
            cause = f"Refused the scan on '{topic}'. {error} Check its driver and its frame."
            navigator.inputs.reject_scan(topic, Decision(state, cause))
            return
        navigator.on_scan(topic, scan, received_s)


def _has_moved(motion: Pose) -> bool:
    return motion.distance_to((0, 0)) > _MASK_MOVED_M or abs(motion.yaw) > _MASK_TURNED_RAD
