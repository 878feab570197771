"""Every call of nav2_simple_commander, against the planner node with no Nav2 server running."""

import math
import signal

import numpy as np
import pytest
from PIL import Image

pytest.importorskip("nav2_simple_commander")

from dds import Rig, poses_of, stamped
from geometry_msgs.msg import PoseWithCovarianceStamped
from nav2_msgs.srv import LoadMap, ManageLifecycleNodes
from nav2_simple_commander.robot_navigator import BasicNavigator, TaskResult
from nav_msgs.msg import Odometry
from std_srvs.srv import Trigger

from astar_planner.ros.convert.messages import pose_from
from astar_planner.sim.warehouse import START, warehouse

FAR, IN_A_RACK = stamped(16.4, 9.4), stamped(4.0, 3.0)


class Robot:
    def __init__(self, rig):
        self.rig, shared = rig, {"odom_topic": "odom", "max_speed_m_s": 0.8}
        rig.start(".simulator.node")
        rig.start("", **shared)
        rig.start(".follower.node", acceleration_m_s2=1.0, max_turn_rad_s=2.0, **shared)
        self.status, self.simulator = rig.statuses("astar_planner"), rig.statuses("simulator")
        self.odometry = rig.record(Odometry, "odom", 1000)
        self.initial_poses = rig.record(PoseWithCovarianceStamped, "initialpose", 10)
        self.commander = BasicNavigator(namespace=rig.namespace)

    def pose(self):
        self.rig.spin(0.3)
        pose = self.rig.wait(lambda: self.odometry)[-1].pose.pose
        assert self.simulator.values["collisions"] == "0"
        return pose_from(pose.position, pose.orientation)

    def await_standing(self):
        self.rig.wait(lambda: self.pose() == self.pose(), "the robot to stand")

    def result(self):
        self.rig.wait(self.commander.isTaskComplete, "the task")
        return self.commander.getResult()

    def go_to(self, *pose):
        self.commander.goToPose(stamped(*pose))
        assert self.result() is TaskResult.SUCCEEDED


@pytest.fixture(autouse=True)
def fail_if_it_hangs():
    """The commander has no time limits of its own."""
    before = signal.signal(signal.SIGALRM, lambda *_: pytest.fail("A call hangs."))
    signal.alarm(240)
    yield
    signal.alarm(0)
    signal.signal(signal.SIGALRM, before)


@pytest.fixture(scope="module")
def robot(ros):
    rig = Rig()
    try:
        robot = Robot(rig)
        yield robot
        robot.commander.destroy_node()
    finally:
        rig.close()


def test_waiting_for_it_never_resets_the_pose_whether_it_starts_first_or_last(robot):
    late = BasicNavigator("late", namespace=robot.rig.namespace)
    for commander in (robot.commander, late):
        commander.waitUntilNav2Active()
    late.destroy_node()
    assert robot.pose() == pytest.approx(START, abs=0.01) and not robot.initial_poses


def test_paths_are_planned_and_refused_while_the_robot_keeps_to_its_goal(robot):
    commander = robot.commander
    robot.status.expect("IDLE")
    robot.rig.send_goal(6.0, 1.2)
    robot.status.expect("OK")
    poses = poses_of(commander.getPath(stamped(2, 1.2), FAR, use_start=True))
    assert poses[[0, -1], :2] == pytest.approx(np.array([(2, 1.2), (16.4, 9.4)]))
    poses = poses_of(commander.getPathThroughPoses(FAR, [stamped(9, 1.2), stamped(2, 1.2)]))
    assert poses[0, 0] < 6.1 and poses[:, 0].max() == pytest.approx(9, abs=0.1)
    assert tuple(poses[-1, :2]) == (2, 1.2)
    assert commander.getPath(FAR, IN_A_RACK) is None
    result = commander.result_future.result().result
    if hasattr(result, "error_code"):
        assert result.error_code == result.GOAL_OCCUPIED
    assert commander.getPath(FAR, stamped(1, 1, frame="nowhere")) is None
    assert commander.getPathThroughPoses(FAR, []) is None
    robot.status.expect("ARRIVED")
    assert math.dist(robot.pose()[:2], (6.0, 1.2)) < 0.11


def test_a_given_path_is_followed_and_a_bad_one_is_refused(robot):
    commander = robot.commander
    robot.go_to(6.0, 1.2)
    path = commander.getPathThroughPoses(FAR, [stamped(7.5, 1.7), stamped(9, 1.2)])
    robot.pose()
    robot.odometry.clear()
    commander.followPath(path)
    assert robot.result() is TaskResult.SUCCEEDED
    assert commander.getFeedback().distance_to_goal < 0.3
    assert math.dist(robot.pose()[:2], (9, 1.2)) < 0.11
    assert max(at.pose.pose.position.y for at in robot.odometry) > 1.45

    path.poses[3].pose.position.x = math.nan
    for poses in (path.poses, []):
        path.poses = poses
        commander.followPath(path)
        assert robot.result() is TaskResult.FAILED
        robot.status.expect("BAD_GOAL")


def test_it_spins_backs_up_and_drives_straight_as_far_and_as_fast_as_it_is_told(robot):
    commander = robot.commander
    robot.go_to(9, 1.2)

    def motion(call, *arguments):
        before = robot.pose()
        robot.odometry.clear()
        assert call(*arguments) and robot.result() is TaskResult.SUCCEEDED
        return before.inverse().apply(robot.pose())

    assert motion(commander.backup)[:2] == pytest.approx((-0.15, 0), abs=0.03)
    assert min(at.twist.twist.linear.x for at in robot.odometry) > -0.03
    assert commander.getFeedback().distance_traveled == pytest.approx(0.15, abs=0.04)
    assert motion(commander.driveOnHeading, 0.5, 0.3)[:2] == pytest.approx((0.5, 0), abs=0.04)
    assert motion(commander.spin, 0.09).yaw == pytest.approx(0.09, abs=0.03)  # within tolerance
    assert motion(commander.spin) == pytest.approx((0, 0, 1.57), abs=0.1)
    motion(commander.spin, -7.0, 30)
    yaws = [pose_from(at.pose.pose.position, at.pose.pose.orientation).yaw for at in robot.odometry]
    assert np.unwrap(yaws)[-1] - yaws[0] == pytest.approx(-7, abs=0.1)
    assert commander.getFeedback().angular_distance_traveled == pytest.approx(-7, abs=0.3)


def test_a_manoeuvre_fails_with_nav2s_code_and_touches_nothing(robot):
    commander = robot.commander
    robot.go_to(9, 1.2, 1.57)  # with the wall behind it
    for call, arguments, code in [
        (commander.backup, (1.5, 0.3), "COLLISION_AHEAD"),
        (commander.backup, (math.nan, 0.3), "INVALID_INPUT"),
        (commander.backup, (0.2, 0.0), "INVALID_INPUT"),
        (commander.driveOnHeading, (0.5, -0.1), "INVALID_INPUT"),
        (commander.spin, (12.0, 1), "TIMEOUT"),
    ]:
        assert call(*arguments) and robot.result() is TaskResult.FAILED
        result = commander.result_future.result().result
        if hasattr(result, "error_code"):
            assert result.error_code == getattr(result, code)
    robot.await_standing()


def test_a_job_is_paused_and_resumed_by_service_or_by_rvizs_panel(robot):
    def trigger(name):
        return robot.rig.call(Trigger, f"astar_planner/{name}").success

    def manage(name):
        request = ManageLifecycleNodes.Request(command=getattr(ManageLifecycleNodes.Request, name))
        service = "lifecycle_manager_navigation/manage_nodes"
        return robot.rig.call(ManageLifecycleNodes, service, request).success

    robot.go_to(9, 1.2, 3.14)
    assert not trigger("pause")
    robot.commander.goToPose(stamped(4, 1.2, 3.14))
    for call, pause, resume in ((trigger, "pause", "resume"), (manage, "PAUSE", "RESUME")):
        robot.rig.wait(lambda: robot.odometry[-1].twist.twist.linear.x > 0.1, "motion")
        assert call(pause)
        robot.status.expect("PAUSED")
        assert robot.status.messages[-1].level == robot.status.messages[-1].OK
        robot.await_standing()
        assert not robot.commander.isTaskComplete() and call(resume)
    assert robot.result() is TaskResult.SUCCEEDED

    robot.commander.lifecycleStartup()
    robot.commander.goToPose(FAR)
    robot.commander.lifecycleShutdown()
    assert robot.result() is TaskResult.FAILED


def test_costmaps_are_read_and_cleared(robot):
    commander, grid = robot.commander, warehouse()
    for costmap in (commander.getGlobalCostmap(), commander.getLocalCostmap()):
        costs = np.reshape(costmap.data, (costmap.metadata.size_y, costmap.metadata.size_x))
        assert (costs[grid.occupancy == 100] == 254).all() and (costs == 0).any()
    commander.clearAllCostmaps()
    if hasattr(commander, "clearCostmapAroundPose"):
        commander.clearCostmapExceptRegion(1.0)
        commander.clearCostmapAroundRobot(1.0)
        commander.clearCostmapAroundPose(FAR, 1.0)


def test_what_needs_a_server_of_nav2s_is_refused_at_once(robot):
    commander = robot.commander
    assert not commander.assistedTeleop()
    assert commander.smoothPath(commander.getPath(FAR, FAR)) is None
    if hasattr(commander, "undockRobot"):
        assert not commander.followGpsWaypoints([])
        assert not commander.dockRobotByID("home") and not commander.undockRobot()


def test_the_map_is_changed_and_a_bad_one_leaves_it_alone(robot, tmp_path):
    def load(url):
        return robot.rig.call(LoadMap, "map_server/load_map", LoadMap.Request(map_url=str(url)))

    def width():
        return robot.commander.getGlobalCostmap().metadata.size_x

    file, codes = tmp_path / "hall.yaml", LoadMap.Response
    file.write_text("resolution: [")
    assert load(file).result == codes.RESULT_INVALID_MAP_DATA
    for url in ("", tmp_path / "none.yaml", "package://none/map.yaml", "~nobody_at_all/map.yaml"):
        assert load(url).result == codes.RESULT_MAP_DOES_NOT_EXIST
    assert width() == warehouse().width

    keys = "resolution: 0.1, origin: [0, 0, 0], negate: 0, free_thresh: 0.2, occupied_thresh: 0.65"
    file.write_text(f"{{image: hall.png, {keys}}}")
    Image.new("L", (150, 60), 254).save(tmp_path / "hall.png")
    robot.commander.changeMap(str(file))
    assert width() == 150
    Image.new("L", (170, 60), 254).save(tmp_path / "hall.png")
    assert load(f"file://{file}").map.info.width == width() == 170
