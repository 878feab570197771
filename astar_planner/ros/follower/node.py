"""The follower node: a Path in, cmd_vel out. Idle, it publishes nothing."""

from __future__ import annotations

import contextlib
import math
import time
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from nav_msgs.msg import Path
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header

from astar_planner.errors import InputError
from astar_planner.follower import Follower, Velocity
from astar_planner.geometry.pose import MAX_COORDINATE
from astar_planner.ros.common.frames import Frames, UnknownFrameError
from astar_planner.ros.common.parameters import declare_settings
from astar_planner.ros.common.pose_source import PoseSource, StampedPose
from astar_planner.ros.common.run import run
from astar_planner.ros.common.timing import Every, now_s
from astar_planner.ros.common.topics import LATCHED, Subscriptions, subscribe
from astar_planner.ros.convert.messages import status_message
from astar_planner.ros.convert.path_bytes import parsed_path
from astar_planner.ros.follower.settings import FollowerNodeSettings
from astar_planner.ros.follower.velocity_output import VelocityOutput

_PERIOD_S = 0.05
_HALTS_SENT = 3  # more than one, in case the base listens best-effort
_NO_PATH = np.empty((0, 3))


class FollowerNode(Node):
    def __init__(self, **options: Any) -> None:
        super().__init__("path_follower", **options)
        self._settings = declare_settings(self, FollowerNodeSettings, self._configure)
        self._follower = Follower(self._settings)
        self._frames = Frames(self)
        self._poses = PoseSource(self, self._frames)
        self._scans = Subscriptions(self, LaserScan, self._on_scan)
        self._heartbeats = Subscriptions(self, DiagnosticStatus, self._on_heartbeat)
        self._output = VelocityOutput(self)
        self._status = self.create_publisher(DiagnosticStatus, "~/status", LATCHED)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 1)
        self._configure(self._settings)

        self._path_frame, self._path_fault = "map", ""
        self._pose: StampedPose | None = None
        self._heartbeat_s, self._lost_planner = -math.inf, False
        self._halts_to_send = 0
        self._housekeeping, self._reported = Every(0.5), ""
        subscribe(self, Path, "plan", self._on_path, LATCHED, raw=True)
        # On the wall clock: the robot must halt even if simulated time does not come.
        self.create_timer(_PERIOD_S, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def destroy_node(self) -> None:
        if self._halts_to_send:
            self._output.send(Velocity(), self._poses.base_frame)
            time.sleep(_PERIOD_S)
        super().destroy_node()

    def _configure(self, settings: FollowerNodeSettings) -> None:
        self._poses.configure(settings)
        self._scans.listen_to(settings.scan_topics.split())
        self._heartbeats.listen_to(settings.heartbeat_topic.split())
        self._follower.configure(settings)
        self._settings = settings

    def _on_path(self, data: bytes) -> None:
        try:
            frame, poses = parsed_path(data)
            if not (np.abs(poses) <= MAX_COORDINATE).all():
                raise InputError("The path holds a pose that is not finite.")
        except InputError as error:
            frame, poses, self._path_fault = "", _NO_PATH, str(error)
        else:
            self._path_fault = ""
        if frame and frame != self._path_frame:
            self._path_frame, self._pose = frame, None
        self._follower.follow(poses)
        if len(poses) == 0:
            self._tick()

    def _on_heartbeat(self, _topic: str, _message: DiagnosticStatus) -> None:
        self._heartbeat_s, self._lost_planner = time.monotonic(), False

    def _on_scan(self, topic: str, message: LaserScan) -> None:
        with contextlib.suppress(InputError):  # the planner names a bad scan, and stops the robot
            self._follower.see(topic, self._frames.scan_on(self._poses.base_frame, message))

    def _tick(self) -> None:
        time_s = now_s(self)
        if self._follower.has_path and self._heartbeat_s > -math.inf and self._planner_is_silent():
            # Or the heartbeat of a restarted planner would revive the dead one's path.
            self._follower.follow(_NO_PATH)
            self._heartbeat_s, self._lost_planner = -math.inf, True
        halt = self._reason_to_halt(time_s)
        if halt is None and self._pose:
            self._halts_to_send = _HALTS_SENT
            self._output.send(self._follower.drive(self._pose.pose, time_s), self._poses.base_frame)
        elif self._halts_to_send:
            self._halts_to_send -= 1
            self._follower.halt()
            self._output.send(Velocity(), self._poses.base_frame)
        self._report(*(halt or self._progress()))

    def _planner_is_silent(self) -> bool:
        return time.monotonic() - self._heartbeat_s > self._settings.heartbeat_timeout_s

    def _reason_to_halt(self, time_s: float) -> tuple[str, str] | None:
        if self._path_fault:
            return "BAD_PATH", self._path_fault
        if not (self._follower.has_path or self._lost_planner):
            return "IDLE", "No path to follow."
        if self._planner_is_silent():
            topic = self._settings.heartbeat_topic
            return "NO_HEARTBEAT", f"Halted: '{topic}' is silent. Check that the planner runs."
        try:
            self._pose = [self._pose, *self._poses.take(self._path_frame)][-1]
        except UnknownFrameError as error:
            return "NO_POSE", f"Halted. {error}"
        pose = self._pose
        if (
            pose is None
            or not all(map(math.isfinite, pose.pose))
            or time_s - min(pose.stamp_s or time_s, pose.received_s) > self._settings.pose_timeout_s
        ):
            return "NO_POSE", "Halted: there is no recent pose. Check localisation and odometry."
        return None

    def _progress(self) -> tuple[str, str]:
        if not self._output.is_heard:
            return "NO_LISTENER", f"Nobody listens on {self._output.topic}. Remap it to the base's."
        if self._follower.is_stuck:
            return "NO_PROGRESS", "The robot is not moving. Check its motors, and what it touches."
        return "FOLLOWING", "Following the path."

    def _report(self, name: str, message: str) -> None:
        is_news, self._reported = name != self._reported, name
        if not self._housekeeping.is_due(is_news):
            return
        self._output.match_listener()
        is_well = name in ("IDLE", "FOLLOWING")
        level = DiagnosticStatus.OK if is_well else DiagnosticStatus.ERROR
        status = status_message(self.get_fully_qualified_name(), level, message, status=name)
        self._status.publish(status)
        header = Header(stamp=self.get_clock().now().to_msg())
        self._diagnostics.publish(DiagnosticArray(header=header, status=[status]))
        if is_news and not is_well:
            self.get_logger().warning(f"{name}: {message}")


def main() -> None:
    run(FollowerNode)


if __name__ == "__main__":
    main()
