"""Nav2's clients drive the simulator through the planner node, with no Nav2 server running."""

import math
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest
import yaml

pytest.importorskip("nav2_msgs")

import rclpy
from action_msgs.msg import GoalStatus, GoalStatusArray
from ament_index_python import get_package_prefix
from dds import Rig, stamped
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from lifecycle_msgs.srv import GetState
from nav2_msgs.action import FollowWaypoints, NavigateThroughPoses, NavigateToPose
from nav2_rig import Action, change_state, goal_list, needs
from nav_msgs.msg import Odometry
from rclpy.action import ActionServer
from rosidl_runtime_py import message_to_ordereddict
from std_srvs.srv import Trigger

from astar_planner.ros.common.topics import LATCHED
from astar_planner.ros.convert.messages import seconds
from astar_planner.sim.warehouse import START

SUCCEEDED, CANCELED, ABORTED = (
    getattr(GoalStatus, f"STATUS_{name}") for name in ("SUCCEEDED", "CANCELED", "ABORTED")
)
HAS_REASONS = hasattr(NavigateToPose.Result(), "error_msg")  # Humble has none
PAGE = (Path(__file__).parents[3] / "docs" / "sending-goals.md").read_text()
FIVE = [(2.0, 1.0), (3.0, 1.5), (4.0, 1.0), (5.0, 1.5), (6.0, 1.0)]
PATROL = [(5.0, 1.2, 0.0), (6.0, 1.2, 0.0)]
FAR, IN_A_RACK = (16.4, 9.4), (4.0, 3.0)


class Robot:
    """The simulator and the planner. Without the follower, the robot never leaves START."""

    def __init__(self, rig, follower=True):
        self.rig, shared = rig, {"odom_topic": "odom", "max_speed_m_s": 0.8}
        rig.start(".simulator.node")
        self.process = rig.start("", **shared)
        if follower:
            rig.start(".follower.node", acceleration_m_s2=1.0, max_turn_rad_s=2.0, **shared)
        self.status, self.simulator = rig.statuses("astar_planner"), rig.statuses("simulator")
        self.odometry = rig.record(Odometry, "odom", 1000)
        self.to_pose = Action(rig, NavigateToPose, "navigate_to_pose")
        self.through = Action(rig, NavigateThroughPoses, "navigate_through_poses")
        self.waypoints = Action(rig, FollowWaypoints, "follow_waypoints")
        self.status.expect("IDLE")

    def track(self):
        """N x 3 of x, y and speed, since the last call."""
        now_s = time.time()
        self.rig.wait(lambda: any(seconds(at.header.stamp) > now_s for at in self.odometry[-1:]))
        rows = [
            (at.pose.pose.position.x, at.pose.pose.position.y, abs(at.twist.twist.linear.x))
            for at in self.odometry
        ]
        self.odometry.clear()
        assert self.simulator.values["collisions"] == "0"
        return np.array(rows)

    def go_home(self):
        assert self.to_pose.run(pose=stamped(*START))[0] == SUCCEEDED
        self.track()

    def await_motion(self):
        self.odometry.clear()
        self.rig.wait(lambda: any(at.twist.twist.linear.x > 0.1 for at in self.odometry), "motion")

    def start_sending(self, action, name, **fields):
        goal = yaml.safe_dump(plain(message_to_ordereddict(action.kind.Goal(**fields))))
        kind = f"nav2_msgs/action/{action.kind.__name__}"
        command = ["ros2", "action", "send_goal", "-f", f"{self.rig.namespace}/{name}", kind, goal]
        return self.start(command)

    def start(self, command):
        output = tempfile.TemporaryFile("w+")  # noqa: SIM115
        return self.rig.run(command, stdout=output, stderr=subprocess.STDOUT), output

    def output_of(self, process, output):
        self.rig.wait(lambda: process.poll() is not None, "the program to end")
        with output:
            output.seek(0)
            return output.read()


def plain(tree):
    if isinstance(tree, dict):
        return {key: plain(value) for key, value in tree.items()}
    return [plain(value) for value in tree] if isinstance(tree, list) else tree


def poses(places):
    return [stamped(*place) for place in places]


def assert_passed_without_stopping(track, places):
    nearest = [np.hypot(*(track[:, :2] - place).T).argmin() for place in places]
    assert nearest == sorted(nearest)
    assert all(
        math.dist(track[at, :2], place) < 0.36 for at, place in zip(nearest, places, strict=True)
    )
    assert track[nearest[0] : nearest[-2] + 1, 2].min() > 0.1
    assert math.dist(track[-1, :2], places[-1]) < 0.11


def stops_in(track, places):
    """The indices of the places that it stood at, in order."""
    stops = [
        at
        for x, y, speed in track
        for at, place in enumerate(places)
        if speed < 0.04 and math.dist((x, y), place[:2]) < 0.11
    ]
    return [at for at, before in zip(stops, [None, *stops], strict=False) if at != before]


def assert_failed(outcome, status, cause):
    assert outcome[0] == status
    if HAS_REASONS:
        assert cause in outcome[1].error_msg
        assert bool(outcome[1].error_code) != outcome[1].error_msg.startswith("CANCELLED")


@pytest.fixture(scope="module")
def robot(ros):
    rig = Rig()
    try:
        yield Robot(rig)
    finally:
        rig.close()


@needs("ros2action")
def test_the_command_line_drives_to_one_pose_through_five_and_round_a_patrol(robot):
    def send(*action, **fields):
        return robot.output_of(*robot.start_sending(*action, **fields))

    text = send(robot.to_pose, "navigate_to_pose", pose=stamped(1.2, 2.0, -0.8))
    left = [float(each) for each in re.findall(r"distance_remaining: ([\d.]+)", text)]
    assert "status: SUCCEEDED" in text and max(left) > 0.7 and left[-1] < 0.2
    assert math.dist(robot.track()[-1, :2], (1.2, 2.0)) < 0.11

    text = send(robot.through, "navigate_through_poses", poses=goal_list(*poses(FIVE)))
    counts = re.findall(r"number_of_poses_remaining: (\d)", text)
    assert "status: SUCCEEDED" in text and list(dict.fromkeys(counts)) == list("54321")
    assert_passed_without_stopping(robot.track(), FIVE)

    loops = {"number_of_loops": 1} if hasattr(FollowWaypoints.Goal(), "number_of_loops") else {}
    text = send(robot.waypoints, "follow_waypoints", poses=poses(PATROL), **loops)
    assert "status: SUCCEEDED" in text and "current_waypoint: 1" in text
    assert stops_in(robot.track(), PATROL) == [0, 1] * (1 + len(loops))


@needs("ros2action")
def test_the_command_line_hears_of_a_cancel_a_preemption_and_an_impossible_goal(robot):
    def start(*place):
        return robot.start_sending(robot.to_pose, "navigate_to_pose", pose=stamped(*place))

    process, output = start(*FAR)
    robot.await_motion()
    process.send_signal(signal.SIGINT)  # it sends a cancel, but exits before it hears the result
    assert "Canceling goal" in robot.output_of(process, output)
    results = robot.rig.record(GoalStatusArray, "navigate_to_pose/_action/status")
    robot.rig.wait(lambda: results and results[-1].status_list[-1].status == CANCELED, "the cancel")
    robot.status.expect("CANCELLED")

    first = start(*FAR)
    robot.status.expect("OK")
    text = robot.output_of(*start(*IN_A_RACK))
    assert "status: ABORTED" in text and ("GOAL_BLOCKED" in text or not HAS_REASONS)
    text = robot.output_of(*first)
    assert "status: ABORTED" in text and ("newer goal" in text or not HAS_REASONS)


def test_every_goal_of_a_burst_is_answered_and_the_last_one_stands(rig):
    robot = Robot(rig, follower=False)
    *earlier, last = robot.to_pose.burst(60, pose=stamped(*FAR))
    assert robot.to_pose.statuses(earlier) == [ABORTED] * 59
    assert getattr(robot.to_pose.outcome(earlier[0])[1], "error_code", 0) == 0  # as in Nav2
    robot.status.expect("OK")
    assert robot.status.values["goal id"] == bytes(last.goal_id.uuid).hex()


@needs("nav2_simple_commander")
def test_the_manuals_program_runs_as_it_is(robot):
    (program,) = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    command = [sys.executable, "-c", program, "--ros-args", "-r", f"__ns:={robot.rig.namespace}"]
    text = robot.output_of(*robot.start(command))
    assert "m to go" in text and "TaskResult.SUCCEEDED" in text
    assert "Setting initial pose" not in text  # which would move the simulated robot
    assert math.dist(robot.track()[-1, :2], (3.0, 1.2)) < 0.11


@needs("nav2_simple_commander")
def test_the_simple_commander_does_every_job_and_hears_every_ending(robot):
    from nav2_simple_commander.robot_navigator import BasicNavigator, TaskResult

    commander = BasicNavigator(namespace=robot.rig.namespace)

    def result():
        robot.rig.wait(commander.isTaskComplete, "the task")
        return commander.getResult()

    robot.go_home()
    commander.clearAllCostmaps()
    commander.goThroughPoses(poses(FIVE))
    assert result() is TaskResult.SUCCEEDED
    assert_passed_without_stopping(robot.track(), FIVE)
    for _ in range(2):
        commander.followWaypoints(poses(PATROL))
        assert result() is TaskResult.SUCCEEDED and commander.getFeedback().current_waypoint == 1
    assert stops_in(robot.track(), PATROL) == [0, 1, 0, 1]

    commander.goToPose(stamped(*FAR))
    robot.await_motion()
    commander.cancelTask()
    assert result() is TaskResult.CANCELED
    robot.rig.wait(lambda: robot.track()[-1, 2] == 0, "the robot to stand")
    commander.goToPose(stamped(*FAR))
    robot.rig.send_goal(*FAR)
    assert result() is TaskResult.FAILED
    commander.goToPose(stamped(*IN_A_RACK))
    assert result() is TaskResult.FAILED
    commander.destroy_node()


def test_a_blocked_waypoint_is_reported_and_ends_the_round_or_is_skipped(rig):
    robot, stops = Robot(rig, follower=False), poses([START, IN_A_RACK, START])

    def missed(result):
        each = result.missed_waypoints
        return [getattr(one, "index", getattr(one, "waypoint_index", one)) for one in each]

    outcome = robot.waypoints.run(poses=stops)
    assert_failed(outcome, ABORTED, "GOAL_BLOCKED: Stopped at waypoint 1")
    assert missed(outcome[1]) == [1]
    assert rig.set_parameters("astar_planner", stop_on_failure=False).successful
    status, result = robot.waypoints.run(poses=stops)
    assert status == SUCCEEDED and missed(result) == [1]
    robot.status.expect("MISSED_WAYPOINTS", "inside an obstacle")
    assert_failed(robot.waypoints.run(poses=stops[1:2]), ABORTED, "missed 1 of 1")
    assert_failed(robot.through.run(poses=goal_list()), ABORTED, "BAD_GOAL")

    # What RViz's panel waits for, before it enables its buttons.
    assert rig.call(Trigger, "lifecycle_manager_navigation/is_active").success
    handle = robot.to_pose.send(pose=stamped(*FAR))
    robot.status.expect("OK")
    result = handle.get_result_async()
    rig.spin(0.2)
    robot.process.send_signal(signal.SIGINT)
    response = rig.wait(result.result, "the last result")
    assert_failed((response.status, response.result), ABORTED, "SHUT_DOWN")


def test_in_200_quick_goals_nothing_is_credited_to_the_wrong_one(rig, rng):
    """The robot cannot move, so each goal's place says how it may end."""
    robot, sent, results, feedback = Robot(rig, follower=False), [], [], []
    statuses = rig.record(DiagnosticStatus, "astar_planner/status", 1000)
    publisher = rig.publisher(PoseStamped, "goal_pose")
    rig.wait(lambda: statuses and publisher.get_subscription_count())
    endings = {"here": "ARRIVED", "far": "", "nowhere": "UNKNOWN_FRAME"}
    for number in range(200):
        kind, way = rng.choice(list(endings)), rng.integers(4)
        x = START.x + (3 + number / 50 if kind == "far" else number / 4000)
        pose = stamped(x, START.y, frame="nowhere" if kind == "nowhere" else "map")
        if way == 3:
            pose.header.stamp.sec = number + 1
            publisher.publish(pose)
            sent.append((f"{number + 1}.000000000", kind, x))
        else:
            action, fields = [
                (robot.to_pose, {"pose": pose}),
                (robot.through, {"poses": goal_list(pose)}),
                (robot.waypoints, {"poses": [pose]}),
            ][way]
            handle = action.send(lambda heard, x=x: feedback.append((x, heard.feedback)), **fields)
            sent.append((bytes(handle.goal_id.uuid).hex(), kind, x))
            is_cancelled = rng.random() < 0.25
            results.append((kind, is_cancelled, handle.get_result_async()))
            if is_cancelled:
                handle.cancel_goal_async()
        rig.spin(rng.choice([0, 0.01, 0.05]))
    assert robot.to_pose.run(pose=stamped(*START))[0] == SUCCEEDED
    rig.wait(lambda: all(result.done() for *_, result in results), "every result")
    rig.wait(lambda: robot.status.values["goal number"] == "201", "every goal to be counted")

    tally = set()
    for kind, is_cancelled, future in results:
        status, result = future.result().status, future.result().result
        tally.add((str(kind), status))
        assert status != SUCCEEDED or kind == "here"
        assert status != CANCELED or is_cancelled
        if HAS_REASONS and status != SUCCEEDED:
            assert ("UNKNOWN_FRAME" in result.error_msg) == (kind == "nowhere")
            assert is_cancelled or "was cancelled" not in result.error_msg
    assert tally >= {("here", SUCCEEDED), ("far", ABORTED), ("far", CANCELED)}
    measured = [(x, heard) for x, heard in feedback if hasattr(heard, "distance_remaining")]
    assert measured
    for x, heard in measured:
        assert heard.distance_remaining == pytest.approx(x - START.x, abs=0.06)

    goals, named = {name: (kind, x) for name, kind, x in sent}, set()
    for values in ({pair.key: pair.value for pair in each.values} for each in statuses):
        if values.get("goal id") in goals:
            named.add(values["goal id"])
            kind, x = goals[values["goal id"]]
            assert values["goal result"] in ("", "CANCELLED", endings[kind])
            assert values["status"] != "ARRIVED" or kind == "here"
            if kind != "nowhere":
                assert float(values["goal pose"].split()[0]) == pytest.approx(x, abs=1e-3)
    assert len(named) > 100


def servers_of(rig, action):
    infos = rig.node.get_publishers_info_by_topic(f"{rig.namespace}/{action}/_action/status")
    return {info.node_name for info in infos}


def start_nav2_node(rig, package, name):
    program = Path(get_package_prefix(package), "lib", package, name)
    return rig.run([program, "--ros-args", "-r", f"__ns:={rig.namespace}"])


@needs("nav2_bt_navigator")
def test_a_bt_navigator_has_its_names_to_itself_whenever_it_starts(rig):
    actions = "navigate_to_pose", "navigate_through_poses", "follow_waypoints"
    rival = start_nav2_node(rig, "nav2_bt_navigator", "bt_navigator")
    rig.call(GetState, "bt_navigator/get_state")
    rig.start(".simulator.node")
    rig.start("", odom_topic="odom")
    status = rig.statuses("astar_planner")
    status.expect("IDLE")
    for _ in range(30):
        rig.spin(0.1)
        assert not any(servers_of(rig, name) for name in actions)

    rival.send_signal(signal.SIGINT)
    to_pose = Action(rig, NavigateToPose, "navigate_to_pose")
    result = to_pose.send(pose=stamped(*FAR)).get_result_async()
    status.expect("OK")
    start_nav2_node(rig, "nav2_bt_navigator", "bt_navigator")
    response = rig.wait(result.result, "the goal to be given up")
    assert_failed((response.status, response.result), ABORTED, "Another node has started")
    rig.wait(lambda: not any(servers_of(rig, name) for name in actions), "the names to be free")
    assert rig.call(GetState, "bt_navigator/get_state").current_state.label == "unconfigured"


@needs("nav2_waypoint_follower")
def test_nav2s_waypoint_follower_takes_over_its_action_and_drives_through_ours(rig):
    robot = Robot(rig)
    start_nav2_node(rig, "nav2_waypoint_follower", "waypoint_follower")
    assert change_state(rig, "waypoint_follower", "configure", "activate")
    rig.wait(lambda: servers_of(rig, "follow_waypoints") == {"waypoint_follower"}, "one server")
    stops = [(1.8, 1.2, 0.0), (2.4, 1.2, 0.0)]
    status, result = robot.waypoints.run(poses=poses(stops))
    assert status == SUCCEEDED and not result.missed_waypoints
    assert stops_in(robot.track(), stops) == [0, 1]


def test_other_servers_are_known_by_their_nodes_names_or_by_their_actions(rig):
    Robot(rig, follower=False)
    rig.wait(lambda: servers_of(rig, "navigate_through_poses") == {"astar_planner"}, "our server")
    follower = rclpy.create_node("waypoint_follower", namespace=rig.namespace)
    rig.wait(lambda: not servers_of(rig, "follow_waypoints"), "the waypoints to be left to it")
    other = ActionServer(rig.node, NavigateThroughPoses, "navigate_through_poses", print)
    rig.wait(lambda: servers_of(rig, "navigate_through_poses") == {"rig"}, "one server")
    assert servers_of(rig, "navigate_to_pose") == {"astar_planner"}  # Nav2's follower calls this
    other.destroy()
    follower.destroy_node()


def test_a_bridge_that_mirrors_our_actions_is_not_taken_for_another_server(rig):
    """For each client that it sees, zenoh's makes a server's endpoints, in a bare node."""
    robot = Robot(rig, follower=False)
    bridge = rclpy.create_node("any_name", namespace=rig.namespace, start_parameter_services=False)
    bridge.create_publisher(GoalStatusArray, "navigate_to_pose/_action/status", LATCHED)
    result = robot.to_pose.send(pose=stamped(*FAR)).get_result_async()
    rig.spin(2)
    assert servers_of(rig, "navigate_to_pose") == {"astar_planner", "any_name"}
    assert not result.done()
    bridge.destroy_node()


def test_a_goal_that_is_sent_as_soon_as_the_status_is_idle_is_answered(rig):
    to_pose = Action(rig, NavigateToPose, "navigate_to_pose")
    rig.start(".simulator.node")
    rig.start("", odom_topic="odom")
    rig.statuses("astar_planner").expect("IDLE")
    sent = to_pose.client.send_goal_async(NavigateToPose.Goal(pose=stamped(*START)))
    assert to_pose.outcome(rig.wait(sent.result, "its acceptance", 10))[0] == SUCCEEDED
