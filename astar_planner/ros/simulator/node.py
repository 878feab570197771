"""The simulator node: a map, robots with lidars, people, and obstacles that are not on the map."""

from __future__ import annotations

import time
from dataclasses import replace
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Point, PointStamped, PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import OccupancyGrid
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.time import Time
from rosgraph_msgs.msg import Clock as ClockMessage
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from astar_planner.errors import InputError
from astar_planner.geometry.pose import Pose, checked_coordinates
from astar_planner.maps import load_map
from astar_planner.ros.common.parameters import declare_settings
from astar_planner.ros.common.run import run
from astar_planner.ros.common.timing import Every
from astar_planner.ros.common.topics import LATCHED, subscribe
from astar_planner.ros.convert.messages import grid_message, pose_from, pose_message, status_message
from astar_planner.ros.simulator.robot import RobotTopics
from astar_planner.ros.simulator.settings import SimulatorNodeSettings
from astar_planner.sim import SimulatedRobot, World, strollers
from astar_planner.sim.closed_loop import SCAN_PERIOD_S
from astar_planner.sim.surprises import surprises
from astar_planner.sim.warehouse import START, warehouse

# After a longer stall the world skips time, so that a starved machine causes no collision.
_LONGEST_STEP_S = 0.15
_WALKERS_WITHIN_M = 17.0  # of the first robot's start
_OUTLINE_WIDTH_M = 0.08
_ROBOT_COLOUR = ColorRGBA(r=0.0, g=0.62, b=0.45, a=1.0)
_OBSTACLE_COLOUR = ColorRGBA(r=0.8, g=0.24, b=0.35, a=1.0)
_WALKER_COLOUR = ColorRGBA(r=0.9, g=0.62, b=0.0, a=1.0)


class SimulatorNode(Node):
    """`~/status` counts collisions, and `~/markers` shows robots, obstacles and walkers."""

    def __init__(self, **options: Any) -> None:
        super().__init__("simulator", **options)
        settings = self._settings = declare_settings(self, SimulatorNodeSettings, self._configure)
        names, starts = settings.robots.split() or [""], _poses_in(settings.starts) or [START]
        if len(names) != len(starts):
            raise InputError(f"There are {len(names)} robots but {len(starts)} starts.")
        grid = load_map(settings.map_file) if settings.map_file else warehouse()
        bases = [
            SimulatedRobot.described_by(settings, start, delay_s=settings.command_delay_s)
            for start in starts
        ]
        self.world = World(grid, bases)
        if settings.walkers:
            rng = np.random.default_rng(0)
            self.world.people = strollers(
                self.world, settings.walkers, rng, within_m=_WALKERS_WITHIN_M, has_legs=True
            )
        self._robots = [
            RobotTopics(self, name, robot, settings)
            for name, robot in zip(names, self.world.robots, strict=True)
        ]
        if not settings.odometry_only:
            self._map = self.create_publisher(OccupancyGrid, "map", LATCHED)
            self._map.publish(grid_message(grid, Header(frame_id="map")))
            subscribe(self, PoseWithCovarianceStamped, "initialpose", self._on_initial_pose, 1)
        self._clock_output = (
            self.create_publisher(ClockMessage, "/clock", 1) if settings.publish_clock else None
        )
        self._status = self.create_publisher(DiagnosticStatus, "~/status", LATCHED)
        self._markers = self.create_publisher(MarkerArray, "~/markers", 1)

        subscribe(self, PointStamped, "clicked_point", self._on_clicked_point, 10)
        if settings.surprises:
            subscribe(self, PoseStamped, "goal_pose", self._on_goal, 1)
        self._next_scan_s, self._report_rate = 0.0, Every(0.2)
        self._last_step_s = time.monotonic()
        steady = Clock(clock_type=ClockType.STEADY_TIME)  # it cannot wait for its own /clock
        self.create_timer(1 / settings.odom_hz, self._step, clock=steady)

    def _configure(self, settings: SimulatorNodeSettings) -> None:
        if settings != replace(self._settings, real_time_factor=settings.real_time_factor):
            raise InputError("Only real_time_factor can change while the simulator runs.")
        self._settings = settings

    def _step(self) -> None:
        began_s, self._last_step_s = self._last_step_s, time.monotonic()
        elapsed_s = (self._last_step_s - began_s) * self._settings.real_time_factor
        self.world.step(min(elapsed_s, _LONGEST_STEP_S))
        stamp = self.get_clock().now().to_msg()
        if self._clock_output:
            stamp = Time(nanoseconds=round(self.world.time_s * 1e9)).to_msg()
            self._clock_output.publish(ClockMessage(clock=stamp))
        scan_is_due = self.world.time_s >= self._next_scan_s
        if scan_is_due:
            self._next_scan_s = max(self._next_scan_s + SCAN_PERIOD_S, self.world.time_s)
        for robot in self._robots if elapsed_s else ():
            robot.publish_pose(stamp)
            if scan_is_due:
                robot.publish_scan(self.world, stamp)
        if self._report_rate.is_due():
            self._report()

    def _report(self) -> None:
        collisions = sum(robot.collisions for robot in self.world.robots)
        level = DiagnosticStatus.ERROR if collisions else DiagnosticStatus.OK
        driven_m = f"{sum(robot.driven_m for robot in self.world.robots):.2f}"
        self._status.publish(
            status_message(
                "simulator",
                level,
                f"{collisions} collisions",
                collisions=collisions,
                driven_m=driven_m,
            )
        )
        if self._markers.get_subscription_count():
            self._markers.publish(
                MarkerArray(markers=[Marker(action=Marker.DELETEALL), *self._shapes()])
            )

    def _shapes(self) -> list[Marker]:
        yaw = self.world.map.origin.yaw
        markers = [_robot_marker(robot) for robot in self.world.robots] + [
            _solid("obstacles", Marker.CUBE, Pose(box.x, box.y, yaw), box.size_m, _OBSTACLE_COLOUR)
            for box in self.world.obstacles
            if box.is_present
        ]
        markers += [
            _solid("walkers", Marker.CYLINDER, Pose(one.x, one.y), 2 * one.radius_m, _WALKER_COLOUR)
            for one in self.world.people
        ]
        for number, marker in enumerate(markers):
            marker.id, marker.header.frame_id = number, "map"
        return markers

    def _on_initial_pose(self, message: PoseWithCovarianceStamped) -> None:
        pose = pose_from(message.pose.pose.position, message.pose.pose.orientation)
        if self._is_usable(message.header, pose):
            self._robots[0].place(pose)

    def _on_clicked_point(self, message: PointStamped) -> None:
        if self._is_usable(message.header, Pose(message.point.x, message.point.y)):
            self.world.toggle_obstacle(message.point.x, message.point.y)

    def _on_goal(self, message: PoseStamped) -> None:
        goal = pose_from(message.pose.position, message.pose.orientation)
        if self._is_usable(message.header, goal):
            self.world.obstacles += surprises(self.world, self.world.robots[0], goal)

    def _is_usable(self, header: Header, pose: Pose) -> bool:
        try:
            checked_coordinates("pose", pose)
            if header.frame_id not in ("", "map"):
                raise InputError(f"It is in '{header.frame_id}'; the simulator takes only 'map'.")
        except InputError as error:
            self.get_logger().warning(f"Ignored a pose. {error}")
            return False
        return True


def _solid(group: str, shape: int, pose: Pose, width_m: float, colour: ColorRGBA) -> Marker:
    marker = Marker(ns=group, type=shape, pose=pose_message(pose), color=colour)
    marker.scale.x, marker.scale.y, marker.scale.z = float(width_m), float(width_m), 0.1
    return marker


def _robot_marker(robot: SimulatedRobot) -> Marker:
    if robot.outline is None:
        return _solid("robots", Marker.CYLINDER, robot.pose, 2 * robot.radius_m, _ROBOT_COLOUR)
    marker = _solid("robots", Marker.LINE_STRIP, robot.pose, _OUTLINE_WIDTH_M, _ROBOT_COLOUR)
    corners = robot.outline.corners.tolist()
    marker.points = [Point(x=x, y=y, z=0.1) for x, y in [*corners, corners[0]]]
    return marker


def _poses_in(text: str) -> list[Pose]:
    entries = [entry.replace(",", " ").split() for entry in text.split(";") if entry.strip()]
    return [Pose(*checked_coordinates("start", entry)) for entry in entries]


def main() -> None:
    run(SimulatorNode)


if __name__ == "__main__":
    main()
