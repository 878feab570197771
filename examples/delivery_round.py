#!/usr/bin/env python3
"""Sends the robot on a round of stops, and prints how it gets on. It needs no Nav2 package.

With `ros2 launch astar_planner demo.launch.py` running:

    python3 delivery_round.py                   # three stops in the demo's warehouse
    python3 delivery_round.py 4,1.2,0 7,4,1.57  # or your own, each as x,y,yaw
"""

import math
import sys

import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Point, Pose, PoseArray, Quaternion
from rclpy.utilities import remove_ros_args

WAREHOUSE_STOPS = ["4.6,1.2,0", "7.0,3.8,1.57", "1.2,1.2,3.14"]


def pose_at(stop: str) -> Pose:
    x, y, yaw = map(float, stop.split(","))
    heading = Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2))
    return Pose(position=Point(x=x, y=y), orientation=heading)


def main() -> int:
    try:
        stops = PoseArray(
            poses=[pose_at(stop) for stop in remove_ros_args()[1:] or WAREHOUSE_STOPS]
        )
    except ValueError:
        sys.exit("Give each stop as x,y,yaw in metres and radians, such as 4.6,1.2,0.")
    rclpy.init()
    node = rclpy.create_node("delivery_round")
    statuses: list[DiagnosticStatus] = []
    node.create_subscription(DiagnosticStatus, "astar_planner/status", statuses.append, 10)
    sender = node.create_publisher(PoseArray, "astar_planner/waypoints", 1)
    print("Waiting for the planner.", flush=True)
    while not (statuses and sender.get_subscription_count()):
        rclpy.spin_once(node, timeout_sec=0.1)

    stamp = stops.header.stamp = node.get_clock().now().to_msg()
    sender.publish(stops)

    has_begun = False
    while True:
        while not statuses:
            rclpy.spin_once(node)
        status = statuses.pop(0)
        values = {pair.key: pair.value for pair in status.values}
        if values.get("goal id") != f"{stamp.sec}.{stamp.nanosec:09d}":
            if has_begun:
                print("Another goal has taken the round's place.")
                return 1
            continue  # it is still about an earlier goal
        has_begun = True
        if values["goal result"]:
            print(f"{values['goal result']}: {status.message}")
            return 0 if values["goal result"] == "ARRIVED" else 1
        left = f"{values['distance left (m)']} m and {values['time left (s)']} s to go"
        detail = left if values["status"] == "OK" else status.message
        print(f"Stop {int(values['waypoint']) + 1} of {len(stops.poses)}: {detail}", flush=True)


if __name__ == "__main__":
    sys.exit(main())
