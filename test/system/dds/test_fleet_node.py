"""The fleet node as a process, driving four simulated robots over DDS."""

import random
import signal
from functools import partial
from importlib.util import find_spec

import numpy as np
import pytest
from PIL import Image
from scenes import room

pytest.importorskip("rclpy")

from dds import poses_of
from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import Odometry, Path
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from astar_planner.follower import Follower, FollowerSettings, Velocity
from astar_planner.geometry.pose import Pose
from astar_planner.ros.common.topics import LATCHED, subscribe
from astar_planner.ros.convert.messages import grid_message, pose_message, seconds
from astar_planner.ros.convert.path_bytes import parsed_path
from astar_planner.ros.simulator.robot import RobotTopics
from astar_planner.ros.simulator.settings import SimulatorNodeSettings
from astar_planner.sim import SimulatedRobot, World

# The corridor between the two rooms takes one robot at a time.
ROOMS = room(4.6, 2.8, (2.0, 0, 2.6, 0.85), (2.0, 1.95, 2.6, 2.8))
TRIPS = {
    "a": ((1.3, 0.7, 0.8), (4.0, 0.6)),
    "b": ((1.3, 2.1, -0.8), (4.0, 2.2)),
    "c": ((3.3, 0.6, 2.3), (0.6, 0.6)),
    "d": ((3.3, 2.2, -2.3), (0.6, 2.2)),
}
ROBOTS, RADIUS_M = " ".join(TRIPS), 0.18
# No robot has a lidar, so only the order of release keeps them apart.
DRIVING = {"max_speed_m_s": 0.6, "max_turn_rad_s": 2.0}


class RobotsAsNodes:
    """The simulator node and four follower nodes."""

    def __init__(self, rig, map_file):
        starts = "; ".join(" ".join(map(str, start)) for start, _ in TRIPS.values())
        rig.start(
            ".simulator.node",
            robots=ROBOTS,
            starts=starts,
            map_file=map_file,
            robot_radius_m=RADIUS_M,
        )
        self._followers = {
            name: rig.start(
                ".follower.node", f"/{name}", odom_topic="odom", scan_topics="", **DRIVING
            )
            for name in TRIPS
        }
        self._simulator = rig.statuses("simulator")
        for name in TRIPS:
            rig.statuses(f"{name}/path_follower").expect("IDLE")

    def freeze(self, name, is_frozen):
        self._followers[name].send_signal(signal.SIGSTOP if is_frozen else signal.SIGCONT)

    def collisions_and_metres(self):
        return int(self._simulator.values["collisions"]), float(self._simulator.values["driven_m"])


class RobotsInTheRig:
    """The same world and followers in this process, which an emulated ROS 2 can keep up with."""

    def __init__(self, rig, _map_file):
        self._robots = {
            name: SimulatedRobot(Pose(*start), RADIUS_M) for name, (start, _) in TRIPS.items()
        }
        self._world, self._frozen = World(ROOMS, self._robots.values()), set()
        self._followers = {name: Follower(FollowerSettings(**DRIVING)) for name in TRIPS}
        self._node, self._odometry = rig.node, []
        for name, robot in self._robots.items():
            self._odometry.append(RobotTopics(rig.node, name, robot, SimulatorNodeSettings()))
            on_path = partial(self._on_path, name)
            subscribe(rig.node, Path, f"{name}/plan", on_path, LATCHED, raw=True)
        rig.node.create_timer(0.1, self._tick)

    def freeze(self, name, is_frozen):
        self._frozen = {name} if is_frozen else set()

    def collisions_and_metres(self):
        return np.sum([(robot.collisions, robot.driven_m) for robot in self._world.robots], axis=0)

    def _on_path(self, name, data):
        self._followers[name].follow(parsed_path(data)[1])

    def _tick(self):
        for name, robot in self._robots.items():
            follower = self._followers[name]
            if name in self._frozen:
                follower.halt()
            robot.command(
                Velocity()
                if name in self._frozen
                else follower.drive(robot.pose, self._world.time_s)
            )
        self._world.step(0.1)
        for odometry in self._odometry:
            odometry.publish_pose(self._node.get_clock().now().to_msg())


NATIVE = pytest.mark.skipif(not find_spec("launch_ros"), reason="Six nodes need a native ROS 2.")


@pytest.mark.parametrize("kind", [RobotsInTheRig, pytest.param(RobotsAsNodes, marks=NATIVE)])
def test_four_robots_cross_a_corridor_with_one_delayed_and_never_touch(rig, tmp_path, kind):
    Image.fromarray(np.uint8(254 * (ROOMS.occupancy[::-1] == 0))).save(tmp_path / "rooms.png")
    (tmp_path / "rooms.yaml").write_text(
        "{image: rooms.png, resolution: 0.05, origin: [0, 0, 0], negate: 0, "
        "occupied_thresh: 0.65, free_thresh: 0.2}"
    )
    map_file = str(tmp_path / "rooms.yaml")
    fleet = rig.start(
        ".fleet.node",
        robots=ROBOTS,
        map_file=map_file,
        odom_topic="odom",
        robot_radius_m=RADIUS_M,
        speed_m_s=0.6,
        pose_timeout_s=5.0,
    )
    states = {name: rig.statuses(f"{name}/astar_planner") for name in TRIPS}
    states["a"].expect("NOT_READY", "first pose", within_s=180)
    robots, paths = kind(rig, map_file), []
    subscribe(rig.node, Path, "a/plan", paths.append, LATCHED, raw=True)
    for state in states.values():
        state.expect("IDLE")

    rig.send_goal(1, 1, frame="nowhere", topic="a/goal_pose")
    states["a"].expect("IDLE", "Refused the goal")
    for name, (_, goal) in TRIPS.items():
        rig.send_goal(*goal, topic=f"{name}/goal_pose")
    chance = random.Random(7)
    rig.spin(chance.uniform(1, 4))
    moving = rig.wait(lambda: [n for n in TRIPS if states[n].values["status"] == "DRIVING"])
    late = chance.choice(moving)
    robots.freeze(late, True)
    try:
        rig.spin(chance.uniform(2, 4))
    finally:
        robots.freeze(late, False)
    for name in TRIPS:
        states[name].expect("ARRIVED", within_s=120)
    diagnostics = rig.record(DiagnosticArray, "/diagnostics", 10)
    rig.wait(lambda: any(" ARRIVED: a: " in str(each) for each in diagnostics), "a's last stop")
    assert states["a"].values["goal id"] == "0.000000000"  # the rig leaves its goals unstamped

    collisions, driven_m = robots.collisions_and_metres()
    assert collisions == 0 and driven_m > 11
    assert any("WAITING" in state.names() for state in states.values())
    longest = deserialize_message(max(paths, key=len), Path)
    times_s = np.array([seconds(pose.header.stamp) for pose in longest.poses])
    steps_m = np.hypot(*np.diff(poses_of(longest)[:, :2], axis=0).T)
    extra_s = np.diff(times_s) - steps_m / 0.6  # a lane that passes near a wall is given longer
    assert extra_s.min() > -0.002 and np.median(extra_s) < 0.002
    assert times_s[0] == pytest.approx(seconds(longest.header.stamp), abs=5)
    assert parsed_path(paths[-1])[1][-1, :2] == pytest.approx(TRIPS["a"][1])

    assert rig.call(Trigger, "b/astar_planner/cancel").success
    states["b"].expect("IDLE")
    fleet.send_signal(signal.SIGINT)
    rig.wait(lambda: len(parsed_path(paths[-1])[1]) == 0, "an empty path at shutdown")


def test_a_robots_status_names_a_refused_scan_and_its_followers_trouble_and_the_goal_ends(rig):
    rig.start(".fleet.node", robots="a", odom_topic="odom", goals="4 0.6", give_up_after_s=8.0)
    rig.start(".follower.node", "/a", odom_topic="odom")
    rig.statuses("a/path_follower").expect("IDLE")
    robot, odometry = rig.statuses("a/astar_planner"), Odometry(header=Header(frame_id="map"))
    odometry.pose.pose = pose_message(Pose(1.0, 1.0))
    rig.node.create_timer(0.1, partial(rig.publisher(Odometry, "a/odom").publish, odometry))
    rig.send("map", grid_message(ROOMS, Header(frame_id="map")), LATCHED)
    scan = LaserScan(header=Header(frame_id="nowhere"))
    rig.node.create_timer(0.1, partial(rig.publisher(LaserScan, "a/scan").publish, scan))
    robot.expect("STALLED", "Nobody listens")
    assert "Refused the scan on 'a/scan'" in robot.expect("GAVE_UP", "It was STALLED")
