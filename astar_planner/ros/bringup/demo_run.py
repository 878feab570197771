"""One drive with the planner, the follower and the simulator as separate processes."""

from __future__ import annotations

import signal
import subprocess
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack

import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from astar_planner.geometry.pose import Pose
from astar_planner.ros.bringup.processes import keep_dds_on_loopback, node_command
from astar_planner.ros.common.topics import LATCHED, subscribe
from astar_planner.ros.convert.messages import pose_from, pose_message
from astar_planner.ros.convert.path_bytes import parsed_path
from astar_planner.sim.recording import Recording, SceneSnapshot

_NAMESPACE = "/demo"
_START_WITHIN_S = 120.0


class DemoRun:
    """`parameters` are by module, as `node_command` takes them."""

    def __init__(
        self,
        parameters: Mapping[str, Mapping[str, object]],
        on_snapshot: Callable[[Recording], None],
    ) -> None:
        self._parameters, self._on_snapshot = parameters, on_snapshot
        self._recording = Recording()
        self._processes: list[subprocess.Popen[bytes]] = []
        self._began_s: float | None = None

    def drive_to(self, goal: Pose) -> Recording:
        keep_dds_on_loopback()
        recording = self._recording
        with ExitStack() as stack:
            stack.callback(self._stop_processes)
            for module, parameters in self._parameters.items():
                command = [*node_command(module, parameters, _NAMESPACE), "--log-level", "error"]
                self._processes.append(subprocess.Popen(command, start_new_session=True))
            rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
            stack.callback(rclpy.shutdown)
            node = rclpy.create_node("director", namespace=_NAMESPACE)
            self._executor = SingleThreadedExecutor()
            self._executor.add_node(node)
            for name in ("astar_planner", "path_follower", "simulator"):
                subscribe(node, DiagnosticStatus, f"{name}/status", self._on_status, LATCHED)
            subscribe(node, Path, "plan", self._on_path, LATCHED, raw=True)
            subscribe(node, MarkerArray, "simulator/markers", self._on_markers, 1)
            goals = node.create_publisher(PoseStamped, "goal_pose", 5)

            def is_ready() -> bool:
                idle = (
                    recording.status("astar_planner") == recording.status("path_follower") == "IDLE"
                )
                return idle and goals.get_subscription_count() == 2

            if self._spin_until(is_ready, _START_WITHIN_S):
                goals.publish(PoseStamped(header=Header(frame_id="map"), pose=pose_message(goal)))
                self._began_s = time.monotonic()
                self._spin_until(self._has_ended, float("inf"))
                self._spin_until(lambda: False, 1.0)  # a collision while braking counts too
        return recording

    def _has_ended(self) -> bool:
        return bool(self._recording.value("astar_planner", "goal result", ""))

    def _spin_until(self, condition: Callable[[], bool], within_s: float) -> bool:
        deadline_s = time.monotonic() + within_s
        while time.monotonic() < deadline_s and all(
            each.poll() is None for each in self._processes
        ):
            if condition():
                return True
            self._executor.spin_once(timeout_sec=0.1)
        return False

    def _stop_processes(self) -> None:
        for process in self._processes:
            process.send_signal(signal.SIGINT)
        for process in self._processes:
            process.wait()

    def _on_status(self, message: DiagnosticStatus) -> None:
        values = {pair.key: pair.value for pair in message.values}
        self._recording.reports[message.name.rpartition("/")[2]] = {
            **values,
            "message": message.message,
        }

    def _on_path(self, data: bytes) -> None:
        self._recording.path = parsed_path(data)[1]

    def _on_markers(self, message: MarkerArray) -> None:
        if self._began_s is None:
            return
        robots, obstacles, walkers = (
            [
                (pose_from(marker.pose.position, marker.pose.orientation), marker.scale.x)
                for marker in message.markers
                if marker.ns == group
            ]
            for group in ("robots", "obstacles", "walkers")
        )
        recording = self._recording
        time_s, status = time.monotonic() - self._began_s, recording.status("astar_planner")
        recording.snapshots.append(
            SceneSnapshot(time_s, status, robots[0][0], obstacles, walkers, recording.path)
        )
        self._on_snapshot(recording)
