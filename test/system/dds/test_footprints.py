"""A car-like robot, with the planner, the follower and the simulator as three processes."""

import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import Twist

CAR = {
    "algorithm": "lattice",
    "footprint": "[[0.3, 0.15], [-0.1, 0.15], [-0.1, -0.15], [0.3, -0.15]]",
    "motion_model": "car",
    "min_turning_radius_m": 0.6,
    "allow_reversing": True,
}


def test_a_car_moves_sideways_by_way_of_a_reversal(rig):
    rig.start(".simulator.node", starts="3.0 1.1 0", **CAR)
    rig.start(".follower.node", odom_topic="odom", max_speed_m_s=0.5, **CAR)
    rig.start("", odom_topic="odom", **CAR)
    planner, simulator = rig.statuses("astar_planner"), rig.statuses("simulator")
    commands = rig.record(Twist, "cmd_vel", 1000)
    planner.expect("IDLE")
    rig.statuses("path_follower").expect("IDLE")

    rig.send_goal(3.0, 1.4, 0.0)
    planner.expect("ARRIVED")
    speeds = [command.linear.x for command in commands]
    assert min(speeds) < -0.05 and max(speeds) > 0.05
    assert all(abs(each.angular.z) * 0.6 <= abs(each.linear.x) + 1e-9 for each in commands)
    assert simulator.values["collisions"] == "0"
