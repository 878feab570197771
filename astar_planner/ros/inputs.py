"""The subscriptions that keep a Navigator informed about the world."""

from __future__ import annotations

from functools import partial
from importlib.util import find_spec
from typing import Any

from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header

from astar_planner.costmap.inflation import Inflation
from astar_planner.errors import InputError
from astar_planner.maps import load_map
from astar_planner.navigator import Decision, Navigator, State
from astar_planner.navigator.navigator import KEEPOUT, MAP, TERRAIN
from astar_planner.ros.frames import Frames, UnknownFrameError, frame_name
from astar_planner.ros.messages import grid_from, grid_message, occupancy_from
from astar_planner.ros.node_settings import PlannerNodeSettings
from astar_planner.ros.pose_source import PoseSource
from astar_planner.ros.timing import now_s
from astar_planner.ros.topics import LATCHED, Subscriptions, subscribe, subscribe_latched_or_not
from astar_planner.ros.worker import Worker


class Inputs:
    """Callbacks only post to the worker. The `_take` methods and `poll` run on its thread."""

    def __init__(self, node: Node, worker: Worker) -> None:
        self._node, self._worker = node, worker
        self.map_frame = "map"  # until a map says otherwise
        self.frames = Frames(node)
        self._poses = PoseSource(node, self.frames)
        self._scans = Subscriptions(node, LaserScan, self._on_scan)
        self._masks: dict[str, OccupancyGrid] = {}
        self._unplaced_masks: set[str] = set()
        self._map_file = ""
        self._map_publisher: Any = None
        self._resolution_m: float | None = None

        subscribe_latched_or_not(node, OccupancyGrid, "map", self._on_map)
        for layer in (KEEPOUT, TERRAIN):
            subscribe_latched_or_not(node, OccupancyGrid, layer, partial(self._on_mask, layer))
        if find_spec("map_msgs"):
            from map_msgs.msg import OccupancyGridUpdate

            subscribe(node, OccupancyGridUpdate, "map_updates", self._on_patch, 100)

    def configure(self, settings: PlannerNodeSettings) -> None:
        """Raises InputError if the settings cannot work."""
        if self._resolution_m:
            Inflation(settings, self._resolution_m)
        if settings.map_file and settings.map_file != self._map_file:
            self._serve(settings.map_file)
        self._map_file = settings.map_file
        self._poses.configure(settings)
        self._scans.listen_to(settings.sensors)
        self._worker.post(lambda navigator: navigator.configure(settings), replaces="settings")

    def poll(self, navigator: Navigator) -> None:
        try:
            for stamped in self._poses.take(self.map_frame):
                navigator.on_pose(*stamped)
        except UnknownFrameError as error:
            navigator.senses.reject_pose(Decision(State.NO_POSE, str(error)))
        for layer in list(self._unplaced_masks):
            self._place_mask(layer, navigator)

    def _serve(self, map_file: str) -> None:
        """Publish it for RViz, AMCL and this node alike."""
        grid = load_map(map_file)
        if self._map_publisher is None:
            self._map_publisher = self._node.create_publisher(OccupancyGrid, "map", LATCHED)
        self._map_publisher.publish(grid_message(grid, Header(frame_id=self.map_frame)))

    def _on_map(self, message: OccupancyGrid) -> None:
        self._worker.post(partial(self._take_map, message), replaces=MAP)

    def _on_patch(self, message: Any) -> None:
        self._worker.post(partial(self._take_patch, message))

    def _on_mask(self, layer: str, message: OccupancyGrid) -> None:
        self._worker.post(partial(self._take_mask, layer, message), replaces=layer)

    def _on_scan(self, topic: str, message: LaserScan) -> None:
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
            self.map_frame, self._unplaced_masks = frame, set(self._masks)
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
        self._place_mask(layer, navigator)

    def _place_mask(self, layer: str, navigator: Navigator) -> None:
        message = self._masks[layer]
        self._unplaced_masks.discard(layer)
        try:
            frame = self.frames.pose_of(message.header.frame_id or self.map_frame, self.map_frame)
            navigator.on_mask(layer, grid_from(message, frame))
        except UnknownFrameError as error:
            self._unplaced_masks.add(layer)  # the transform may yet come
            navigator.on_bad_grid(layer, str(error), State.UNKNOWN_FRAME)
        except InputError as error:
            navigator.on_bad_grid(layer, str(error))

    def _take_scan(
        self, topic: str, message: LaserScan, received_s: float, navigator: Navigator
    ) -> None:
        try:
            scan = self.frames.scan_on(self._poses.base_frame, message)
        except InputError as error:
            state = State.UNKNOWN_FRAME if isinstance(error, UnknownFrameError) else State.BAD_SCAN
            cause = f"Refused the scan on '{topic}'. {error} Check its driver and its frame."
            navigator.senses.reject_scan(topic, Decision(state, cause))
            return
        navigator.on_scan(topic, scan, received_s)
