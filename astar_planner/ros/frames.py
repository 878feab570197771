"""Transforms between frames. A missing one is an error, never a guess."""

from __future__ import annotations

from importlib.util import find_spec
from typing import Any

from geometry_msgs.msg import PoseStamped, TransformStamped
from rclpy.node import Node
from rclpy.time import Time
from sensor_msgs.msg import LaserScan

from astar_planner.costmap.scan import Scan
from astar_planner.errors import InputError
from astar_planner.pose import Pose
from astar_planner.ros.messages import pose_from, rotation_from, scan_from

# A lidar tilted further than this (the cosine of 15 degrees) sees floor or ceiling, not obstacles.
_LEVEL = 0.966


class UnknownFrameError(InputError):
    """No transform joins two frames."""


def frame_name(text: str) -> str:
    """tf2 refuses the leading slash that older drivers and bags still send."""
    return text.lstrip("/")


class Frames:
    """The latest transforms, from tf2_ros where it is installed. Never blocks."""

    def __init__(self, node: Node) -> None:
        self._clock, self._now_ns = node.get_clock(), 0
        self._tf2: Any = None
        if find_spec("tf2_ros"):
            import tf2_ros

            self._tf2, self._buffer = tf2_ros, tf2_ros.Buffer()
            self._listener = tf2_ros.TransformListener(self._buffer, node)

    def latest(self, target: str, source: str) -> TransformStamped:
        """What carries points from the frame `source` into `target`."""
        target, source = frame_name(target), frame_name(source)
        if target == source:
            return TransformStamped()
        missing = f"There is no transform from '{source}' to '{target}'"
        if self._tf2 is None:
            raise UnknownFrameError(f"{missing}: tf2_ros is not installed.")
        before_ns, self._now_ns = self._now_ns, self._clock.now().nanoseconds
        if self._now_ns < before_ns - 10**8:  # or the old run's transforms would outrank the new
            self._buffer.clear()
        try:
            return self._buffer.lookup_transform(target, source, Time())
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

    def scan_on(self, base_frame: str, message: LaserScan) -> Scan:
        if message.header.frame_id in ("", base_frame):
            return scan_from(message, Pose(0.0, 0.0), upside_down=False)
        transform = self.latest(base_frame, message.header.frame_id).transform
        upright = rotation_from(transform.rotation)[2, 2]
        if not abs(upright) >= _LEVEL:
            raise InputError(f"The frame '{message.header.frame_id}' is tilted by over 15 degrees.")
        return scan_from(message, pose_from(transform.translation, transform.rotation), upright < 0)
