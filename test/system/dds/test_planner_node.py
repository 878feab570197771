"""The planner node as a process, fed over DDS by a robot that stands still."""

import math
import re
import signal
import subprocess
from datetime import datetime

import numpy as np
import pytest

pytest.importorskip("rclpy")

import reference
from dds import Rig, poses_of, stamped
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseArray
from nav_msgs.msg import OccupancyGrid, Odometry, Path
from nav_msgs.srv import GetPlan
from rclpy.parameter import Parameter
from rclpy.serialization import serialize_message
from scenes import room
from sensor_msgs.msg import LaserScan, PointCloud2
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from astar_planner import Planner
from astar_planner.costmap.values import PUBLISHED_BY_COST
from astar_planner.geometry.pose import Pose
from astar_planner.navigator import NavigatorSettings
from astar_planner.ros.bringup.processes import node_command
from astar_planner.ros.common.topics import LATCHED, SENSOR
from astar_planner.ros.convert.messages import (
    grid_message,
    pose_message,
    scan_message,
    status_message,
)
from astar_planner.ros.convert.surroundings import parsed_surroundings
from astar_planner.ros.planner.node import PlannerNode
from astar_planner.sim import Lidar, SimulatedRobot, World

TWO_ROOMS = room(8, 4, (4, 0, 4.2, 1.5), (4, 2.5, 4.2, 4))
DOOR = np.s_[30:50, 80:84]


class Site:
    """A planner's surroundings: it publishes odometry and best-effort scans while it waits."""

    def __init__(self, rig):
        self.rig, self.status = rig, rig.statuses("astar_planner")
        self.paths = rig.record(Path, "plan")
        self._odometry = rig.publisher(Odometry, "odom")
        self._scans = rig.publisher(LaserScan, "scan", SENSOR)
        self.reset()
        rig.node.create_timer(0.1, self._sense)

    def reset(self):
        self.world = World(TWO_ROOMS, [SimulatedRobot(Pose(2, 2))])
        self.scan_frame, self.skew_s, self.blind = "base_link", 0, False

    def send_map(self, grid=TWO_ROOMS, topic="map", qos=LATCHED):
        self.rig.send(topic, grid_message(grid, Header(frame_id="map")), qos)

    def expect_path(self, end):
        def has_come():
            last = (
                self.paths[-1].poses[-1].pose.position
                if self.paths and self.paths[-1].poses
                else None
            )
            return last and (last.x, last.y) == end

        self.rig.wait(has_come, f"a path to {end}")
        return poses_of(self.paths[-1])

    def expect_stop(self, status, containing=""):
        self.status.expect(status, containing)
        self.rig.wait(lambda: self.paths and not self.paths[-1].poses, "an empty path")

    def drive(self):
        self.rig.send_goal(7, 2, 1.0)
        return self.expect_path((7, 2))

    def set(self, **values):
        return self.rig.set_parameters("astar_planner", **values)

    def _sense(self):
        (robot,), stamp = self.world.robots, self.rig.node.get_clock().now().to_msg()
        odometry = Odometry(header=Header(stamp=stamp, frame_id="map"), child_frame_id="base_link")
        odometry.pose.pose = pose_message(robot.pose)
        self._odometry.publish(odometry)
        if self.scan_frame:
            scan = Lidar(180).scan(self.world, robot)
            if self.blind:
                scan.ranges.fill(math.inf)
            stamp.sec += self.skew_s
            self._scans.publish(scan_message(scan, Header(stamp=stamp, frame_id=self.scan_frame)))


@pytest.fixture(scope="module")
def running(ros):
    rig = Rig()
    site = Site(rig)
    site.send = site.rig.publisher(OccupancyGrid, "map", LATCHED).publish
    site.send(grid_message(TWO_ROOMS, Header(frame_id="map")))  # before the node exists
    site.process = rig.start("", odom_topic="odom")
    site.status.expect("IDLE")
    yield site
    rig.close()


@pytest.fixture
def site(running):
    """One process serves all of these tests, which shows that it carries on."""
    running.reset()
    running.send_map()
    running.rig.call(Trigger, "astar_planner/cancel")
    running.expect_stop("CANCELLED")
    return running


def test_a_goal_gives_a_clear_path_that_is_latched_and_repeated(site):
    poses = site.drive()
    assert tuple(poses[0, :2]) == (2, 2) and poses[-1, 2] == pytest.approx(1.0)
    assert site.paths[-1].header.frame_id == "map"
    reference.assert_clear(poses, Planner(TWO_ROOMS, NavigatorSettings()))
    late = site.rig.record(Path, "plan")
    assert len(site.rig.wait(lambda: len(late) >= 3 and late)[0].poses) > 90


@pytest.mark.parametrize(
    ("goal", "status", "cause"),
    [
        ((1, 1, 0, "moon"), "UNKNOWN_FRAME", "'moon'"),
        ((1000, 1000), "OFF_MAP", "off the map"),
        ((4.1, 0.5), "GOAL_BLOCKED", "inside an obstacle"),
        ((math.nan, 1), "BAD_GOAL", "finite"),
    ],
)
def test_an_impossible_goal_gives_a_named_status_and_an_empty_path(site, goal, status, cause):
    site.drive()
    site.rig.send_goal(*goal)
    site.expect_stop(status, cause)


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [("width", 7, "holds 12800"), ("resolution", 0.0, "resolution"), ("height", 10**6, "limit")],
)
def test_a_malformed_grid_stops_the_robot_until_a_good_one_comes(site, field, value, cause):
    site.drive()
    message = grid_message(TWO_ROOMS, Header(frame_id="map"))
    setattr(message.info, field, value)
    site.send(message)
    site.expect_stop("BAD_MAP", cause)
    site.send_map()
    site.expect_path((7, 2))


def test_the_cells_of_the_search_and_of_the_repair_round_a_box_are_shown_apart(site):
    searched = site.rig.record(OccupancyGrid, "astar_planner/searched")
    repaired = site.rig.record(OccupancyGrid, "astar_planner/repaired")

    def shows(grids, box):
        return any(np.reshape(grid.data, (80, 160))[box].any() for grid in grids)

    site.rig.wait(lambda: searched and repaired, "both grids")
    site.drive()
    site.rig.wait(lambda: shows(searched, DOOR), "the search through the door")
    box = np.s_[36:44, 56:60]
    assert not shows(repaired[-1:], box)
    site.world.truth.occupancy[box] = 100
    site.rig.wait(lambda: shows(repaired, box), "the repair")
    site.world.truth.occupancy[box] = 0


def test_a_door_that_closes_and_reopens_needs_no_second_click(site):
    site.drive()
    site.world.truth.occupancy[DOOR] = 100
    site.expect_stop("NO_PATH", "scan")
    site.world.truth.occupancy[DOOR] = 0
    site.expect_path((7, 2))


@pytest.mark.parametrize(
    ("fault", "value", "status"),
    [
        ("scan_frame", None, "STALE_SCAN"),
        ("scan_frame", "nowhere", "UNKNOWN_FRAME"),
        ("skew_s", 40, "CLOCK_FAULT"),
        ("blind", True, "BLIND"),
    ],
)
def test_a_sensor_fault_stops_the_robot_and_planning_resumes_after_it(site, fault, value, status):
    site.drive()
    setattr(site, fault, value)
    site.expect_stop(status)
    site.reset()
    site.expect_path((7, 2))


@pytest.mark.parametrize(
    ("parameter", "kind", "status", "cause"),
    [
        ("scan_topics", PointCloud2, "BAD_SCAN", "Move it from scan_topics to cloud_topics"),
        ("odom_topic", PoseArray, "NO_POSE", "geometry_msgs/msg/PoseArray, not nav_msgs/msg/Odo"),
    ],
)
def test_a_topic_of_the_wrong_type_is_named_with_the_cure(site, parameter, kind, status, cause):
    site.drive()
    site.rig.publisher(kind, f"wrong_{parameter}")
    assert site.set(**{parameter: f"wrong_{parameter}"}).successful
    site.expect_stop(status, cause)
    assert site.set(**{parameter: parameter.partition("_")[0]}).successful
    site.expect_path((7, 2))


def test_a_keepout_mask_from_a_volatile_publisher_blocks_the_way(site):
    site.drive()
    mask = room(8, 4, (5, 0, 5.5, 4))
    site.send_map(mask, "keepout", qos=1)
    site.expect_stop("NO_PATH", "keepout")
    site.send_map(mask.with_occupancy([[0]]), "keepout")
    site.expect_path((7, 2))


def test_no_path_follows_a_cancel_or_a_new_goal_even_from_a_slow_search(site):
    site.set(scan_topics="")
    site.send_map(room(150, 150, (75, 0, 75.2, 148)))
    for _ in range(3):
        site.rig.send_goal(140, 2)
        site.rig.spin(0.03)
        assert site.rig.call(Trigger, "astar_planner/cancel").success
    site.rig.spin(0.5)
    site.rig.call(Trigger, "astar_planner/cancel")  # the goals' topic may have lagged behind
    site.expect_stop("CANCELLED")
    seen = len(site.paths)
    site.rig.spin(1.2)
    assert not any(path.poses for path in site.paths[seen:])
    site.rig.send_goal(140, 2)
    site.rig.send_goal(3, 3)
    site.expect_path((3, 3))
    site.rig.spin(1.2)
    site.expect_path((3, 3))
    assert site.set(scan_topics="scan").successful


def test_a_status_names_its_goal_so_that_the_last_arrival_is_not_taken_for_the_next(site):
    def send(second, topic, message):
        message.header.stamp.sec, message.header.stamp.nanosec = second, 5
        site.rig.send(topic, message)
        name = f"{second}.000000005"
        site.rig.wait(lambda: site.status.values.get("goal id") == name, f"the goal {name}")
        return site.status.values

    send(1, "goal_pose", stamped(2, 2))
    site.status.expect("ARRIVED")
    arrived = site.status.values
    refused = send(2, "goal_pose", stamped(2, 2, frame="moon"))
    assert (arrived["goal result"], refused["goal result"]) == ("ARRIVED", "UNKNOWN_FRAME")
    assert int(refused["goal number"]) == int(arrived["goal number"]) + 1

    two_poses = PoseArray(poses=[stamped(5, 2).pose, stamped(6, 2).pose])
    assert send(3, "astar_planner/through_poses", two_poses)["goal result"] == ""
    site.status.expect("OK")
    values = site.status.values
    assert values["goal pose"] == "6.000 2.000 0.000" and values["waypoint"] == "0"
    assert float(values["distance left (m)"]) == pytest.approx(4, abs=0.1)
    assert float(values["time left (s)"]) == pytest.approx(4 / 0.25, abs=0.4)


def test_a_speed_mask_adds_to_the_time_left(site):
    def time_left_s():
        return float(site.status.values["time left (s)"] or 0)

    site.drive()
    for percent, expected_s in ((50, 40), (0, 20)):
        mask = TWO_ROOMS.with_occupancy(np.full_like(TWO_ROOMS.occupancy, percent))
        site.send_map(mask, "speed_mask")
        site.rig.wait(lambda s=expected_s: abs(time_left_s() - s) < 1, f"{expected_s} s left")


def test_a_stop_is_in_the_diagnostics_once_with_its_time_place_and_cause(site):
    diagnostics = site.rig.record(DiagnosticArray, "/diagnostics", 10)
    site.drive()
    site.scan_frame = None
    site.expect_stop("STALE_SCAN")
    diagnostics.clear()
    site.rig.wait(lambda: len(diagnostics) > 1, "the diagnostics")
    values = diagnostics[-1].status[0].values
    newest, before, *_ = (pair.value for pair in values if pair.key.startswith("event"))
    when = re.fullmatch(r"(.*) at \(2.00, 2.00\), STALE_SCAN: .*'scan'.*", newest)[1]
    assert abs(datetime.now() - datetime.fromisoformat(when)).total_seconds() < 60
    assert "STALE_SCAN" not in before


def test_make_plan_leaves_the_active_goal_alone(site):
    site.drive()
    request = GetPlan.Request(start=stamped(1, 1), goal=stamped(3, 3))
    poses = poses_of(site.rig.call(GetPlan, "astar_planner/make_plan", request).plan)
    assert poses[[0, -1], :2].tolist() == [[1, 1], [3, 3]]
    request = GetPlan.Request(goal=stamped(4.1, 0.5))
    assert not site.rig.call(GetPlan, "astar_planner/make_plan", request).plan.poses
    request.tolerance = 1.0
    assert poses_of(site.rig.call(GetPlan, "astar_planner/make_plan", request).plan)[0, 0] == 2
    assert site.rig.call(Trigger, "astar_planner/clear_obstacles").success
    site.paths.clear()
    site.expect_path((7, 2))


def test_landmarks_are_built_once_a_fresh_plan_is_asked_for(rig):
    site = Site(rig)
    rig.start("", odom_topic="odom")
    site.send_map()
    site.status.expect("IDLE")
    site.drive()
    rig.spin(3.0)  # the map has then settled
    assert site.status.values["landmarks"] == "False"
    rig.call(GetPlan, "astar_planner/make_plan", GetPlan.Request(goal=stamped(3, 3)))
    rig.wait(lambda: site.status.values["landmarks"] == "True", "the landmarks")


def test_the_costmap_is_published_to_whoever_listens(site):
    expected = PUBLISHED_BY_COST[Planner(TWO_ROOMS, NavigatorSettings()).costs].tobytes()
    costmaps = site.rig.record(OccupancyGrid, "astar_planner/costmap")
    site.rig.wait(lambda: costmaps and costmaps[-1].data.tobytes() == expected, "the costmap")
    assert (costmaps[-1].info.width, costmaps[-1].header.frame_id) == (160, "map")


def test_bad_parameters_are_refused_with_their_range_and_good_ones_apply(site):
    site.drive()
    for change, words in [
        ({"robot_radius_m": -1.0}, "50"),
        ({"robot_radius_m": -1}, "from 0 to 50"),
        ({"inflation_radius_m": 90}, "limit of 500"),
        ({"use_map": False}, "at start only"),
        ({"scan_topics": "a, b"}, "not a topic name"),
    ]:
        result = site.set(**change)
        assert not result.successful and words in result.reason
    assert site.set(robot_radius_m=1).successful
    site.expect_stop("NO_PATH")
    assert site.set(robot_radius_m=0.22).successful
    site.expect_path((7, 2))


def test_a_setting_that_cannot_work_on_this_map_is_refused_and_the_goal_goes_on(site):
    site.drive()
    assert site.set(algorithm="lattice").successful and site.set(motion_model="car").successful
    result = site.set(min_turning_radius_m=30.0)
    assert not result.successful and "min_turning_radius_m" in result.reason
    assert site.set(motion_model=NavigatorSettings().motion_model).successful
    assert site.set(algorithm=NavigatorSettings().algorithm).successful
    site.paths.clear()
    site.expect_path((7, 2))


def test_more_patience_costs_neither_the_path_nor_a_search(site):
    site.set(scan_topics="")
    site.drive()
    site.rig.spin(0.7)
    before, site.paths[:] = site.status.values, []
    assert site.set(give_up_after_s=90.0).successful
    site.rig.spin(1.1)
    assert site.paths and all(path.poses for path in site.paths)
    searches = [key for key in site.status.values if key.startswith("searches")]
    assert searches and all(site.status.values[key] == before[key] for key in searches)
    site.set(scan_topics="scan")


def test_the_follower_is_told_the_surroundings_and_its_troubles_are_shown(site):
    clouds = site.rig.record(PointCloud2, "astar_planner/surroundings", 1)
    site.drive()
    _, surroundings = parsed_surroundings(serialize_message(site.rig.wait(lambda: clouds)[-1]))
    assert len(surroundings.obstacles) > 10
    waiting = status_message("", DiagnosticStatus.OK, "For a person.", status="YIELDING")
    site.rig.send("path_follower/status", waiting)
    site.status.expect("YIELDING", "For a person.")
    site.status.expect("OK")  # once the follower has been silent for a while


def test_ctrl_c_leaves_an_empty_path_and_exits_cleanly(site):
    site.drive()
    site.process.send_signal(signal.SIGINT)
    site.expect_stop("SHUT_DOWN")
    assert site.process.wait(30) == 0


def test_simulated_time_that_never_starts_is_named(rig):
    rig.start("", use_sim_time=True)
    assert "/clock" in rig.statuses("astar_planner").expect("NO_CLOCK")


def test_a_bad_parameter_at_start_up_is_refused_with_its_range(ros):
    command = node_command("", {"cost_weight": 1000.0}, "/refused")
    result = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert result.returncode == 2 and "cost_weight must be a number from 0 to 100" in result.stderr


def test_an_exception_in_the_worker_stops_the_robot_and_is_reported(rig):
    site = Site(rig)
    node = PlannerNode(
        namespace=rig.namespace, parameter_overrides=[Parameter("odom_topic", value="odom")]
    )
    rig.executor.add_node(node)
    try:
        site.send_map(qos=1)  # and a map that is not latched arrives
        site.drive()
        node.worker.post(lambda _: 1 / 0)
        site.expect_stop("INTERNAL_ERROR", "ZeroDivisionError")
        site.drive()

        # A frame that is not text spoils every publish, the report of that fault included.
        maps, spoilt = node._inputs.maps, []
        node.worker.post(lambda _: spoilt.append(setattr(maps, "frame", 7)))
        rig.wait(lambda: spoilt and node.worker.snapshot.decision.status.name == "INTERNAL_ERROR")
        rig.spin(0.3)
        maps.frame = "map"
        site.expect_stop("INTERNAL_ERROR")
        site.drive()
    finally:
        node.destroy_node()
