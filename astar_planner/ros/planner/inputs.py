"""The subscriptions that keep a Navigator informed about the world."""

from __future__ import annotations

from functools import partial

from rclpy.node import Node
from sensor_msgs.msg import LaserScan, PointCloud2

from astar_planner.costmap.layered import Layer
from astar_planner.errors import InputError
from astar_planner.maps import load_map
from astar_planner.navigator import Navigator, State
from astar_planner.ros.common.frames import Frames, UnknownFrameError, frame_name
from astar_planner.ros.common.map_input import MapInput
from astar_planner.ros.common.on_demand import OnDemand
from astar_planner.ros.common.pose_source import PoseSource
from astar_planner.ros.common.timing import Every, now_s
from astar_planner.ros.common.topics import Subscriptions
from astar_planner.ros.planner.settings import PlannerNodeSettings
from astar_planner.ros.planner.worker import Worker

_CLOUD_EVERY_S = 0.1  # a camera's full rate would cost a core and show nothing more
_SEEK_PUBLISHERS_EVERY_S = 0.5


class Inputs:
    """Callbacks only post to the worker. The `_take` methods and `poll` run on its thread."""

    def __init__(
        self, node: Node, navigator: Navigator, worker: Worker, settings: PlannerNodeSettings
    ) -> None:
        self._node, self._navigator, self._worker = node, navigator, worker
        self.on_demand = OnDemand(node)
        self.frames = Frames(node, self.on_demand)
        self.maps = MapInput(
            node,
            self.frames,
            navigator,
            [layer for layer in Layer if settings.use_map or layer is not Layer.MAP],
            frame_name(settings.first_frame),
            self._take_new_frame,
            lambda call, key: worker.post(lambda _: call(), replaces=key),
        )
        self._poses = PoseSource(node, self.frames, self.on_demand)
        self._scans = Subscriptions(node, LaserScan, self._on_scan, raw=True)
        self._clouds = Subscriptions(node, PointCloud2, self._on_cloud)
        self._cloud_rates: dict[str, Every] = {}
        self._published: set[str] = set()  # the optional topics that have ever had a publisher
        self._seek_publishers = Every(_SEEK_PUBLISHERS_EVERY_S)
        self._settings, self._map_file = settings, ""
        self.configure(settings)

    @property
    def map_frame(self) -> str:
        """The frame of the paths. With no map, it is the odometry's."""
        return self.maps.frame

    def configure(self, settings: PlannerNodeSettings) -> None:
        """Raises InputError if the settings cannot work."""
        is_new_map = settings.map_file not in ("", self._map_file)
        grid = load_map(settings.map_file) if is_new_map else None
        resolution_m = (grid or self._worker.snapshot).resolution_m
        self._settings.check_change_to(settings, resolution_m)
        self._poses.configure(settings)
        self._scans.listen_to(settings.scan_topics.split())
        self._clouds.listen_to(settings.cloud_topics.split())
        if grid:
            self.maps.serve(grid)
        self._settings, self._map_file = settings, settings.map_file
        self._worker.post(lambda navigator: navigator.configure(settings), replaces="settings")

    def poll(self) -> None:
        self.on_demand.catch_up()
        try:
            for stamped in self._poses.take(self.map_frame):
                self._navigator.on_pose(*stamped)
        except UnknownFrameError as error:
            self._navigator.on_bad_pose(State.NO_POSE, str(error))
        self.maps.poll()
        self._expect_published_sensors()

    def _expect_published_sensors(self) -> None:
        node, settings = self._node, self._settings
        if self._seek_publishers.is_due():
            for topic, cause in (self._scans.wrong_types() | self._clouds.wrong_types()).items():
                self._navigator.on_bad_scan(topic, State.BAD_SCAN, cause)
            for topic in set(settings.optional_sensors) & set(settings.sensors) - self._published:
                if node.count_publishers(node.resolve_topic_name(topic)):  # it may be remapped
                    self._published.add(topic)
        for topic in self._published:
            self._navigator.world.inputs.expect(topic)

    def _on_cloud(self, topic: str, message: PointCloud2) -> None:
        if self._cloud_rates.setdefault(topic, Every(_CLOUD_EVERY_S)).is_due():
            self._on_scan(topic, message)

    def _on_scan(self, topic: str, message: bytes | PointCloud2) -> None:
        call = partial(self._take_scan, topic, message, now_s(self._node))
        self._worker.post(call, replaces=("scan", topic))

    def _take_new_frame(self, frame: str) -> None:
        self._navigator.start_over(
            State.UNKNOWN_FRAME if self._navigator.is_busy else State.IDLE,
            f"The map is now in the frame '{frame}'. Send a goal.",
        )

    def _take_scan(
        self, topic: str, message: bytes | PointCloud2, received_s: float, navigator: Navigator
    ) -> None:
        self.on_demand.catch_up()  # the sensor may move on the robot
        poses, settings = self._poses, self._settings
        height_m = poses.height_m if settings.cloud_heights_in_map else 0.0
        try:
            if isinstance(message, bytes):
                scan = self.frames.scan_on(poses.base_frame, message)
            elif height_m is None:
                navigator.on_bad_scan(topic, State.NO_SCAN, f"'{topic}' is waiting for a pose.")
                return
            else:  # floor that lies below the map's plane is no drop
                scan = self.frames.cloud_on(poses.base_frame, max(height_m, 0), message, settings)
        except InputError as error:
            state = State.UNKNOWN_FRAME if isinstance(error, UnknownFrameError) else State.BAD_SCAN
            cause = f"Refused the scan on '{topic}'. {error} Check its driver and its frame."
            navigator.on_bad_scan(topic, state, cause)
            return
        navigator.on_scan(topic, scan, received_s)
