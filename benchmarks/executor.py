"""What a node's inputs cost under our executor and under rclpy's. Needs rclpy."""

import subprocess
import sys
import time
from contextlib import suppress
from importlib.util import find_spec

from measure import NEEDS_DATA, publish, table

if not find_spec("rclpy"):
    print("The executors' benchmark needs rclpy: source a ROS 2 first.", file=sys.stderr)
    sys.exit(NEEDS_DATA)

import rclpy
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from rclpy.serialization import serialize_message
from sensor_msgs.msg import LaserScan
from std_srvs.srv import Trigger

from astar_planner.ros.bringup.processes import keep_dds_on_loopback
from astar_planner.ros.common.lean_executor import LeanExecutor
from astar_planner.ros.common.on_demand import OnDemand
from astar_planner.ros.common.topics import SENSOR

POSE_EVERY_S, POSES_A_SCAN = 0.02, 5
WARM_UP_SCANS, SCANS, ROUNDS = 20, 50, 3
QUIET_TOPICS = 12  # and as many services, about what the planner has


def feed() -> None:
    node = rclpy.create_node("feed")
    poses = node.create_publisher(Odometry, "odom", 10)
    scans = node.create_publisher(LaserScan, "scan", SENSOR)
    pose, scan = serialize_message(Odometry()), serialize_message(LaserScan(ranges=[1.0] * 1080))
    while rclpy.ok():
        scans.publish(scan)
        for _ in range(POSES_A_SCAN):
            poses.publish(pose)
            time.sleep(POSE_EVERY_S)


def cost(kind: type, on_demand: bool) -> tuple[float, float]:
    """Processor seconds for each scan and its poses, and the share of the poses that was read."""
    node, poses, scans = rclpy.create_node("served"), [], []
    group = OnDemand(node) if on_demand else None

    def on_scan(_: LaserScan) -> None:
        scans.append(None)
        if group:
            group.catch_up()

    node.create_subscription(Odometry, "odom", lambda _: poses.append(1), 200, callback_group=group)
    node.create_subscription(LaserScan, "scan", on_scan, SENSOR)
    for number in range(QUIET_TOPICS):
        node.create_subscription(LaserScan, f"quiet_{number}", print, 1)
        node.create_service(Trigger, f"unasked_{number}", print)
    executor = kind(node) if kind is LeanExecutor else kind()
    executor.add_node(node)
    for count in (WARM_UP_SCANS, SCANS):
        del poses[:], scans[:]
        began_s = time.process_time()
        while len(scans) < count:
            executor.spin_once(timeout_sec=0.2)
    spent_s = time.process_time() - began_s
    executor.shutdown()
    node.destroy_node()
    return spent_s / len(scans), min(len(poses) / (len(scans) * POSES_A_SCAN), 1)


def main() -> None:
    kinds = {
        "Ours, reading poses when needed": (LeanExecutor, True),
        "Ours, waking for each pose": (LeanExecutor, False),
        "rclpy's SingleThreadedExecutor": (SingleThreadedExecutor, False),
    }
    with suppress(ImportError):  # it came with a later release of Jazzy
        from rclpy.experimental import EventsExecutor

        kinds["rclpy's EventsExecutor"] = EventsExecutor, False
    keep_dds_on_loopback()
    rclpy.init()
    feeder = subprocess.Popen([sys.executable, __file__, "feed"])
    try:
        rounds = [[cost(*each) for each in kinds.values()] for _ in range(ROUNDS)]
    finally:
        feeder.kill()
    rows = []
    for at, name in enumerate(kinds):
        ratios = [each[at][0] / each[0][0] for each in rounds]
        read = min(each[at][1] for each in rounds)
        rows.append([name, f"{min(ratios):.2f} to {max(ratios):.2f}", f"{read:.0%}"])
    heading = f"Processor time against the first, in {ROUNDS} rounds"
    text = f"With {rclpy.get_rmw_implementation_identifier()} over loopback.\n\n"
    publish("speed-in-ros.md", "executor", text + table(["Executor", heading, "Poses read"], rows))


if __name__ == "__main__":
    if sys.argv[1:] == ["feed"]:
        rclpy.init()
        feed()
    else:
        main()
