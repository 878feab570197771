"""One robot's topics at the fleet node. They are the planner node's, so its follower needs no
change."""

from __future__ import annotations

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from rclpy.duration import Duration
from rclpy.node import Node
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from astar_planner.common.event_log import EventLog
from astar_planner.errors import InputError
from astar_planner.fleet import Coordinator, Order, RobotState
from astar_planner.geometry.pose import Pose
from astar_planner.ros.common.events import EventOutput, log_line
from astar_planner.ros.common.frames import Frames
from astar_planner.ros.common.map_input import MapInput
from astar_planner.ros.common.pose_source import PoseSource
from astar_planner.ros.common.timing import Every, now_s
from astar_planner.ros.common.topics import LATCHED, Subscriptions, subscribe
from astar_planner.ros.convert.messages import goal_id_of, status_message
from astar_planner.ros.convert.path_bytes import serialised_path
from astar_planner.ros.fleet.settings import FleetNodeSettings
from astar_planner.ros.planner.follower_link import FollowerReports

_ALL_IS_WELL = [RobotState[name] for name in ("IDLE", "DRIVING", "WAITING", "YIELDING", "ARRIVED")]
_NO_STOP = RobotState.IDLE, RobotState.DRIVING, RobotState.NOT_READY
_PATH_EVERY_S, _HEARTBEAT_EVERY_S, _DIAGNOSTICS_EVERY_S = 1.0, 0.3, 1.0


class FleetRobot:
    def __init__(
        self,
        node: Node,
        name: str,
        coordinator: Coordinator,
        maps: MapInput,
        frames: Frames,
        settings: FleetNodeSettings,
    ) -> None:
        self.name, self._node, self._coordinator = name, node, coordinator
        self._maps, self._frames = maps, frames
        self._poses = PoseSource(node, frames)
        self._poses.configure(settings.pose_settings(name))
        self._scans: dict[str, bytes] = {}  # by topic, the newest since the last poll
        self._sensors = {f"{name}/{one.strip('/')}": one for one in settings.scan_topics.split()}
        Subscriptions(node, LaserScan, self._scans.__setitem__, raw=True).listen_to(self._sensors)
        self._follower = FollowerReports(node, f"{name}/path_follower/status")
        self._plan = node.create_publisher(Path, f"{name}/plan", LATCHED)
        self._way_ahead = node.create_publisher(Path, f"{name}/way_ahead", 1)
        self._status = node.create_publisher(
            DiagnosticStatus, f"{name}/astar_planner/status", LATCHED
        )
        subscribe(node, PoseStamped, f"{name}/goal_pose", self._on_goal, 10)
        node.create_service(Trigger, f"{name}/astar_planner/cancel", self._cancel)
        self._path_rate, self._heartbeat = Every(_PATH_EVERY_S), Every(_HEARTBEAT_EVERY_S)
        self._last: Order | None = None
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 1)
        self._diagnostics_rate = Every(_DIAGNOSTICS_EVERY_S)
        self._events, self._event_output = EventLog(), EventOutput(node)
        self._pose: Pose | None = None
        self._goal_id = self._pose_fault = self._goal_fault = ""
        self._scan_faults: dict[str, str] = {}

    def poll(self) -> None:
        try:
            for pose, stamp_s, received_s in self._poses.take(self._maps.frame)[-1:]:
                self._coordinator.on_pose(self.name, pose, min(stamp_s or received_s, received_s))
                self._pose, self._pose_fault = pose, ""
        except InputError as error:
            self._pose_fault = str(error)
        while self._scans:
            topic, message = self._scans.popitem()
            try:
                scan = self._frames.scan_on(self._poses.base_frame, message)
                self._coordinator.on_scan(self.name, scan, self._sensors[topic])
                self._scan_faults.pop(topic, None)
            except InputError as error:
                self._scan_faults[topic] = f"Refused the scan on '{topic}'. {error}"

    def announce(self, order: Order) -> None:
        last, self._last = self._last, order
        is_new_path = last is None or last.revision != order.revision
        if (is_new_path or len(order.poses) > 1) and self._path_rate.is_due(is_new_path):
            now_ns = self._node.get_clock().now().nanoseconds
            path = serialised_path(order.poses, self._maps.frame, now_ns, order.times_s)
            self._plan.publish(path)
        is_news = last is None or last.state is not order.state
        if self._heartbeat.is_due(is_news):
            self._report(order, is_news)
            self._show_way_ahead()

    def stop(self) -> None:
        self._plan.publish(Path(header=self._header()))

    def flush(self) -> None:
        self._plan.wait_for_all_acked(Duration(seconds=0.2))

    def _report(self, order: Order, is_news: bool) -> None:
        faults = [self._pose_fault, self._goal_fault, *self._scan_faults.values()]
        trouble = self._follower.report.message if len(order.poses) > 1 else ""
        parts = [*faults, order.message, trouble and f"Its follower says: {trouble}"]
        message = " ".join(filter(None, parts))
        is_well = order.state in _ALL_IS_WELL and not (any(faults) or trouble)
        level = DiagnosticStatus.OK if is_well else DiagnosticStatus.WARN
        values = {"status": order.state.name, "goal id": self._goal_id}
        status = status_message(self.name, level, message, **values)
        self._status.publish(status)
        if is_news and order.state in _NO_STOP:
            log_line(self._node, f"{self.name}: {order.state.name}: {message}", not is_well)
        elif is_news:
            cause = f"{self.name}: {message}"
            self._events.record(now_s(self._node), self._pose, order.state.name, cause)
            self._event_output.log(self._events.recent)
        if self._diagnostics_rate.is_due():
            status.values += self._event_output.values
            self._diagnostics.publish(DiagnosticArray(header=self._header(), status=[status]))

    def _show_way_ahead(self) -> None:
        if self._way_ahead.get_subscription_count():
            poses = np.pad(np.array(self._coordinator.way_ahead(self.name)), ((0, 0), (0, 1)))
            now_ns = self._node.get_clock().now().nanoseconds
            self._way_ahead.publish(serialised_path(poses, self._maps.frame, now_ns))

    def _header(self) -> Header:
        return Header(stamp=self._node.get_clock().now().to_msg(), frame_id=self._maps.frame)

    def _on_goal(self, message: PoseStamped) -> None:
        self._goal_id = goal_id_of(message.header)
        try:
            self._coordinator.on_goal(self.name, self._frames.pose_in(self._maps.frame, message))
            self._goal_fault = ""
        except InputError as error:
            self._coordinator.on_goal(self.name, None)  # whoever sent it no longer wants the last
            self._goal_fault = f"Refused the goal. {error}"
            self._node.get_logger().warning(f"{self.name}: {self._goal_fault}")

    def _cancel(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._coordinator.on_goal(self.name, None)
        self.stop()
        response.success, response.message = True, "Stopped."
        return response
