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
from sensor_msgs.msg import LaserScan, PointCloud2
from std_msgs.msg import Header

from astar_planner.errors import InputError
from astar_planner.follower import Follower, Velocity
from astar_planner.geometry.pose import MAX_COORDINATE
from astar_planner.perception.surroundings import Surroundings
from astar_planner.ros.common.events import EventOutput
from astar_planner.ros.common.frames import Frames, UnknownFrameError, frame_name
from astar_planner.ros.common.on_demand import OnDemand
from astar_planner.ros.common.parameters import declare_settings
from astar_planner.ros.common.pose_source import PoseSource, StampedPose
from astar_planner.ros.common.run import run
from astar_planner.ros.common.timing import Every, now_s
from astar_planner.ros.common.topics import LATCHED, SENSOR, Subscriptions, subscribe
from astar_planner.ros.convert.messages import status_message
from astar_planner.ros.convert.path_bytes import parsed_path
from astar_planner.ros.convert.surroundings import SURROUNDINGS_TOPIC, parsed_surroundings
from astar_planner.ros.follower.settings import FollowerNodeSettings
from astar_planner.ros.follower.velocity_output import VelocityOutput

_PERIOD_S = 0.05
_HALTS_SENT = 3  # more than one, in case the base listens best-effort
_NO_PATH = np.empty((0, 3))
_LEVELS = {
    "IDLE": DiagnosticStatus.OK,
    "FOLLOWING": DiagnosticStatus.OK,
    "YIELDING": DiagnosticStatus.OK,
    "BLOCKED": DiagnosticStatus.WARN,
}


class FollowerNode(Node):
    def __init__(self, **options: Any) -> None:
        super().__init__("path_follower", **options)
        self._settings = declare_settings(self, FollowerNodeSettings, self._configure, shared=True)
        self._follower = Follower(self._settings)
        self._inputs = OnDemand(self)  # nothing is done with them until the next tick
        at_tick: dict[str, Any] = {"raw": True, "callback_group": self._inputs}
        self._frames = Frames(self, self._inputs)
        self._poses = PoseSource(self, self._frames, self._inputs)
        self._scans = Subscriptions(self, LaserScan, self._on_scan, **at_tick)
        self._heartbeats = Subscriptions(self, DiagnosticStatus, self._on_heartbeat, **at_tick)
        self._output = VelocityOutput(self)
        self._status = self.create_publisher(DiagnosticStatus, "~/status", LATCHED)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 1)
        self._configure(self._settings)

        self._path_frame, self._path_fault = "map", ""
        self._pose: StampedPose | None = None
        self._heartbeat_s, self._lost_planner = -math.inf, False
        self._halts_to_send = 0
        self._events = EventOutput(self)
        self._housekeeping, self._reported = Every(0.5), ("", False)
        subscribe(self, Path, "plan", self._on_path, LATCHED, raw=True)
        subscribe(self, PointCloud2, SURROUNDINGS_TOPIC, self._on_surroundings, SENSOR, **at_tick)
        with contextlib.suppress(ImportError):
            from nav2_msgs.msg import SpeedLimit

            subscribe(self, SpeedLimit, "speed_limit", self._on_speed_limit, 10)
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
        self._follower.monitor.keep_only(settings.scan_topics.split())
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
            self._follower.expect(Surroundings())
        self._follower.follow(poses)
        if len(poses) == 0:
            self._tick()

    def _on_surroundings(self, data: bytes) -> None:
        try:
            frame, surroundings = parsed_surroundings(data)
            if frame_name(frame) == frame_name(self._path_frame):
                self._follower.expect(surroundings)
        except InputError as error:
            self.get_logger().warning(f"Ignored the surroundings. {error}", throttle_duration_sec=5)

    def _on_speed_limit(self, message: Any) -> None:
        unit_m_s = self._settings.max_speed_m_s / 100 if message.percentage else 1
        self._follower.limit_speed(message.speed_limit * unit_m_s)

    def _on_heartbeat(self, _topic: str, _data: bytes) -> None:
        self._heartbeat_s, self._lost_planner = time.monotonic(), False

    def _on_scan(self, topic: str, data: bytes) -> None:
        with contextlib.suppress(InputError):  # the planner names a bad scan, and stops the robot
            scan = self._frames.scan_on(self._poses.base_frame, data)
            self._follower.see(topic, scan, now_s(self))

    def _tick(self) -> None:
        self._inputs.catch_up()
        time_s = now_s(self)
        if self._follower.has_path and self._heartbeat_s > -math.inf and self._planner_is_silent():
            # Or the heartbeat of a restarted planner would revive the dead one's path.
            self._follower.follow(_NO_PATH)
            self._heartbeat_s, self._lost_planner = -math.inf, True
        halt = self._reason_to_halt(time_s)
        if halt is None and self._pose:
            self._halts_to_send = _HALTS_SENT
            velocity = self._follower.drive(self._pose.pose, time_s, self._pose.stamp_s)
            self._output.send(velocity, self._poses.base_frame)
        elif self._halts_to_send:
            if halt and halt[0] != "IDLE" and self._halts_to_send == _HALTS_SENT:
                self._follower.events.record(time_s, self._pose.pose if self._pose else None, *halt)
            self._halts_to_send -= 1
            self._follower.halt()
            self._output.send(Velocity(), self._poses.base_frame)
        self._report(*(halt or self._progress()))

    def _planner_is_silent(self) -> bool:
        is_late = time.monotonic() - self._heartbeat_s > self._settings.heartbeat_timeout_s
        return is_late and bool(self._settings.heartbeat_topic.strip())

    def _reason_to_halt(self, time_s: float) -> tuple[str, str] | None:
        if self._path_fault:
            return "BAD_PATH", self._path_fault
        if not (self._follower.has_path or any(self._follower.velocity) or self._lost_planner):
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
            or not all(abs(value) <= MAX_COORDINATE for value in pose.pose)
            or time_s - min(pose.stamp_s or time_s, pose.received_s) > self._settings.pose_timeout_s
        ):
            return "NO_POSE", "Halted: there is no recent pose. Check localisation and odometry."
        return None

    def _progress(self) -> tuple[str, str]:
        if not self._output.is_heard:
            return "NO_LISTENER", f"Nobody listens on {self._output.topic}. Set cmd_vel_topic:=."
        return self._follower.status.name, self._follower.message

    def _report(self, name: str, message: str) -> None:
        is_moving = self._follower.is_moving
        (last_name, was_moving), self._reported = self._reported, (name, is_moving)
        is_news = name != last_name
        level = _LEVELS.get(name, DiagnosticStatus.ERROR)
        self._events.log(self._follower.events.recent)
        if is_news and level == DiagnosticStatus.ERROR:
            self.get_logger().warning(f"{name}: {message}")
        if not self._housekeeping.is_due(is_news or is_moving != was_moving):
            return
        self._output.match_listener()
        limit_m_s = self._follower.speed_limit_m_s
        values = {"status": name, "moving": is_moving, "speed limit (m/s)": limit_m_s}
        status = status_message(self.get_fully_qualified_name(), level, message, **values)
        self._status.publish(status)
        status.values += self._events.values
        header = Header(stamp=self.get_clock().now().to_msg())
        self._diagnostics.publish(DiagnosticArray(header=header, status=[status]))


def main() -> None:
    run(FollowerNode)


if __name__ == "__main__":
    main()
