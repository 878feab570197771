"""Planner, follower and simulator as three processes."""

import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import PointStamped, Twist
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import GetParameters

EXAMPLE = Path(__file__).parents[3] / "examples" / "delivery_round.py"


def assert_live_changes_reach_both_nodes(rig):
    def agree_on(name, value):
        nodes, request = ("astar_planner", "path_follower"), GetParameters.Request(names=[name])
        replies = [rig.call(GetParameters, f"{node}/get_parameters", request) for node in nodes]
        return all(reply.values[0].double_value == value for reply in replies)

    for node, speed_m_s in (("path_follower", 0.4), ("astar_planner", 0.3)):
        assert rig.set_parameters(node, max_speed_m_s=speed_m_s).successful
        rig.wait(partial(agree_on, "max_speed_m_s", speed_m_s), "the same top speed")
    # Only the planner knows that its map is too fine for this.
    assert rig.set_parameters("path_follower", robot_radius_m=40.0).successful
    rig.wait(partial(agree_on, "robot_radius_m", 0.22), "the change to be undone")


def test_the_robot_drives_round_an_unmapped_box_then_halts_when_the_planner_dies(rig):
    rig.start(".simulator.node")
    rig.start(".follower.node", odom_topic="odom", max_speed_m_s=0.6)
    planner_process = rig.start("", odom_topic="odom")
    planner, follower = rig.statuses("astar_planner"), rig.statuses("path_follower")
    simulator, commands = rig.statuses("simulator"), rig.record(Twist, "cmd_vel", 100)
    planner.expect("IDLE")
    follower.expect("IDLE")
    box = PointStamped()
    box.point.x, box.point.y = 3.0, 1.2
    rig.send("clicked_point", box)
    rig.spin(1)
    assert commands == []  # idle, it leaves cmd_vel to teleoperation

    rig.send_goal(4.6, 1.2, 1.0)
    rig.wait(lambda: follower.values["moving"] == "True", "the follower to say that it moves")
    planner.expect("ARRIVED")
    assert commands[-1] == Twist() and follower.values["moving"] == "False"
    odometry = rig.record(Odometry, "odom", 1)
    position = rig.wait(lambda: odometry)[-1].pose.pose.position
    assert (position.x, position.y) == pytest.approx((4.6, 1.2), abs=0.12)
    assert simulator.values["collisions"] == "0" and float(simulator.values["driven_m"]) > 3.5

    assert_live_changes_reach_both_nodes(rig)
    rig.send_goal(12, 1.2)
    rig.wait(lambda: commands[-1].linear.x > 0.1, "the robot to set off")
    planner_process.send_signal(signal.SIGKILL)
    follower.expect("NO_HEARTBEAT")
    rig.spin(1)
    sent = len(commands)
    rig.spin(0.5)
    assert commands[-1] == Twist() and len(commands) == sent


def test_the_example_drives_a_delivery_round_and_with_no_map_at_all(rig):
    """The simulator publishes no map, and without TF it calls its odometry's frame 'map'."""
    rig.start(".simulator.node", odometry_only=True)
    rig.start(".follower.node", odom_topic="odom", max_speed_m_s=0.6)
    rig.start("", odom_topic="odom", use_map=False, odom_frame="map", max_speed_m_s=0.6)
    odometry = rig.record(Odometry, "odom", 1)
    arguments = "2,1.2,0", "2.8,1.4,0", "--ros-args", "-r", f"__ns:={rig.namespace}"
    example = rig.run([sys.executable, EXAMPLE, *arguments], stdout=subprocess.PIPE, text=True)
    rig.wait(lambda: example.poll() is not None, "the round to end")
    lines = example.communicate()[0].splitlines()
    assert example.returncode == 0 and lines[-1].startswith("ARRIVED")
    for stop in (1, 2):
        assert any(line.startswith(f"Stop {stop} of 2") and "s to go" in line for line in lines)
    position = odometry[-1].pose.pose.position
    assert (position.x, position.y) == pytest.approx((2.8, 1.4), abs=0.12)
