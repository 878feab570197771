"""One line of planner.launch.py drives a robot that has only odometry, a lidar and a base."""

import math
import signal

import pytest
import yaml
from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped, Twist, TwistStamped
from nav2_rig import await_active, needs
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import GetParameters
from tf2_msgs.msg import TFMessage

from astar_planner.ros.common.topics import LATCHED
from astar_planner.ros.convert.messages import pose_message
from astar_planner.ros.simulator.robot import LASER_ON_BASE, transform_message
from astar_planner.sim.warehouse import START

GOAL = 3.4, 1.4
FILE = """
astar_planner: {ros__parameters: {max_speed_m_s: 0.6}}
amcl: {ros__parameters: {max_particles: 777}}
slam_toolbox: {ros__parameters: {resolution: 0.04}}
"""


@pytest.fixture
def start(rig, launch, tmp_path):
    """Its base listens as one of ros2_control's does, on a topic of its own for stamped twists."""
    (tmp_path / "robot.yaml").write_text(FILE)
    rig.start(".simulator.node", publish_tf=True, odometry_only=True)
    mount = transform_message("base_link", "laser", LASER_ON_BASE, Time())
    rig.publisher(TFMessage, "tf_static", LATCHED).publish(TFMessage(transforms=[mount]))
    wheels = rig.publisher(Twist, "cmd_vel")
    rig.node.create_subscription(TwistStamped, "base/cmd_vel", lambda m: wheels.publish(m.twist), 1)
    given = {"namespace": rig.namespace, "cmd_vel_topic": "base/cmd_vel"}
    return lambda **more: launch("planner.launch.py", params_file="robot.yaml", **given, **more)


def assert_drives(rig):
    planner, simulator = rig.statuses("astar_planner"), rig.statuses("simulator")
    truth = rig.record(Odometry, "odom", 1)
    planner.expect("IDLE")
    rig.send_goal(*GOAL)
    planner.expect("ARRIVED")
    position = truth[-1].pose.pose.position
    assert math.dist((position.x, position.y), GOAL) < 0.3
    assert simulator.values["collisions"] == "0"


def parameter(rig, node, name):
    request = GetParameters.Request(names=[name])
    return rig.call(GetParameters, f"{node}/get_parameters", request).values[0]


@needs("nav2_amcl", "nav2_lifecycle_manager")
def test_amcl_awaits_the_initial_pose_and_takes_the_files_section(rig, start, share):
    start(localization="amcl", map=share / "config" / "gazebo" / "warehouse.yaml")
    await_active(rig, "amcl")
    rig.statuses("astar_planner").expect("NO_POSE", "2D Pose Estimate")
    estimate = PoseWithCovarianceStamped()
    estimate.header.frame_id, estimate.pose.pose = "map", pose_message(START)
    rig.send("initialpose", estimate)
    assert_drives(rig)
    assert parameter(rig, "amcl", "max_particles").integer_value == 777


@needs("slam_toolbox")
def test_slam_maps_as_it_drives(rig, start):
    start(localization="slam")
    assert_drives(rig)
    assert parameter(rig, "slam_toolbox", "resolution").double_value == 0.04


@needs("nav2_amcl", "nav2_lifecycle_manager", "ros2bag")
def test_a_drive_is_recorded_with_all_that_a_check_needs(rig, start, share, tmp_path):
    warehouse = share / "config" / "gazebo" / "warehouse.yaml"
    process = start(localization="amcl", map=warehouse, start="1.2 1.2 0", record="bags/first")
    goals = rig.publisher(PoseStamped, "goal_pose", 5)
    rig.wait(lambda: goals.get_subscription_count() == 2, "the planner and the recorder")
    assert_drives(rig)
    process.send_signal(signal.SIGINT)
    process.wait(60)
    about = yaml.safe_load((tmp_path / "bags" / "first" / "metadata.yaml").read_text())
    recorded = {
        each["topic_metadata"]["name"].removeprefix(f"{rig.namespace}/"): each["topic_metadata"]
        for each in about["rosbag2_bagfile_information"]["topics_with_message_count"]
        if each["message_count"]
    }
    assert {"scan", "tf", "tf_static", "odom", "map", "goal_pose"} <= recorded.keys()
    assert {"astar_planner/status", "path_follower/status", "plan"} <= recorded.keys()
    assert recorded["base/cmd_vel"]["type"] == "geometry_msgs/msg/TwistStamped"
