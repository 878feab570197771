"""Transforms between frames. A missing one is an error, never a guess."""

from __future__ import annotations

from contextlib import suppress
from importlib.util import find_spec
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, TransformStamped, Vector3
from rclpy.callback_groups import CallbackGroup
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from sensor_msgs.msg import PointCloud2

from astar_planner.common.arrays import Floats
from astar_planner.errors import InputError
from astar_planner.geometry.pose import Pose
from astar_planner.navigator.inputs.stream_watchdog import FUTURE_TOLERANCE_S, TIME_RESET_S
from astar_planner.perception.cloud.flattening import scan_of_cloud
from astar_planner.perception.scan import Scan
from astar_planner.ros.common.timing import Every, now_s
from astar_planner.ros.common.topics import DEEPEST, subscribe
from astar_planner.ros.convert.cdr import Reader
from astar_planner.ros.convert.clouds import points_from
from astar_planner.ros.convert.messages import Mount, parsed_scan, pose_from, rotation_from, seconds
from astar_planner.ros.planner.settings import PlannerNodeSettings

# A lidar tilted further than this (the cosine of 15 degrees) sees floor or ceiling, not obstacles.
_LEVEL = 0.966
_MOUNTS_LAST_S = 1.0  # a static transform may come to be published on /tf as well
_LATEST, _IDENTITY = Time(), TransformStamped()
_EVERY_STATIC = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# By REP 105 no sensor sits at these, so a cloud in one of them has lost its point of view.
_WORLD_FRAMES, _BODY_FRAMES = ("map", "odom"), ("base_link", "base_footprint")


class UnknownFrameError(InputError):
    """No transform joins two frames."""


def frame_name(text: str) -> str:
    """tf2 refuses the leading slash that older drivers and bags still send."""
    return text.lstrip("/")


class Frames:
    """The latest transforms, from tf2_ros where it is installed. Never blocks."""

    def __init__(self, node: Node, group: CallbackGroup | None = None) -> None:
        self._node, self._now_s, self._was_reset = node, 0.0, False
        self._tf2: Any = None
        self._fixed_mounts: dict[tuple[str, str], Mount] = {}
        self._recheck_mounts = Every(_MOUNTS_LAST_S)
        self._link = TransformStamped()  # tf2 copies it, so one serves for all
        if find_spec("tf2_ros"):
            import tf2_ros
            from tf2_msgs.msg import TFMessage

            self._tf2, self._buffer = tf2_ros, tf2_ros.BufferCore()
            subscribe(
                node, TFMessage, "/tf", self._on_moving, DEEPEST, raw=True, callback_group=group
            )
            subscribe(node, TFMessage, "/tf_static", self._on_static, _EVERY_STATIC)

    def latest(self, target: str, source: str) -> TransformStamped:
        """What carries points from the frame `source` into `target`."""
        target, source = frame_name(target), frame_name(source)
        if target == source:
            return _IDENTITY
        missing = f"There is no transform from '{source}' to '{target}'"
        if self._tf2 is None:
            raise UnknownFrameError(f"{missing}: tf2_ros is not installed.")
        try:
            return self._buffer.lookup_transform_core(target, source, _LATEST)
        except self._tf2.TransformException as error:
            raise UnknownFrameError(f"{missing} ({str(error).strip(' .')}).") from None

    def pose_of(self, source: str, target: str) -> Pose:
        """Where the frame `source` is in `target`, seen from above."""
        if source == target:
            return Pose(0.0, 0.0)
        transform = self.latest(target, source).transform
        return pose_from(transform.translation, transform.rotation)

    def pose_in(self, target: str, message: PoseStamped) -> Pose:
        """By the latest transform, since RViz may stamp with another clock. No frame means
        `target`."""
        pose = pose_from(message.pose.position, message.pose.orientation)
        return self.pose_of(message.header.frame_id or target, target).apply(pose)

    def scan_on(self, base_frame: str, data: bytes) -> Scan:
        """From a serialised LaserScan."""
        return parsed_scan(data, lambda frame: self._mount(base_frame, frame or base_frame))

    def cloud_on(
        self, base_frame: str, height_m: float, message: PointCloud2, settings: PlannerNodeSettings
    ) -> Scan:
        """`height_m` is that of `base_frame` above the floor."""
        frame = viewpoint = frame_name(message.header.frame_id) or base_frame
        name = frame.rpartition("/")[2]
        if name in _WORLD_FRAMES:
            raise InputError(f"It is in '{frame}', but must be in the sensor's own frame.")
        if frame == base_frame or name in _BODY_FRAMES:
            viewpoint = settings.cloud_sensor_frame
        if not viewpoint:
            raise InputError(f"It is in '{frame}': name the sensor's in cloud_sensor_frame.")
        transform = self.latest(base_frame, frame).transform
        sensor = self.latest(base_frame, viewpoint).transform.translation
        lift = (0.0, 0.0, height_m)
        with np.errstate(all="ignore"):  # clouds are full of NaN and infinity
            axes = rotation_from(transform.rotation).astype(np.float32) @ points_from(message).T
            axes += (_xyz(transform.translation) + lift)[:, None]
            stamp_s = seconds(message.header.stamp)
            return scan_of_cloud(axes.T, _xyz(sensor) + lift, stamp_s, settings, settings)

    def _mount(self, base_frame: str, frame: str) -> Mount:
        if self._recheck_mounts.is_due():
            self._fixed_mounts = {}
        known = self._fixed_mounts  # a new static transform replaces it, maybe on another thread
        if mount := known.get((base_frame, frame)):
            return mount
        found = self.latest(base_frame, frame)
        turn = found.transform.rotation
        tilted, level = turn.x**2 + turn.y**2, turn.z**2 + turn.w**2
        if not abs(level - tilted) >= _LEVEL * (level + tilted):
            raise InputError(f"The frame '{frame}' is tilted by over 15 degrees.")
        mount = Mount(pose_from(found.transform.translation, turn), tilted > level)
        if not seconds(found.header.stamp):  # every link is static
            known[base_frame, frame] = mount
        return mount

    def _on_moving(self, data: bytes) -> None:
        """After time goes back, transforms of the old run would outrank every new one. So they
        are dropped, those still on their way included."""
        before_s, self._now_s = self._now_s, now_s(self._node)
        if self._now_s < before_s - TIME_RESET_S:
            self._was_reset = True
            self._buffer.clear()
        reader, link = Reader(data), self._link
        header, place, turn = link.header, link.transform.translation, link.transform.rotation
        with suppress(InputError):  # the middleware would drop a damaged message too
            for _ in range(*reader.fields("I")):
                header.stamp.sec, header.stamp.nanosec, header.frame_id = reader.header()
                link.child_frame_id = reader.text()
                place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w = reader.fields("7d", 8)
                if not self._was_reset or seconds(header.stamp) <= self._now_s + FUTURE_TOLERANCE_S:
                    self._buffer.set_transform(link, "tf")

    def _on_static(self, message: Any) -> None:
        for transform in message.transforms:
            self._buffer.set_transform_static(transform, "tf_static")
        self._fixed_mounts = {}


def _xyz(vector: Vector3) -> Floats:
    return np.array([vector.x, vector.y, vector.z])
