"""Point clouds mark and clear within a band of heights."""

import numpy as np
import pytest
from camera import depth_points

from astar_planner import Grid, Settings
from astar_planner.costmap import Costmap
from astar_planner.costmap.obstacle_layer import ObstacleLayer, SensingSettings
from astar_planner.errors import InputError
from astar_planner.geometry.pose import Pose
from astar_planner.perception.cloud.flattening import CloudSettings, scan_of_cloud
from astar_planner.perception.sensor.sweep import Sweep

CAMERA = np.array([0.1, 0, 0.3])
LIDAR = {"sensor": (0, 0, 0.5), "elevations": np.arange(-15, 16, 2), "half_view_deg": 180}
FAR_WALL = (7, -5, 0, 7.2, 9, 3)
LOW_BOX = (3, 1.9, 0, 3.05, 2.1, 0.13)
TABLE_TOP = (3, 1.7, 0.75, 3.1, 2.3, 0.8)
BAR = (3, 1.7, 0.75, 3.02, 2.3, 0.78)
PERSON = (3, 1.8, 0, 3.3, 2.2, 1.8)


class Room:
    def __init__(self, sensor=CAMERA, **view):
        self.grid = Grid(np.zeros((80, 120), np.int8))
        self.sensed = ObstacleLayer(Costmap(self.grid, Settings()), SensingSettings())
        self.sensor, self.view = np.array(sensor), view

    def look(self, boxes, x, yaw=0.0):
        """The marks, as N x 2 points, after a look from (x, 2)."""
        points = depth_points([FAR_WALL, *boxes], (x, 2, yaw), self.sensor, **self.view)
        return self.add(points, x, yaw)

    def add(self, points, x, yaw=0.0):
        scan = scan_of_cloud(points, self.sensor, 1.0, CloudSettings(), Settings())
        robot = Pose(x, 2, yaw)
        self.sensed.add("camera", Sweep(scan, scan.returns(Settings()), robot, robot))
        return self.grid.to_world(self.sensed.cells()[:, ::-1] + 0.5)


@pytest.mark.parametrize("box", [LOW_BOX, TABLE_TOP, PERSON])
def test_an_obstacle_is_marked_where_it_is_and_cleared_when_it_goes(box):
    room = Room()
    marks = room.look([box], x=1)
    assert np.abs(marks[:, 0] - 3).max() < 0.06
    assert (marks[:, 1].min(), marks[:, 1].max()) == pytest.approx((box[1], box[4]), abs=0.06)
    assert len(room.look([], x=1)) == 0


def test_the_floor_a_mat_and_a_beam_overhead_mark_nothing():
    assert len(Room().look([(2, 1, 0, 3, 3, 0.06), (3.6, 0, 2.1, 3.8, 4, 2.3)], x=0.7)) == 0


@pytest.mark.parametrize("box", [LOW_BOX, TABLE_TOP, BAR])
def test_an_obstacle_that_leaves_the_view_below_or_above_stays_marked(box):
    room = Room()
    seen = room.look([box], x=1.9)
    for x in np.linspace(1.9, 2.68, 40):
        room.look([box], x)
    assert len(Room().look([box], x=2.68)) == 0  # it really is out of view
    marks = room.look([box], x=2.68)
    assert np.linalg.norm(seen[:, None] - marks, axis=2).min(axis=1).max() < 0.08


def test_a_view_between_a_table_top_and_a_box_under_it_clears_neither():
    room = Room()
    assert len(room.look([LOW_BOX, TABLE_TOP], x=1)) == len(room.look([LOW_BOX, TABLE_TOP], x=2.68))


def test_an_obstacle_that_leaves_the_view_to_the_side_stays_marked():
    room = Room()
    assert len(room.look([PERSON], x=1)) == len(room.look([PERSON], x=1, yaw=1.5)) > 0


def test_an_obstacle_between_the_rings_of_a_lidar_stays_marked():
    room, places = Room(**LIDAR), np.linspace(0.3, 2.5, 30)
    is_seen = np.array([len(Room(**LIDAR).look([LOW_BOX], x)) > 0 for x in places])
    is_marked = np.array([len(room.look([LOW_BOX], x)) > 0 for x in places])
    first = is_seen.argmax()
    assert not is_seen[first:].all() and is_marked[first:].all()


@pytest.mark.parametrize(("view", "last_x"), [({}, 2.6), (LIDAR, 2.0), ({"elevations": [0]}, 2.0)])
def test_a_person_who_was_approached_is_cleared_on_stepping_aside(view, last_x):
    room = Room(**view)
    for x in np.linspace(0.5, last_x, 6):
        assert len(room.look([PERSON], x))
    assert len(room.look([], last_x)) == 0


@pytest.mark.parametrize("nothing", [np.empty((0, 3)), np.full((9, 3), np.nan), CAMERA[None]])
def test_a_covered_camera_clears_nothing(nothing):
    room = Room()
    assert len(room.look([PERSON], x=1)) == len(room.add(nothing, x=1)) > 0


def test_the_robots_own_body_hides_nothing_behind_it():
    room = Room()
    for _ in range(3):  # a lone point must recur
        marks = room.add(np.array([[0.2, 0.001, 0.2], [2.0, 0.001, 0.5]]), x=1)
    assert marks.tolist() == [pytest.approx((3, 2), abs=0.05)]


def test_an_empty_band_is_refused():
    with pytest.raises(InputError, match="less than max_obstacle_height_m"):
        CloudSettings(min_obstacle_height_m=1, max_obstacle_height_m=0.5)


def floor_up_to(x):
    return (-50, -50, -2, x, 50, 0)


@pytest.mark.parametrize(
    "view", [{}, {"sensor": (0.1, 0, 0.8)}, LIDAR], ids=["low", "high", "rings"]
)
@pytest.mark.parametrize("degrees", [3, 4.8, 8, -8])
def test_a_ramp_of_up_to_8_degrees_is_floor(view, degrees):
    room = Room(floor=floor_up_to(3), ramp=(3, degrees), **view)
    assert all(len(room.look([], x)) == 0 for x in np.linspace(0.1, 2.9, 15))


def test_a_ramp_is_floor_through_a_cameras_noise(rng):
    room = Room()
    for x in np.linspace(0.1, 2.9, 15):
        points = depth_points([FAR_WALL], (x, 2, 0), floor=floor_up_to(3), ramp=(3, 8))
        assert len(room.add(points + rng.normal(0, 0.015, points.shape), x)) == 0


@pytest.mark.parametrize("degrees", [20, -20])
def test_a_steep_slope_is_not_floor(degrees):
    marks = Room(floor=floor_up_to(3), ramp=(3, degrees)).look([], x=2.4)
    assert len(marks) > 10 and 2.9 < marks[:, 0].min() < 3.6


def test_a_low_box_on_a_ramp_is_marked():
    box = (3.8, 1.8, 0, 3.9, 2.2, 0.8 * np.tan(np.radians(8)) + 0.15)
    marks = Room(floor=floor_up_to(3), ramp=(3, 8)).look([box], x=2)
    assert len(marks) and np.abs(marks[:, 0] - 3.8).max() < 0.11


@pytest.mark.parametrize("depth_m", [0.17, 0.5, 1.5])
def test_the_edge_of_a_drop_is_marked_and_stays_so_once_it_is_under_the_view(depth_m):
    room, below = Room(floor=floor_up_to(3)), (3, -50, -2, 50, 50, -depth_m)
    for x in np.linspace(1.7, 2.7, 11):
        marks = room.look([below], x)
        ahead = marks[np.abs(marks[:, 1] - 2) < 0.3]
        assert len(ahead) > 5 and 2.75 < ahead[:, 0].min() <= 3


def test_a_drop_that_has_been_covered_is_cleared():
    room = Room(floor=floor_up_to(3))
    assert len(room.look([(3, -50, -2, 50, 50, -0.5)], x=1.8))
    for _ in range(5):
        marks = room.look([(3, -50, -2, 50, 50, 0)], x=1.8)
    assert len(marks) == 0


def test_a_base_frame_above_the_floor_makes_no_drop_and_hides_no_box():
    room = Room(floor=(-50, -50, -1, 50, 50, -0.15))
    assert len(room.look([], x=1)) == 0
    assert len(room.look([(3, 1.8, -0.15, 3.2, 2.2, 0.05)], x=1)) > 5
