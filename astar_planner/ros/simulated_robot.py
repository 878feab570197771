"""One simulated robot's topics: cmd_vel in; odometry, scans and frames out."""

from __future__ import annotations

import math

from builtin_interfaces.msg import Time
from geometry_msgs.msg import TransformStamped, Twist
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header

from astar_planner.follower import Velocity
from astar_planner.pose import Pose
from astar_planner.ros.messages import pose_message, quaternion_message, scan_message
from astar_planner.ros.node_settings import SimulatorNodeSettings
from astar_planner.ros.topics import SENSOR, subscribe
from astar_planner.sim import Lidar, Robot, World

_LASER_ON_BASE = Pose(0.08, 0.0)


class SimulatedRobot:
    """With TF, odometry starts at zero and the lidar sits ahead of the centre, as on real robots.
    Without it, both are in frames that need no transform."""

    def __init__(
        self, node: Node, name: str, robot: Robot, settings: SimulatorNodeSettings
    ) -> None:
        self.robot = robot
        prefix, has_tf = f"{name}/" if name else "", settings.publish_tf
        self._base_frame = f"{prefix}base_link"
        self._odom_frame = f"{prefix}odom" if has_tf else "map"
        self._laser_frame = f"{prefix}laser" if has_tf else self._base_frame
        self._odom_in_map = robot.pose if has_tf else Pose(0.0, 0.0)
        mount = _LASER_ON_BASE if has_tf else Pose(0.0, 0.0)
        self._lidar = Lidar(settings.beams, mount=mount, noise_m=settings.noise_m)
        self._odometry = node.create_publisher(Odometry, f"{prefix}odom", 10)
        self._scans = node.create_publisher(LaserScan, f"{prefix}scan", SENSOR)
        subscribe(node, Twist, f"{prefix}cmd_vel", self._on_command, 1)

    def publish_odometry(self, stamp: Time) -> None:
        message = Odometry(header=Header(stamp=stamp, frame_id=self._odom_frame))
        message.child_frame_id = self._base_frame
        message.pose.pose = pose_message(self._in_odom())
        message.twist.twist.linear.x = float(self.robot.velocity.forward_m_s)
        message.twist.twist.angular.z = float(self.robot.velocity.turn_rad_s)
        self._odometry.publish(message)

    def publish_scan(self, world: World, stamp: Time) -> None:
        header = Header(stamp=stamp, frame_id=self._laser_frame)
        self._scans.publish(scan_message(self._lidar.scan(world, self.robot), header))

    def moving_transforms(self, stamp: Time) -> list[TransformStamped]:
        return [
            _transform("map", self._odom_frame, self._odom_in_map, stamp),
            _transform(self._odom_frame, self._base_frame, self._in_odom(), stamp),
        ]

    def fixed_transform(self) -> TransformStamped:
        return _transform(self._base_frame, self._laser_frame, self._lidar.mount, Time())

    def _in_odom(self) -> Pose:
        return self._odom_in_map.inverse().apply(self.robot.pose)

    def _on_command(self, message: Twist) -> None:
        velocity = Velocity(message.linear.x, message.angular.z)
        self.robot.command(velocity if all(map(math.isfinite, velocity)) else Velocity())


def _transform(parent: str, child: str, pose: Pose, stamp: Time) -> TransformStamped:
    message = TransformStamped(header=Header(stamp=stamp, frame_id=parent), child_frame_id=child)
    message.transform.translation.x, message.transform.translation.y = float(pose.x), float(pose.y)
    message.transform.rotation = quaternion_message(pose.yaw)
    return message
