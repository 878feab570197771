"""One simulated robot's topics: cmd_vel in; odometry, scans and frames out."""

from __future__ import annotations

import math
from typing import Any

from builtin_interfaces.msg import Time
from geometry_msgs.msg import TransformStamped, Twist
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header

from astar_planner.errors import InputError
from astar_planner.follower import Velocity
from astar_planner.geometry.pose import Pose
from astar_planner.ros.common.topics import LATCHED, SENSOR, subscribe
from astar_planner.ros.convert.messages import (
    pose_message,
    scan_message,
    seconds,
    set_pose,
    stamp_at,
)
from astar_planner.ros.simulator.settings import SimulatorNodeSettings
from astar_planner.sim import LIDARS, Lidar, SimulatedRobot, World

LASER_ON_BASE = Pose(0.08, 0.0)
_ORIGIN = Pose(0.0, 0.0)


class RobotTopics:
    """With TF, odometry starts at zero and the lidar sits ahead of the centre, as on real robots.
    Without it, both are in frames that need no transform."""

    def __init__(
        self, node: Node, name: str, robot: SimulatedRobot, settings: SimulatorNodeSettings
    ) -> None:
        self.robot = robot
        prefix, has_tf = f"{name}/" if name else "", settings.publish_tf
        self._localises = has_tf and not settings.odometry_only
        tf_prefix, frame_prefix = (prefix, "") if settings.separate_tf else ("", prefix)
        self._base_frame = f"{frame_prefix}base_link"
        self._odom_frame = f"{frame_prefix}odom" if has_tf else "map"
        self._laser_frame = f"{frame_prefix}laser" if has_tf else self._base_frame
        self._odom_in_map = robot.pose if self._localises else _ORIGIN
        mount = LASER_ON_BASE if has_tf else _ORIGIN
        ideal = {"beams": settings.beams, "noise_m": settings.noise_m}
        self._lidar = Lidar(
            **ideal if settings.lidar == "ideal" else LIDARS[settings.lidar], mount=mount
        )
        self._odometry = node.create_publisher(Odometry, f"{prefix}odom", 10)
        self._scans = node.create_publisher(LaserScan, f"{prefix}scan", SENSOR)
        self._tf = self._start_tf(node, tf_prefix) if has_tf else None
        subscribe(node, Twist, f"{prefix}cmd_vel", self._on_command, 1)

    def place(self, pose: Pose) -> None:
        """As when a real robot is carried: its odometry does not notice."""
        if self._localises:
            self._odom_in_map = pose.apply(self._in_odom().inverse())
        self.robot.pose = pose

    def publish_pose(self, stamp: Time) -> None:
        message = Odometry(header=Header(stamp=stamp, frame_id=self._odom_frame))
        message.child_frame_id = self._base_frame
        message.pose.pose = pose_message(self._in_odom())
        message.twist.twist.linear.x = float(self.robot.velocity.forward_m_s)
        message.twist.twist.linear.y = float(self.robot.velocity.left_m_s)
        message.twist.twist.angular.z = float(self.robot.velocity.turn_rad_s)
        self._odometry.publish(message)
        if self._tf:
            odom = self._odom_frame
            transforms = [transform_message(odom, self._base_frame, self._in_odom(), stamp)]
            if self._localises:
                transforms.append(transform_message("map", odom, self._odom_in_map, stamp))
            self._tf.publish(self._tf.msg_type(transforms=transforms))

    def publish_scan(self, world: World, stamp: Time) -> None:
        if scan := self._lidar.read(world, self.robot):
            stamp_s = max(seconds(stamp) + scan.stamp_s - world.time_s, 0)
            header = Header(stamp=stamp_at(stamp_s), frame_id=self._laser_frame)
            self._scans.publish(scan_message(scan, header))

    def _start_tf(self, node: Node, prefix: str) -> Any:
        try:
            from tf2_msgs.msg import TFMessage
        except ImportError:
            raise InputError("publish_tf needs tf2_msgs, which is not installed.") from None
        if self._localises:
            mount = transform_message(self._base_frame, self._laser_frame, LASER_ON_BASE, Time())
            fixed = node.create_publisher(TFMessage, f"{prefix}tf_static", LATCHED)
            fixed.publish(TFMessage(transforms=[mount]))
        return node.create_publisher(TFMessage, f"{prefix}tf", 100)

    def _in_odom(self) -> Pose:
        return self._odom_in_map.inverse().apply(self.robot.pose)

    def _on_command(self, message: Twist) -> None:
        velocity = Velocity(message.linear.x, message.angular.z, message.linear.y)
        self.robot.command(velocity if all(map(math.isfinite, velocity)) else Velocity())


def transform_message(parent: str, child: str, pose: Pose, stamp: Time) -> TransformStamped:
    message = TransformStamped(header=Header(stamp=stamp, frame_id=parent), child_frame_id=child)
    set_pose(message.transform.translation, message.transform.rotation, pose)
    return message
