"""One drive with the planner, the follower and the simulator as separate processes."""

from __future__ import annotations

import signal
import subprocess
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid, Odometry, Path
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import LaserScan, PointCloud2
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from astar_planner.common.arrays import Indices
from astar_planner.geometry.pose import Pose
from astar_planner.perception.localisation.pose_history import PoseHistory
from astar_planner.perception.sensor.sweep import Sweep
from astar_planner.perception.sensor.timing import Timing
from astar_planner.ros.bringup.processes import keep_dds_on_loopback, node_command
from astar_planner.ros.common.topics import LATCHED, SENSOR, subscribe
from astar_planner.ros.convert.messages import (
    occupancy_from,
    parsed_scan,
    pose_from,
    pose_message,
    seconds,
)
from astar_planner.ros.convert.path_bytes import parsed_path
from astar_planner.ros.convert.surroundings import SURROUNDINGS_TOPIC, parsed_surroundings
from astar_planner.sim import LIDARS
from astar_planner.sim.recording import PlannerView, Recording, SceneSnapshot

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
        self._recording, self._view = Recording(), PlannerView()
        lidar = LIDARS[str(parameters[".simulator.node"].get("lidar", "ideal"))]
        self._poses, self._timing = (
            PoseHistory(),
            Timing(is_reversed=bool(lidar.get("is_reversed"))),
        )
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
            subscribe(node, Odometry, "odom", self._on_odometry, 10)
            subscribe(node, LaserScan, "scan", self._on_scan, SENSOR, raw=True)
            subscribe(
                node, PointCloud2, SURROUNDINGS_TOPIC, self._on_surroundings, SENSOR, raw=True
            )
            subscribe(node, OccupancyGrid, "astar_planner/searched", self._on_searched, LATCHED)
            subscribe(node, OccupancyGrid, "astar_planner/repaired", self._on_repaired, LATCHED)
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
        self._view = self._view._replace(path=parsed_path(data)[1])

    def _on_searched(self, message: OccupancyGrid) -> None:
        self._view = self._view._replace(searched=_coloured_cells(message))

    def _on_repaired(self, message: OccupancyGrid) -> None:
        self._view = self._view._replace(repaired=_coloured_cells(message))

    def _on_surroundings(self, data: bytes) -> None:
        self._view = self._view._replace(movers=parsed_surroundings(data)[1].movers)

    def _on_odometry(self, message: Odometry) -> None:
        pose = pose_from(message.pose.pose.position, message.pose.pose.orientation)
        self._poses.add(pose, seconds(message.header.stamp))

    def _on_scan(self, data: bytes) -> None:
        if self._poses.latest:
            scan = parsed_scan(data)
            sweep = Sweep(scan, ~scan.is_silent, *map(self._poses.at, self._timing.ends_s(scan)))
            self._view = self._view._replace(returns=sweep.points[sweep.hit])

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
        words = recording.value("astar_planner", "message")
        recording.snapshots.append(
            SceneSnapshot(time_s, status, words, robots[0][0], obstacles, walkers, self._view)
        )
        self._on_snapshot(recording)


def _coloured_cells(message: OccupancyGrid) -> Indices:
    return np.argwhere(occupancy_from(message.data, message.info.height, message.info.width))
