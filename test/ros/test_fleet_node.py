"""The fleet node, four followers and the simulator, as six processes."""

import random
import signal

import numpy as np
import pytest
from PIL import Image
from scenes import room

pytest.importorskip("rclpy")

from dds import poses_of
from nav_msgs.msg import Path
from std_srvs.srv import Trigger

from astar_planner.ros.messages import seconds

# The corridor between the two rooms takes one robot at a time.
ROOMS = room(4.6, 2.8, (2.0, 0, 2.6, 0.85), (2.0, 1.95, 2.6, 2.8))
TRIPS = {
    "a": ((1.3, 0.7, 0.8), (4.0, 0.6)),
    "b": ((1.3, 2.1, -0.8), (4.0, 2.2)),
    "c": ((3.3, 0.6, 2.3), (0.6, 0.6)),
    "d": ((3.3, 2.2, -2.3), (0.6, 2.2)),
}


def test_four_robots_cross_a_corridor_with_one_delayed_and_never_touch(rig, tmp_path):
    Image.fromarray(np.uint8(254 * (ROOMS.occupancy[::-1] == 0))).save(tmp_path / "rooms.png")
    (tmp_path / "rooms.yaml").write_text(
        "{image: rooms.png, resolution: 0.05, origin: [0, 0, 0], negate: 0, "
        "occupied_thresh: 0.65, free_thresh: 0.2}"
    )
    robots, size = " ".join(TRIPS), {"robot_radius_m": 0.18}
    starts = "; ".join(" ".join(map(str, start)) for start, _ in TRIPS.values())
    map_file = str(tmp_path / "rooms.yaml")
    rig.start(".simulator_node", robots=robots, starts=starts, map_file=map_file, beams=4, **size)
    fleet = rig.start(".fleet_node", robots=robots, odom_topic="odom", speed_m_s=0.6, **size)
    # No lidar, so only the order of release keeps them apart.
    driving = {"odom_topic": "odom", "scan_topics": "", "max_speed_m_s": 0.6, "max_turn_rad_s": 2.0}
    followers = {name: rig.start(".follower_node", f"/{name}", **driving) for name in TRIPS}
    states = {name: rig.statuses(f"{name}/astar_planner") for name in TRIPS}
    simulator, paths = rig.statuses("simulator"), rig.record(Path, "a/plan")
    for name in TRIPS:
        rig.statuses(f"{name}/path_follower").expect("IDLE")
        states[name].expect("IDLE")

    rig.send_goal(1, 1, frame="nowhere", topic="a/goal_pose")
    states["a"].expect("IDLE", "Refused the goal")
    for name, (_, goal) in TRIPS.items():
        rig.send_goal(*goal, topic=f"{name}/goal_pose")
    chance = random.Random(7)
    rig.spin(chance.uniform(1, 4))
    moving = rig.wait(lambda: [n for n in TRIPS if states[n].values["status"] == "DRIVING"])
    late = followers[chance.choice(moving)]
    late.send_signal(signal.SIGSTOP)
    try:
        rig.spin(chance.uniform(2, 4))
    finally:
        late.send_signal(signal.SIGCONT)
    for name in TRIPS:
        states[name].expect("ARRIVED", within_s=120)

    assert simulator.values["collisions"] == "0" and float(simulator.values["driven_m"]) > 11
    assert any("WAITING" in state.names() for state in states.values())
    longest = max(paths, key=lambda path: len(path.poses))
    times_s = np.array([seconds(pose.header.stamp) for pose in longest.poses])
    steps_m = np.hypot(*np.diff(poses_of(longest)[:, :2], axis=0).T)
    np.testing.assert_allclose(np.diff(times_s), steps_m / 0.6, atol=0.002)
    assert times_s[0] == pytest.approx(seconds(longest.header.stamp), abs=2)
    assert poses_of(paths[-1])[-1, :2] == pytest.approx(TRIPS["a"][1])

    assert rig.call(Trigger, "b/astar_planner/cancel").success
    states["b"].expect("IDLE")
    fleet.send_signal(signal.SIGINT)
    rig.wait(lambda: not paths[-1].poses, "an empty path at shutdown")
