"""The node over DDS: publishing a Path, its delays, and its idle load. Needs a native ROS 2."""

import os
import sys
import time
from collections.abc import Callable
from importlib.util import find_spec

import numpy as np
from measure import (
    DOCS,
    NEEDS_DATA,
    machine,
    needed_data_folder,
    processor_s,
    public_map,
    publish,
    reachable_pairs,
    table,
)

from astar_planner import Grid, Planner
from astar_planner.geometry.pose import Pose
from astar_planner.maps import Spot
from astar_planner.navigator import NavigatorSettings
from astar_planner.sim import Lidar, Obstacle, SimulatedRobot, World

if not find_spec("tf2_ros"):
    print("The node's benchmark needs a full, native ROS 2: source one first.", file=sys.stderr)
    sys.exit(NEEDS_DATA)

sys.path.insert(0, str(DOCS.parent / "test" / "support"))  # for the tests' rig
import rclpy
from dds import Rig, stamped
from geometry_msgs.msg import PoseStamped, TransformStamped
from nav_msgs.msg import OccupancyGrid, Odometry, Path
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from astar_planner.ros.bringup.processes import keep_dds_on_loopback
from astar_planner.ros.common.topics import LATCHED, SENSOR
from astar_planner.ros.convert.messages import grid_message, pose_message, scan_message
from astar_planner.ros.convert.path_bytes import parsed_path, serialised_path

GOALS, BOXES, LOAD_S = 50, 25, 5


def publishing(rig: Rig) -> str:
    publisher, poses = (
        rig.publisher(Path, "unheard", LATCHED),
        np.random.default_rng(0).random((1000, 3)),
    )

    def plain() -> None:
        path = Path(header=Header(frame_id="map"))
        for x, y, yaw in poses.tolist():
            pose = PoseStamped(header=path.header)
            pose.pose.position.x, pose.pose.position.y = x, y
            pose.pose.orientation.z, pose.pose.orientation.w = np.sin(yaw / 2), np.cos(yaw / 2)
            path.poses.append(pose)
        publisher.publish(path)

    def median_ms(work: Callable[[], None]) -> float:
        times = [time.perf_counter() for _ in range(31) if work() is None]
        return float(np.median(np.diff(times))) * 1e3

    slow_ms, ours_ms = (
        median_ms(plain),
        median_ms(lambda: publisher.publish(serialised_path(poses, "map", 0))),
    )
    ratio = slow_ms / ours_ms
    return f"{ours_ms:.2f} ms, against {slow_ms:.1f} ms with message objects: **{ratio:.0f}x**"


class Site:
    """A standing robot with 50 Hz poses and 10 Hz scans of 1,080 beams, and a planner process."""

    def __init__(self, grid: Grid, pose: Pose, use_tf: bool) -> None:
        self.rig, self.use_tf, self.grid = Rig(), use_tf, grid
        self.world, self.lidar = World(grid, [SimulatedRobot(pose)]), Lidar(1080, noise_m=0.01)
        self.paths: list[tuple[float, bytes]] = []
        self.scan_sent_s = 0.0
        self.send_map(grid)
        self.process = self.rig.start("", odom_topic="" if use_tf else "odom")
        self.status, node = self.rig.statuses("astar_planner"), self.rig.node
        node.create_subscription(
            Path,
            "plan",
            lambda data: self.paths.append((time.perf_counter(), data)),
            LATCHED,
            raw=True,
        )
        node.create_timer(0.02, self.send_pose)
        node.create_timer(0.1, self.send_scan)
        self.rig.wait(lambda: self.status.values.get("landmarks") == "True", "landmarks")
        self.rig.spin(4)  # scans that free unknown cells cause one more build

    def header(self, frame: str) -> Header:
        return Header(stamp=self.rig.node.get_clock().now().to_msg(), frame_id=frame)

    def send_map(self, grid: Grid) -> None:
        self.rig.publisher(OccupancyGrid, "map", LATCHED).publish(
            grid_message(grid, self.header("map"))
        )

    def send_pose(self, header: Header | None = None) -> None:
        header, pose = header or self.header("map"), pose_message(self.world.robots[0].pose)
        if self.use_tf:
            link = TransformStamped(header=header, child_frame_id="base_link")
            link.transform.translation.x, link.transform.translation.y = (
                pose.position.x,
                pose.position.y,
            )
            link.transform.rotation = pose.orientation
            self.rig.publisher(TFMessage, "tf", 100).publish(TFMessage(transforms=[link]))
        else:
            odometry = Odometry(header=header, child_frame_id="base_link")
            odometry.pose.pose = pose
            self.rig.publisher(Odometry, "odom").publish(odometry)
        self.pose_stamp = header.stamp

    def send_scan(self) -> None:
        """Stamped like the latest pose, as a real scan is older than the pose when it arrives."""
        header = Header(stamp=self.pose_stamp, frame_id="base_link")
        message = scan_message(self.lidar.scan(self.world, self.world.robots[0]), header)
        self.scan_sent_s = time.perf_counter()
        self.rig.publisher(LaserScan, "scan", SENSOR).publish(message)

    def path_that(self, is_wanted: Callable[[np.ndarray], bool]) -> tuple[float, np.ndarray]:
        """Wait for such a path, and return when it came and its poses."""
        self.paths.clear()
        while True:
            came_s, data = self.rig.wait(lambda: self.paths and self.paths.pop(0), "a path")
            if len(poses := parsed_path(data)[1]) and is_wanted(poses):
                return came_s, poses

    def goal_to_path_s(self, goal: Pose) -> float:
        self.rig.spin(0.137)
        sent_s = time.perf_counter()
        self.rig.send("goal_pose", stamped(*goal))
        return self.path_that(lambda poses: goal.distance_to(poses[-1]) < 1e-6)[0] - sent_s

    def scan_to_path_s(self, goal: Pose) -> float | None:
        self.goal_to_path_s(goal)
        poses = self.path_that(lambda _: True)[1]
        if len(poses) < 150:
            return None
        box = Obstacle(*poses[70, :2].tolist())
        self.world.obstacles.append(box)
        self.world.step(0.0)
        self.send_scan()
        sent_s = self.scan_sent_s
        came_s, _ = self.path_that(
            lambda new: np.hypot(*(new[:, :2] - (box.x, box.y)).T).min() > 0.2
        )
        self.world.obstacles.clear()
        self.world.step(0.0)
        return came_s - sent_s

    def load(self) -> str:
        before_s = processor_s(self.process.pid)
        self.rig.spin(LOAD_S)
        return f"{(processor_s(self.process.pid) - before_s) / LOAD_S:.1%}"

    def grow_map_each_second(self) -> None:
        margins = iter(range(1, 10**6))
        self.rig.node.create_timer(1.0, lambda: self.send_map(self.grid.grown(next(margins))))


def spread(seconds: list[float]) -> str:
    median, p95 = np.percentile(seconds, [50, 95]) * 1e3
    return f"{median:.1f} / {p95:.1f} ms"


def measured(grid: Grid, start: Pose, goals: list[Pose], use_tf: bool) -> list[str]:
    site = Site(grid, start, use_tf)
    try:
        idle = site.load()
        goal_delays = [site.goal_to_path_s(goal) for goal in goals]
        scan_delays = [delay for goal in goals[:BOXES] if (delay := site.scan_to_path_s(goal))]
        with_goal = site.load()
        site.grow_map_each_second()
        return [spread(goal_delays), spread(scan_delays), f"**{idle}**", with_goal, site.load()]
    finally:
        site.rig.close()


def main() -> None:
    needed_data_folder()
    keep_dds_on_loopback()
    rclpy.init()
    grid, start = public_map("warehouse"), Pose(1.0, 2.5)
    planner = Planner(grid, NavigatorSettings())
    places = (grid.pose_at(Spot.centre_of(cell)) for cell, _ in reachable_pairs(planner, 2 * GOALS))
    goals = [goal for goal in places if planner.plan(start, goal).length_m > 1][:GOALS]
    names = [
        "Goal to Path, median / p95", "Scan with a new box to Path, median / p95",
        "Load with no goal", "Load with a goal", "The same, with a larger map sent each second",
    ]  # fmt: skip
    columns = [measured(grid, start, goals, use_tf) for use_tf in (False, True)]
    middleware = rclpy.get_rmw_implementation_identifier()
    text = (
        f"The node as its own process on warehouse, on ROS 2 {os.environ.get('ROS_DISTRO')} with "
        f"{middleware} over loopback,\ngiven poses at 50 Hz and 1,080-beam scans at 10 Hz. Delays "
        f"run from publishing to receiving,\nfor {GOALS} goals. Load is the process's share of "
        f"{machine()}, over {LOAD_S} s.\n\n"
        + table(["", "Pose from Odometry", "Pose from TF"], zip(names, *columns, strict=True))
        + f"\n\nBuilding and publishing a Path of 1,000 poses takes {publishing(Rig())}."
    )
    rclpy.shutdown()
    publish("speed-in-ros.md", "node", text)


if __name__ == "__main__":
    main()
