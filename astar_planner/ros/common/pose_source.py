"""The robot's pose, from TF or from an Odometry topic."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

from nav_msgs.msg import Odometry
from rclpy.callback_groups import CallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from astar_planner.geometry.pose import Pose
from astar_planner.ros.common.frames import Frames, UnknownFrameError, frame_name
from astar_planner.ros.common.settings import PoseSettings
from astar_planner.ros.common.timing import Every, now_s
from astar_planner.ros.common.topics import Subscriptions
from astar_planner.ros.convert.messages import pose_from, seconds

_LOCALISER_SILENT_S = 1.0
_TYPE_CHECK_EVERY_S = 0.5
_ODOMETRY = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)


class StampedPose(NamedTuple):
    pose: Pose
    stamp_s: float
    received_s: float


class PoseSource:
    """`take` may be called from another thread than the executor's."""

    def __init__(self, node: Node, frames: Frames, group: CallbackGroup | None = None) -> None:
        self._node, self._frames = node, frames
        self._odometry: deque[tuple[Odometry, float]] = deque(maxlen=_ODOMETRY.depth)
        self._subscription = Subscriptions(
            node, Odometry, self._on_odometry, _ODOMETRY, callback_group=group
        )
        self._settings = PoseSettings()
        self._odometry_child = self._wrong_type = ""
        self._type_check = Every(_TYPE_CHECK_EVERY_S)
        self._last_stamp_s: float | None = None
        self.height_m: float | None = None  # of the latest pose, above the map's plane

    @property
    def base_frame(self) -> str:
        """The frame whose pose this gives."""
        return self._odometry_child or frame_name(self._settings.base_frame)

    def configure(self, settings: PoseSettings) -> None:
        self._subscription.listen_to(settings.odom_topic.split())
        if settings.odom_topic != self._settings.odom_topic:
            self._odometry_child = ""
        self._settings = settings

    def take(self, map_frame: str) -> list[StampedPose]:
        """The poses that are new since the last call, oldest first."""
        if self._type_check.is_due():
            self._wrong_type = " ".join(self._subscription.wrong_types().values())
        if self._wrong_type:
            raise UnknownFrameError(f"{self._wrong_type} Check odom_topic.")
        try:
            if self._settings.odom_topic.strip():
                return self._from_odometry(map_frame)
            return self._from_tf(map_frame)
        except UnknownFrameError as error:
            raise UnknownFrameError(
                f"{error} If localisation is running, set the initial pose (2D Pose Estimate in "
                "RViz). Otherwise check base_frame and odom_topic."
            ) from None

    def _on_odometry(self, _: str, message: Odometry) -> None:
        self._odometry_child = frame_name(message.child_frame_id)
        self._odometry.append((message, now_s(self._node)))

    def _from_odometry(self, map_frame: str) -> list[StampedPose]:
        arrived = [self._odometry.popleft() for _ in range(len(self._odometry))]
        if not arrived:
            return []
        newest, received_s = arrived[-1]
        found = self._frames.latest(map_frame, newest.header.frame_id or map_frame)
        localised_s = seconds(found.header.stamp)  # 0 for a static transform
        if 0 < localised_s < (seconds(newest.header.stamp) or received_s) - _LOCALISER_SILENT_S:
            return []  # odometry alone drifts, so let the pose go stale
        self.height_m = found.transform.translation.z + newest.pose.pose.position.z
        odom = pose_from(found.transform.translation, found.transform.rotation)
        return [
            StampedPose(
                odom.apply(pose_from(message.pose.pose.position, message.pose.pose.orientation)),
                seconds(message.header.stamp),
                received_s,
            )
            for message, received_s in arrived
        ]

    def _from_tf(self, map_frame: str) -> list[StampedPose]:
        found = self._frames.latest(map_frame, self.base_frame)
        stamp_s = seconds(found.header.stamp)
        if stamp_s and stamp_s == self._last_stamp_s:  # static transforms have no stamp
            return []
        self._last_stamp_s, self.height_m = stamp_s, found.transform.translation.z
        pose = pose_from(found.transform.translation, found.transform.rotation)
        return [StampedPose(pose, stamp_s, now_s(self._node))]
