"""An rclpy action server that plans nothing: the least that a plain Python server costs."""

import contextlib

import rclpy
from nav2_msgs.action import ComputePathToPose
from rclpy.action import ActionServer
from rclpy.executors import ExternalShutdownException


def answer(handle) -> ComputePathToPose.Result:
    handle.succeed()
    return ComputePathToPose.Result()


rclpy.init()
node = rclpy.create_node("planner_server")
server = ActionServer(node, ComputePathToPose, "compute_path_to_pose", answer, result_timeout=10)
with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
    rclpy.spin(node)
