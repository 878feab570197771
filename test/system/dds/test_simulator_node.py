"""The simulator node's walkers and delayed commands."""

import time

import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import Twist, Vector3
from nav_msgs.msg import Odometry
from visualization_msgs.msg import MarkerArray

from astar_planner.sim.warehouse import START


def test_walkers_are_shown_moving_and_a_command_acts_late(rig):
    rig.start(".simulator.node", walkers=3, command_delay_s=1.0)
    shown, odometry = (
        rig.record(MarkerArray, "simulator/markers", 1),
        rig.record(Odometry, "odom", 1),
    )
    rig.wait(lambda: shown and odometry)
    rig.send("cmd_vel", Twist(linear=Vector3(x=0.2)))
    sent_s = time.monotonic()
    rig.wait(lambda: odometry[-1].pose.pose.position.x > START.x, "the robot to move")
    assert time.monotonic() - sent_s > 0.8

    first, last = (
        [marker.pose.position for marker in message.markers if marker.ns == "walkers"]
        for message in (shown[0], shown[-1])
    )
    assert len(first) == 3
    assert all(before != after for before, after in zip(first, last, strict=True))
