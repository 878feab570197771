"""Nav2's own lifecycle manager, controller and behaviour trees, driving the simulator."""

import signal
from pathlib import Path

import numpy as np
import pytest
import yaml

pytest.importorskip("nav2_msgs")

from action_msgs.msg import GoalStatus
from ament_index_python import get_package_prefix
from builtin_interfaces.msg import Duration
from dds import stamped
from geometry_msgs.msg import PointStamped, Twist
from nav2_msgs.action import FollowPath, NavigateThroughPoses, NavigateToPose, SmoothPath
from nav2_rig import Action, await_active, change_state, goal_list, needs
from nav_msgs.msg import OccupancyGrid, Odometry
from std_srvs.srv import Trigger

from astar_planner.ros.bringup.processes import node_command
from astar_planner.ros.convert.messages import pose_from
from astar_planner.ros.convert.path_bytes import path_message
from astar_planner.ros.nav2.stack import plan_stack
from astar_planner.sim.warehouse import START

pytestmark = needs("nav2_controller", "nav2_regulated_pure_pursuit_controller")
SHIPPED = Path(__file__).parents[3] / "config" / "nav2.yaml"
GOAL = 4.6, 1.2, 1.5


def start_simulator(rig):
    """With a box that is not on the map between the robot and the goal."""
    rig.start(".simulator.node", publish_tf=True)
    box = PointStamped()
    box.point.x, box.point.y = 3.0, 1.1
    rig.send("clicked_point", box)


def assert_at_goal(rig):
    odometry, simulator = rig.record(Odometry, "odom", 1), rig.statuses("simulator")
    pose = rig.wait(lambda: odometry)[-1].pose.pose
    assert START.apply(pose_from(pose.position, pose.orientation)) == pytest.approx(GOAL, abs=0.25)
    assert rig.wait(lambda: simulator.values)["collisions"] == "0"


def start_controller(rig, tmp_path):
    file = tmp_path / "controller.yaml"
    file.write_text(yaml.safe_dump(plan_stack(SHIPPED, lambda _: True, rig.namespace).parameters))
    program = Path(get_package_prefix("nav2_controller"), "lib/nav2_controller/controller_server")
    rules = (
        f"__ns:={rig.namespace}",
        *(f"/{at}:={rig.namespace}/{at}" for at in ("tf", "tf_static")),
    )
    remaps = [word for rule in rules for word in ("-r", rule)]
    rig.run([program, "--ros-args", "--params-file", file, *remaps])
    assert change_state(rig, "controller_server", "configure", "activate")


def await_motion(rig, commands):
    commands.clear()
    rig.wait(lambda: commands and commands[-1].linear.x > 0.1, "the robot to set off")


def await_standstill(rig, commands):
    rig.wait(lambda: commands[-1] == Twist(), "the robot to stop")
    rig.spin(0.5)
    assert commands[-1] == Twist()


def test_the_plain_node_drives_through_nav2s_controller(rig, tmp_path):
    start_simulator(rig)
    as_kilteds_trees_ask = {
        "controller_id": "FollowPath",
        "goal_checker_id": "general_goal_checker",
    }
    process = rig.start("", follow_path_action="follow_path", **as_kilteds_trees_ask)
    planner = rig.statuses("astar_planner")
    commands = rig.record(Twist, "cmd_vel", 100)
    planner.expect("IDLE")
    rig.send_goal(*GOAL)
    planner.expect("CONTROLLER_FAILED", "No controller serves the action 'follow_path'")
    rig.call(Trigger, "astar_planner/cancel")

    start_controller(rig, tmp_path)
    rig.send_goal(*GOAL)
    planner.expect("ARRIVED", "controller")
    assert_at_goal(rig)

    rig.send_goal(12, 1.2)
    await_motion(rig, commands)
    rig.call(Trigger, "astar_planner/cancel")
    await_standstill(rig, commands)

    rig.send_goal(12, 1.2)
    await_motion(rig, commands)
    process.send_signal(signal.SIGINT)
    await_standstill(rig, commands)
    assert process.wait(20) == 0


def test_the_controllers_abort_is_reported_and_retried_until_the_limit(rig, tmp_path):
    start_simulator(rig)
    rig.start("", follow_path_action="follow_path", controller_id="Nobody", follow_path_retries=1)
    planner = rig.statuses("astar_planner")
    start_controller(rig, tmp_path)
    planner.expect("IDLE")
    rig.send_goal(*GOAL)
    planner.expect("CONTROLLER_FAILED", "Retry 1 of 1")
    message = planner.expect("CONTROLLER_FAILED", "No retries are left")
    assert "INVALID_CONTROLLER (101)" in message or not hasattr(FollowPath.Result, "NONE")

    assert change_state(rig, "controller_server", "deactivate")
    rig.send_goal(*GOAL)
    planner.expect("CONTROLLER_FAILED", "rejected")


@needs("nav2_lifecycle_manager", "nav2_bt_navigator", "nav2_behaviors")
def test_navigate_to_pose_arrives_through_the_launch_file(rig, launch):
    start_simulator(rig)
    launch("nav2.launch.py", namespace=rig.namespace)
    await_active(rig, "bt_navigator")
    navigate = Action(rig, NavigateToPose, "navigate_to_pose")
    assert navigate.run(pose=stamped(*GOAL))[0] == GoalStatus.STATUS_SUCCEEDED
    assert_at_goal(rig)
    assert "OK" in rig.wait(rig.statuses("planner_server").names)
    # The drive took several times the manager's bond timeout.
    assert rig.call(Trigger, "lifecycle_manager_navigation/is_active").success


@needs("nav2_lifecycle_manager", "nav2_bt_navigator", "nav2_behaviors")
@needs("nav2_smoother", "nav2_velocity_smoother")
def test_a_users_own_servers_work_with_our_costmap_and_our_paths(rig, launch, tmp_path):
    file = tmp_path / "my nav2.yaml"
    file.write_text(
        SHIPPED.read_text()
        + "smoother_server: {ros__parameters: {transform_tolerance: 0.5}}\n"
        + "velocity_smoother: {ros__parameters: {enable_stamped_cmd_vel: false}}\n"
    )
    start_simulator(rig)
    launch("nav2.launch.py", namespace=rig.namespace, params_file=file)
    await_active(rig, "bt_navigator")
    smooth = Action(rig, SmoothPath, "smooth_path")

    def is_clear(y):
        """By Nav2's collision checker, which reads the global costmap and footprint topics."""
        path = path_message(np.linspace((1.2, y, 0), (4.6, y, 0), 60), "map", 0)
        limit = Duration(sec=5)
        status, _ = smooth.run(path=path, check_for_collisions=True, max_smoothing_duration=limit)
        return status == GoalStatus.STATUS_SUCCEEDED

    rig.wait(lambda: is_clear(2.0), "the smoother to have the costmap")
    assert not is_clear(1.1)

    navigate = Action(rig, NavigateThroughPoses, "navigate_through_poses")
    poses = goal_list(stamped(2.2, 1.9), stamped(*GOAL))
    assert navigate.run(poses=poses)[0] == GoalStatus.STATUS_SUCCEEDED
    assert_at_goal(rig)


@needs("nav2_lifecycle_manager", "nav2_bt_navigator", "nav2_behaviors")
def test_a_file_with_the_habits_of_real_robots_drives(rig, launch, tmp_path):
    """TurtleBot 3 prefixes its frames on the shared /tf and has no behavior_server section,
    TurtleBot 4 has a relative scan topic, and linorobot2 lists sensors that it may lack."""
    name, tree = rig.namespace.strip("/"), yaml.safe_load(SHIPPED.read_text())
    del tree["behavior_server"]
    tree["/**"] = {"ros__parameters": {"robot_base_frame": f"{name}/base_link"}}
    local, whole = (tree[at][at]["ros__parameters"] for at in ("local_costmap", "global_costmap"))
    local |= {"global_frame": f"{name}/odom", "always_send_full_costmap": True}
    whole["walls"]["map_topic"] = "/map"
    whole["lidar"] |= {"observation_sources": "scan depth", "depth": {"data_type": "PointCloud2"}}
    assert local["lidar"]["scan"]["topic"] == "scan"
    (tmp_path / "robot.yaml").write_text(yaml.safe_dump(tree))

    rig.run(node_command(".simulator.node", {"publish_tf": True, "robots": name}, "/"))
    launch("nav2.launch.py", namespace=name, params_file="robot.yaml")
    await_active(rig, "bt_navigator")
    costmaps = rig.record(OccupancyGrid, "local_costmap/costmap")
    rig.wait(lambda: costmaps and 100 in costmaps[-1].data, "the local costmap to see a wall")
    rig.statuses("planner_server").expect("IDLE", "Nobody publishes 'depth'")
    navigate = Action(rig, NavigateToPose, "navigate_to_pose")
    assert navigate.run(pose=stamped(2.4, 1.2))[0] == GoalStatus.STATUS_SUCCEEDED
