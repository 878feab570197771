"""The launch files as users run them, from a colcon workspace."""

import math
import shutil
import subprocess

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped, PoseWithCovarianceStamped
from nav_msgs.msg import OccupancyGrid, Odometry, Path
from rcl_interfaces.srv import GetParameters
from visualization_msgs.msg import MarkerArray

from astar_planner.geometry.pose import Pose
from astar_planner.ros.bringup.processes import node_command
from astar_planner.ros.convert.messages import pose_from, pose_message

CART = """
astar_planner:
  ros__parameters:
    footprint: "[[0.4, 0.2], [-0.4, 0.2], [-0.4, -0.2], [0.4, -0.2]]"
    algorithm: lattice
    motion_model: omnidirectional
"""
TWO_ROBOTS = """
/**/astar_planner:
  ros__parameters: {robot_radius_m: 0.3, scan_topics: scan, arrival_tolerance_m: 0.15}
/**/path_follower:
  ros__parameters: {max_speed_m_s: 0.6}
/**/two/astar_planner:
  ros__parameters: {robot_radius_m: 0.25}
"""


def parameters(rig, node, *names):
    reply = rig.call(GetParameters, f"{node}/get_parameters", GetParameters.Request(names=names))
    return [value.string_value or value.double_value or value.bool_value for value in reply.values]


def test_the_demo_obeys_rvizs_three_tools_and_brings_the_robot_there_through_tf(rig, launch):
    launch("demo.launch.py", rviz="false", namespace=rig.namespace, walkers=0)
    planner, simulator = rig.statuses("astar_planner"), rig.statuses("simulator")
    follower = rig.statuses("path_follower")
    diagnostics = rig.record(DiagnosticArray, "/diagnostics", 10)
    odometry = rig.record(Odometry, "odom", 1)
    views = rig.record(MarkerArray, "astar_planner/markers", 1)
    searched = rig.record(OccupancyGrid, "astar_planner/searched")
    truths = rig.record(MarkerArray, "simulator/markers", 1)
    planner.expect("IDLE")

    def shown(messages, name):
        return [each for view in messages[-1:] for each in view.markers if each.ns == name]

    def is_at(x, y):
        places = [marker.pose.position for marker in shown(views, "robot")]
        return any(math.dist((at.x, at.y), (x, y)) < 0.12 for at in places)

    estimate, click = PoseWithCovarianceStamped(), PointStamped()
    estimate.header.frame_id = click.header.frame_id = "map"
    estimate.pose.pose = pose_message(Pose(7.0, 1.0, 1.5))
    click.point.x, click.point.y = 7.0, 2.2
    rig.send("initialpose", estimate)
    rig.wait(lambda: is_at(7, 1), "the robot to be moved")
    rig.send("clicked_point", click)
    rig.wait(lambda: shown(truths, "obstacles"), "the box")
    rig.send_goal(7.0, 3.8, 3.0)
    planner.expect("ARRIVED")
    assert "NO_PROGRESS" not in follower.names()  # as when the path keeps changing sides

    rig.wait(lambda: shown(views, "status")[0].text.startswith("ARRIVED"), "the caption")
    truths.clear()  # the last view may be from before the robot's final turn
    rig.wait(lambda: len(truths) > 1, "the simulator's next views")
    (body,) = shown(truths, "robots")
    assert pose_from(body.pose.position, body.pose.orientation) == pytest.approx(
        (7.0, 3.8, 3.0), abs=0.12
    )
    assert odometry[-1].header.frame_id == "odom"
    assert odometry[-1].pose.pose.position.x == pytest.approx(2.8, abs=0.2)  # not the map's x
    assert simulator.values["collisions"] == "0" and float(simulator.values["driven_m"]) > 3
    assert any(np.count_nonzero(grid.data) > 20 for grid in searched)
    latest = {each.name: each for array in diagnostics for each in array.status}
    keys = {pair.key for pair in latest[f"{rig.namespace}/astar_planner"].values}
    assert keys >= {"status", "age of pose (s)", "age of scan on 'scan' (s)", "last plan (ms)"}
    assert f"{rig.namespace}/path_follower" in latest
    rig.send("clicked_point", click)
    rig.wait(lambda: not shown(truths, "obstacles"), "the box to be lifted")


def test_the_demo_arrives_among_walkers_and_shows_their_tracks(rig, launch, tmp_path):
    (tmp_path / "quick.yaml").write_text(TWO_ROBOTS)
    launch("demo.launch.py", rviz="false", namespace=rig.namespace, params_file="quick.yaml")
    planner, simulator = rig.statuses("astar_planner"), rig.statuses("simulator")
    tracks = rig.record(MarkerArray, "astar_planner/tracks", 1)
    truths = rig.record(MarkerArray, "simulator/markers", 1)
    errors_m = []

    def compare(view):
        walkers = [each.pose.position for each in truths[-1].markers if each.ns == "walkers"]
        circles = np.reshape([(at.x, at.y) for at in view.markers[0].points], (-1, 32, 2))
        for centre in circles.mean(axis=1):
            errors_m.append(min(math.dist(centre, (at.x, at.y)) for at in walkers))

    planner.expect("IDLE")
    rig.wait(lambda: truths)
    rig.node.create_subscription(MarkerArray, "astar_planner/tracks", compare, 1)
    rig.send_goal(12.5, 4.4)
    planner.expect("ARRIVED")
    assert simulator.values["collisions"] == "0"
    assert len(errors_m) > 20 and np.median(errors_m) < 0.3
    assert any(view.markers[1].ns == "predictions" and view.markers[1].points for view in tracks)


def test_one_argument_drives_with_no_map_in_the_odometry_frame(rig, launch):
    rig.start(".simulator.node", publish_tf=True)
    launch("planner.launch.py", namespace=rig.namespace, use_map="false")
    planner, simulator = rig.statuses("astar_planner"), rig.statuses("simulator")
    odometry = rig.record(Odometry, "odom", 1)
    planner.expect("IDLE")
    paths = rig.record(Path, "plan")
    rig.send_goal(2.4, 2.9, frame="odom")  # behind the corner of a rack
    planner.expect("ARRIVED")
    at = odometry[-1].pose.pose.position
    assert math.dist((at.x, at.y), (2.4, 2.9)) < 0.12 and simulator.values["collisions"] == "0"
    assert {path.header.frame_id for path in paths} == {"odom"}


def test_a_robot_whose_frames_are_prefixed_is_found_on_the_shared_tf(rig, launch):
    """As a TurtleBot 3 is in a namespace."""
    name = rig.namespace.strip("/")
    rig.run(node_command(".simulator.node", {"publish_tf": True, "robots": name}, "/"))
    launch("planner.launch.py", namespace=name, base_frame=f"{name}/base_link", use_map="false")
    planner = rig.statuses("astar_planner")
    planner.expect("IDLE")
    rig.send_goal(1.0, 0.0, frame=f"{name}/odom")
    planner.expect("ARRIVED")


def test_a_robot_may_have_both_prefixed_frames_and_a_tf_of_its_own(rig, launch):
    frame = f"{rig.namespace.strip('/')}/base_link"
    launch("planner.launch.py", namespace=rig.namespace, base_frame=frame, shared_tf="false")
    rig.wait(lambda: rig.node.count_subscribers(f"{rig.namespace}/tf") == 2, "both nodes on it")


def test_the_demo_slides_a_cart_sideways_from_one_parameter_file(rig, launch, tmp_path):
    (tmp_path / "cart.yaml").write_text(CART)
    arguments = {"namespace": rig.namespace, "params_file": "cart.yaml", "walkers": 0}
    launch("demo.launch.py", rviz="false", **arguments)
    planner, simulator = rig.statuses("astar_planner"), rig.statuses("simulator")
    odometry = rig.record(Odometry, "odom", 10)
    truths = rig.record(MarkerArray, "simulator/markers", 1)
    planner.expect("IDLE")
    rig.send_goal(1.2, 2.0)
    planner.expect("ARRIVED")
    assert max(message.twist.twist.linear.y for message in odometry) > 0.1
    assert simulator.values["collisions"] == "0" and len(truths[-1].markers[-1].points) == 5


def test_two_namespaced_robots_run_from_one_file(rig, launch, share, tmp_path):
    (tmp_path / "robots.yaml").write_text(TWO_ROBOTS)
    shutil.copytree(share / "config" / "gazebo", tmp_path / "my: maps")
    starts = "1.2 1.2 0; 7 4.4 3"
    rig.start(".simulator.node", robots="one two", starts=starts, publish_tf=True, separate_tf=True)
    goals = {"one": (3.0, 1.3, 0.0), "two": (5.0, 4.4, 3.0)}
    for name in goals:
        namespace = f"{rig.namespace}/{name}"
        files = {"params_file": "robots.yaml", "map": "my: maps/warehouse.yaml"}
        launch("planner.launch.py", namespace=namespace, **files)
    planners = {name: rig.statuses(f"{name}/astar_planner") for name in goals}
    for name, goal in goals.items():
        planners[name].expect("IDLE")
        rig.send_goal(*goal, topic=f"{name}/goal_pose")
    for name, radius_m in (("one", 0.3), ("two", 0.25)):
        planners[name].expect("ARRIVED")
        for node in ("astar_planner", "path_follower"):
            names = "robot_radius_m", "max_speed_m_s", "arrival_tolerance_m"
            assert parameters(rig, f"{name}/{node}", *names) == [radius_m, 0.6, 0.15]


def test_arguments_outrank_the_file_only_when_given_and_text_stays_text(rig, launch, ros2):
    arguments = {"base_frame": "1e3", "scan_topics": "y", "use_sim_time": "True"}
    launch("planner.launch.py", namespace=rig.namespace, params_file="turtlebot4", **arguments)
    for node in ("astar_planner", "path_follower"):
        assert parameters(rig, node, *arguments, "robot_radius_m") == ["1e3", "y", True, 0.175]

    words = "param", "describe", "--no-daemon", "--spin-time", "5"
    process = ros2(
        *words, f"{rig.namespace}/astar_planner", "robot_radius_m", stdout=subprocess.PIPE
    )
    described = process.communicate(timeout=60)[0].decode()
    assert "Radius of the robot's body" in described and "Max value: 50" in described


@pytest.mark.parametrize(("controller", "action"), [("nav2", "follow_path"), ("none", False)])
def test_another_controller_leaves_the_follower_out(rig, launch, controller, action):
    launch("planner.launch.py", namespace=rig.namespace, controller=controller)
    assert parameters(rig, "astar_planner", "follow_path_action") == [action]
    rig.spin(1)
    assert "path_follower" not in rig.node.get_node_names()
