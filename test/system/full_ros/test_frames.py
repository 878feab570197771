"""The planner node on a TF tree, with the inputs that need a full ROS 2."""

import array
import math
import time

import numpy as np
import pytest
import rclpy
from camera import depth_points
from dds import poses_of
from map_msgs.msg import OccupancyGridUpdate
from nav_msgs.msg import OccupancyGrid, Odometry, Path
from rclpy.duration import Duration
from rclpy.serialization import serialize_message
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import LaserScan, PointCloud2, PointField
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from astar_planner import Grid
from astar_planner.geometry.pose import Pose
from astar_planner.perception.scan import Scan
from astar_planner.ros.common.frames import Frames
from astar_planner.ros.common.lean_executor import LeanExecutor
from astar_planner.ros.common.topics import LATCHED
from astar_planner.ros.convert.messages import grid_message, pose_message, scan_message
from astar_planner.ros.simulator.robot import transform_message

ROOM = Grid(np.zeros((120, 160), np.int8))  # 8 m by 6 m
# Together they put the robot at (2, 3), facing along the map's y.
ODOM_IN_MAP, BASE_IN_ODOM = Pose(1, 1, math.pi / 2), Pose(2, -1, 0)
OPTICAL = Rotation.from_euler("xyz", [-90, 0, -90], degrees=True)


class Robot:
    """Stands still, and publishes TF and what its sensors see at 20 Hz."""

    def __init__(self, rig, **parameters):
        self.rig, self.is_localised, self.sim_time_s = rig, True, None
        self.readings, self._fixed, self.height_m = {}, [], 0.0
        rig.start("", **{"scan_topics": "", **parameters})
        rig.publisher(OccupancyGrid, "map", LATCHED).publish(grid_in("map", ROOM))
        self.status, self.paths = rig.statuses("astar_planner"), rig.record(Path, "plan")
        self._costmaps = rig.record(OccupancyGrid, "astar_planner/costmap")
        rig.node.create_timer(0.05, self._publish)

    def fix(self, parent, child, x, y, z=0.0, rotation=None):
        message = transform_message(parent, child, Pose(x, y), Time().to_msg())
        message.transform.translation.z = z
        turn = message.transform.rotation
        if rotation is not None:
            turn.x, turn.y, turn.z, turn.w = rotation.as_quat().tolist()
        self._fixed = [*(old for old in self._fixed if old.child_frame_id != child), message]
        publisher = self.rig.publisher(TFMessage, "tf_static", LATCHED)
        publisher.publish(TFMessage(transforms=self._fixed))

    def expect_obstacles_round(self, *centre):
        """Wait until the middle of the costmap's occupied cells is there; or there are none."""

        def is_so():
            if not self._costmaps:
                return False
            cells = np.argwhere(np.reshape(self._costmaps[-1].data, (120, 160)) == 100)
            if not (len(cells) and centre):
                return not (len(cells) or centre)
            return math.dist(ROOM.to_world(cells[:, ::-1] + 0.5).mean(axis=0), centre) < 0.06

        self.rig.wait(is_so, f"obstacles round {centre}", within_s=20)

    def send_transforms(self, now):
        transforms = [transform_message("odom", "base_link", BASE_IN_ODOM, now.to_msg())]
        transforms[0].transform.translation.z = self.height_m
        if self.is_localised:  # a second ahead, as AMCL dates it
            ahead = (now + Duration(seconds=1)).to_msg()
            transforms.append(transform_message("map", "odom", ODOM_IN_MAP, ahead))
        self.rig.publisher(TFMessage, "tf").publish(TFMessage(transforms=transforms))

    def _publish(self):
        now = self.rig.node.get_clock().now()
        if self.sim_time_s is not None:
            self.sim_time_s += 0.05
            now = Time(nanoseconds=int(self.sim_time_s * 1e9))
            self.rig.publisher(Clock, "/clock").publish(Clock(clock=now.to_msg()))
        self.send_transforms(now)
        for topic, message in self.readings.items():
            message.header.stamp = now.to_msg()
            self.rig.publisher(type(message), topic).publish(message)


def grid_in(frame, grid):
    return grid_message(grid, Header(frame_id=frame))


def scan_in(frame, bearing_deg, range_m):
    ranges = np.full(360, np.inf, np.float32)
    ranges[bearing_deg] = range_m
    message = LaserScan(angle_increment=math.radians(1), range_min=0.1, range_max=8.0)
    message.header.frame_id, message.ranges = frame, array.array("f", ranges.tobytes())
    return message


def cloud_in(frame, points):
    message = PointCloud2(height=1, width=len(points), point_step=12, row_step=12 * len(points))
    message.fields = [
        PointField(name=name, offset=4 * index, datatype=PointField.FLOAT32, count=1)
        for index, name in enumerate("xyz")
    ]
    message.header.frame_id = frame
    message.data = array.array("B", points.astype(np.float32).tobytes())
    return message


def test_goals_come_in_any_frame_once_localisation_gives_the_map_frame(rig):
    robot = Robot(rig)
    robot.is_localised = False
    robot.status.expect("NO_POSE", "set the initial pose")
    robot.is_localised = True
    robot.status.expect("IDLE")
    for frame, goal, in_map in [
        ("odom", (3, -4, 0), (5, 4, math.pi / 2)),
        ("/base_link", (1, 1, -1), (1, 4, math.pi / 2 - 1)),
    ]:
        robot.paths.clear()
        rig.send_goal(*goal, frame=frame)

        def has_arrived(in_map=in_map):
            ends = [poses_of(path)[-1] for path in robot.paths if path.poses]
            return ends and np.allclose(ends[-1], in_map, atol=0.04)

        rig.wait(has_arrived, f"a path to the goal in {frame}")
        assert poses_of(robot.paths[-1])[0, :2] == pytest.approx((2, 3), abs=0.04)
    rig.send_goal(1, 1, frame="kitchen")
    robot.status.expect("UNKNOWN_FRAME", "kitchen")
    rig.wait(lambda: not robot.paths[-1].poses, "a stop")


def test_odometry_goes_stale_when_localisation_stops(rig):
    robot = Robot(rig, odom_topic="odom")
    robot.readings["odom"] = Odometry(header=Header(frame_id="odom"))
    robot.readings["odom"].pose.pose = pose_message(BASE_IN_ODOM)
    robot.status.expect("IDLE")
    rig.send_goal(7, 3)
    path = rig.wait(lambda: [path for path in robot.paths if path.poses], "a path")[0]
    assert poses_of(path)[0, :2] == pytest.approx((2, 3), abs=0.04)
    robot.is_localised = False
    robot.status.expect("STALE_POSE")
    robot.is_localised = True
    robot.status.expect("OK")


@pytest.mark.parametrize(
    ("roll_yaw_deg", "hit"), [((0, 0), (1.1, 3.2)), ((0, 90), (2.1, 2.2)), ((180, 0), (3.1, 3.2))]
)
def test_a_lidar_marks_the_right_place_however_it_is_mounted(rig, roll_yaw_deg, hit):
    robot = Robot(rig, scan_topics="scan")
    robot.readings["scan"] = scan_in("laser", 90, 1.0)
    robot.status.expect("UNKNOWN_FRAME", "laser")
    turn = Rotation.from_euler("xz", roll_yaw_deg, degrees=True)
    robot.fix("base_link", "laser", 0.2, -0.1, 0.3, turn)
    robot.expect_obstacles_round(*hit)
    robot.fix("base_link", "laser", 0.2, -0.1, 0.3, Rotation.from_euler("y", 30, degrees=True))
    robot.status.expect("BAD_SCAN", "tilted")


def test_a_depth_camera_marks_and_clears_and_is_required(rig):
    robot = Robot(rig, cloud_topics="points")
    robot.fix("base_link", "optical", 0.1, 0.0, 0.3, OPTICAL)
    robot.status.expect("NO_SCAN", "'points'")
    box, place = (1.9, 4.5, 0, 2.5, 4.52, 0.25), (2, 3, math.pi / 2)
    for boxes, marks in (([box], (2.2, 4.5)), ([], ())):
        points = OPTICAL.inv().apply(depth_points(boxes, place) - (0.1, 0, 0.3))
        robot.readings["points"] = cloud_in("optical", points)
        robot.expect_obstacles_round(*marks)
    for frame, cause in (("base_link", "cloud_sensor_frame"), ("odom", "sensor's own frame")):
        robot.readings["points"] = cloud_in(frame, depth_points([box], place))
        robot.status.expect("BAD_SCAN", cause)
    robot.readings["points"] = cloud_in("optical", points)
    robot.status.expect("IDLE")
    robot.readings.clear()
    robot.status.expect("STALE_SCAN", "'points'")


def test_a_cloud_in_the_robots_frame_marks_once_its_sensor_is_named(rig):
    robot = Robot(rig, cloud_topics="points", cloud_sensor_frame="optical")
    robot.fix("base_link", "optical", 0.1, 0.0, 0.3, OPTICAL)
    points = depth_points([(1.9, 4.5, 0, 2.5, 4.52, 0.25)], (2, 3, math.pi / 2))
    robot.readings["points"] = cloud_in("base_link", points)
    robot.expect_obstacles_round(2.2, 4.5)


@pytest.mark.parametrize(("base_m", "shows_floor"), [(0.25, False), (0.5, True)])
def test_a_raised_base_hides_no_box_when_heights_count_from_the_map(rig, base_m, shows_floor):
    """Nav2's band starts at 0 by default, which suits a cloud that has had its floor removed."""
    band = {"cloud_heights_in_map": True, "min_obstacle_height_m": 0.05 * shows_floor}
    robot = Robot(rig, cloud_topics="points", **band)
    robot.height_m, robot.is_localised = base_m, False
    robot.fix("base_link", "optical", 0.1, 0.0, 0.3 - base_m, OPTICAL)
    points = depth_points([(1.9, 4.5, 0, 2.5, 4.52, 0.2)], (2, 3, math.pi / 2))
    points = points if shows_floor else points[points[:, 2] > 0.01]
    robot.readings["points"] = cloud_in("optical", OPTICAL.inv().apply(points - (0.1, 0, 0.3)))
    robot.status.expect("NO_POSE", "'points' is waiting for a pose")
    robot.is_localised = True
    robot.expect_obstacles_round(2.2, 4.5)


def test_a_patch_on_map_updates_bends_the_path(rig):
    robot = Robot(rig)
    robot.status.expect("IDLE")
    rig.send_goal(7, 3)
    robot.status.expect("OK")
    patch = OccupancyGridUpdate(x=90, y=20, width=4, height=100, data=[100] * 400)
    rig.send("map_updates", patch)
    robot.expect_obstacles_round(4.6, 3.5)
    rig.wait(lambda: poses_of(robot.paths[-1])[:, 1].min(initial=9) < 0.8, "a detour")
    patch.x = 158
    rig.send("map_updates", patch)
    robot.status.expect("BAD_MAP")


def test_a_keepout_mask_waits_for_its_frame_and_moves_with_it(rig):
    robot = Robot(rig)
    mask = Grid(np.full((4, 10), 100, np.int8), 0.1)
    rig.publisher(OccupancyGrid, "keepout", LATCHED).publish(grid_in("site", mask))
    robot.status.expect("UNKNOWN_FRAME", "site")
    robot.fix("map", "site", 5.0, 2.0, 0.0, Rotation.from_euler("z", 90, degrees=True))
    robot.expect_obstacles_round(4.8, 2.5)
    robot.status.expect("IDLE")
    robot.fix("map", "site", 6.0, 1.0)
    robot.expect_obstacles_round(6.5, 1.2)


def test_a_simulator_reset_ends_the_goal_and_the_next_one_works(rig):
    robot = Robot(rig, use_sim_time=True)
    robot.sim_time_s = 500.0
    robot.status.expect("IDLE")
    rig.send_goal(7, 3)
    robot.status.expect("OK")
    robot.sim_time_s = 0.0
    rig.wait(lambda: "TIME_RESET" in robot.status.names(), "the reset to be noticed")
    rig.wait(lambda: not robot.paths[-1].poses, "a stop")
    robot.send_transforms(Time(seconds=510))  # one that was still on its way
    rig.spin(0.3)
    rig.send_goal(6, 1)
    robot.status.expect("OK")


def test_a_busy_node_catches_up_with_tf_at_once(rig):
    busy = rclpy.create_node("busy", cli_args=["--ros-args", "-r", f"/tf:={rig.namespace}/tf"])
    frames, turns = Frames(busy), LeanExecutor(busy)
    for x in range(1, 51):
        step = transform_message("map", "base_link", Pose(x, 0), Time(seconds=x).to_msg())
        rig.send("tf", TFMessage(transforms=[step]), qos=100)
    time.sleep(1)
    for _ in range(5):
        turns.spin_once(timeout_sec=0.1)
    busy.destroy_node()
    turns.shutdown()
    assert frames.pose_of("base_link", "map").x == 50


def test_a_lidar_that_is_remounted_or_swivels_is_followed_at_once(rig):
    rules = [word for at in ("tf", "tf_static") for word in ("-r", f"/{at}:={rig.namespace}/{at}")]
    node = rclpy.create_node("reader", cli_args=["--ros-args", *rules])
    frames, turns = Frames(node), LeanExecutor(node)
    for topic, qos, frame in (("tf_static", LATCHED, "fixed"), ("tf", 100, "swivelling")):
        scan = serialize_message(scan_message(Scan([1.0], 0, 0.1), Header(frame_id=frame)))
        for x in (1, 2):
            link = transform_message("base_link", frame, Pose(x, 0), Time(seconds=x).to_msg())
            rig.send(topic, TFMessage(transforms=[link]), qos)
            rig.spin(0.2)
            for _ in range(5):
                turns.spin_once(timeout_sec=0.02)
            assert frames.scan_on("base_link", scan).mount.x == x
    node.destroy_node()
    turns.shutdown()
