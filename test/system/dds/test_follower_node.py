"""The follower node over DDS, and both nodes on a simulated clock."""

from functools import partial

import numpy as np
import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry, Path
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from astar_planner.perception.surroundings import Surroundings
from astar_planner.ros.common.topics import LATCHED
from astar_planner.ros.convert.path_bytes import serialised_path
from astar_planner.ros.convert.surroundings import (
    SURROUNDINGS_TOPIC,
    serialised_surroundings,
)


def set_parameter(rig, node, name, value):
    request = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
    assert rig.call(SetParameters, f"{node}/set_parameters", request).results[0].successful


def forward_m_s(command):
    return getattr(command, "twist", command).linear.x


def moving(commands):
    return [command for command in commands if forward_m_s(command) > 0]


def test_the_follower_matches_its_listener_and_says_why_the_robot_does_not_move(rig):
    patient = {"pose_timeout_s": 30, "heartbeat_timeout_s": 30}
    rig.start(".follower.node", odom_topic="odom", progress_timeout_s=1, **patient)
    follower = rig.statuses("path_follower")
    diagnostics = rig.record(DiagnosticArray, "/diagnostics", 10)

    def stand_still():
        rig.publisher(Odometry, "odom").publish(Odometry())
        rig.publisher(DiagnosticStatus, "astar_planner/status").publish(DiagnosticStatus())

    pulse = rig.node.create_timer(0.1, stand_still)
    straight = np.column_stack([np.linspace(0, 2, 41), np.zeros((41, 2))])
    rig.publisher(Path, "plan", LATCHED).publish(serialised_path(straight, "map", 0))
    follower.expect("NO_LISTENER", "cmd_vel")

    for kind in (TwistStamped, Twist):
        commands = []
        subscription = rig.node.create_subscription(kind, "cmd_vel", commands.append, 10)
        follower.expect("NO_PROGRESS")
        command = rig.wait(partial(moving, commands), f"a {kind.__name__} that probes")[-1]
        assert forward_m_s(command) <= 0.25
        if kind is TwistStamped:
            assert command.header.frame_id == "base_link" and command.header.stamp.sec > 0
        rig.node.destroy_subscription(subscription)
        follower.expect("NO_LISTENER")
    assert any("Nobody listens" in array.status[0].message for array in diagnostics)

    set_parameter(rig, "path_follower", "heartbeat_timeout_s", 1.0)
    pulse.cancel()
    follower.expect("NO_HEARTBEAT")
    pulse.reset()  # as a restarted planner's: it must not revive the old path
    follower.expect("IDLE")


def test_a_paused_or_slow_simulation_raises_no_fault(rig):
    rig.start(".simulator.node", publish_clock=True)
    rig.start("", odom_topic="odom", use_sim_time=True)
    limits = {"progress_timeout_s": 2, "heartbeat_timeout_s": 5}
    rig.start(".follower.node", odom_topic="odom", use_sim_time=True, **limits)
    planner, follower = rig.statuses("astar_planner"), rig.statuses("path_follower")
    odometry = rig.record(Odometry, "odom", 1)

    def run_at(factor, seconds):
        set_parameter(rig, "simulator", "real_time_factor", factor)
        rig.spin(seconds)
        return odometry[-1].pose.pose.position.x

    planner.expect("IDLE")
    follower.expect("IDLE")
    rig.send_goal(12, 1.2)
    rig.wait(lambda: odometry and odometry[-1].pose.pose.position.x > 1.3, "the robot to set off")
    paused_at = run_at(0.0, 0.5)
    planner.messages.clear()
    follower.messages.clear()
    assert run_at(0.0, 2.5) == pytest.approx(paused_at, abs=0.02)
    assert len(planner.messages) >= 3  # the heartbeat goes on
    # A scan now takes longer than scan_timeout_s would be on the wall clock.
    assert paused_at < run_at(0.05, 3) < paused_at + 0.2
    assert set(planner.names()) == {"OK"} and set(follower.names()) == {"FOLLOWING"}


def test_the_follower_heeds_a_speed_limit_and_the_surroundings_and_records_its_stop(rig):
    limits = pytest.importorskip("nav2_msgs.msg")
    rig.start(".simulator.node")
    rig.start(".follower.node", odom_topic="odom", heartbeat_topic="", max_speed_m_s=1.0)
    follower, commands = rig.statuses("path_follower"), rig.record(Twist, "cmd_vel", 10)
    odometry = rig.record(Odometry, "odom", 1)
    diagnostics = rig.record(DiagnosticArray, "/diagnostics", 10)
    start = rig.wait(odometry.copy, "odometry")[-1].pose.pose.position
    unseen = np.linspace((start.x + 1.2, start.y - 2), (start.x + 1.2, start.y + 2), 81)

    def tell():
        now_s = rig.node.get_clock().now().nanoseconds * 1e-9
        cloud = rig.publisher(PointCloud2, SURROUNDINGS_TOPIC)
        cloud.publish(PointCloud2(header=Header(frame_id="map")))  # malformed, and so ignored
        cloud.publish(serialised_surroundings(Surroundings(now_s, unseen), "map"))
        limit = limits.SpeedLimit(percentage=True, speed_limit=30.0)
        rig.publisher(limits.SpeedLimit, "speed_limit").publish(limit)

    rig.node.create_timer(0.1, tell)
    follower.expect("IDLE")
    rig.spin(1)
    straight = np.linspace((start.x, start.y, 0), (start.x + 3, start.y, 0), 61)
    rig.publisher(Path, "plan", LATCHED).publish(serialised_path(straight, "map", 0))
    follower.expect("BLOCKED", within_s=30)
    assert 0.25 < max(map(forward_m_s, commands)) < 0.3 + 1e-6  # less, if the base seems eager
    assert 0.4 < odometry[-1].pose.pose.position.x - start.x < 1.2 - 0.22
    rig.wait(
        lambda: any(
            pair.key.startswith("event") and "BLOCKED" in pair.value
            for array in diagnostics
            for pair in array.status[0].values
        ),
        "the stop in /diagnostics",
    )
