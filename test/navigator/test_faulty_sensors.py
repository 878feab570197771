"""Whole trips with sensors and localisation that mislead. The robot neither touches nor stalls."""

import math

import numpy as np
import pytest
from camera import depth_points
from scenes import room
from swept import CART
from trips import Drive

from astar_planner import Scan
from astar_planner.geometry.pose import Pose
from astar_planner.sim import Lidar, Localiser, Person, World

BRISK = {"max_speed_m_s": 0.6, "give_up_after_s": 8}
DOOR_WALL = (5, 0, 5.1, 2.55), (5, 3.45, 5.1, 6)
LOW_BOX = (5, 2.75, 0, 5.3, 3.25, 0.15)
END_WALL = (9.95, 0, 0, 10, 6, 2)
HIGH_UP = (0.1, 0, 0.8)


def ahead(degrees):
    return -math.radians(degrees / 2), math.radians(degrees / 2)


@pytest.mark.parametrize(
    ("fault", "status"),
    [
        ({"dead_sector": ahead(180), "dead_during": (2, math.inf), "no_return": 0}, "BLIND"),
        ({"dead_sector": ahead(180), "dead_during": (2, math.inf)}, "BLIND"),
        ({"dead_sector": ahead(60), "dead_during": (2, math.inf), "strays": 0.003}, "BLIND"),
        ({"frozen_during": (2, math.inf)}, "STALE_SCAN"),
    ],
    ids=["half reads 0", "half reads inf", "60 degrees", "frozen"],
)
def test_a_lidar_that_fails_under_way_stops_the_robot_short_of_a_person(fault, status):
    drive = Drive(
        room(12, 6), (1, 3), lidar=Lidar(noise_m=0.01, **fault), people=[Person(6, 3)], **BRISK
    )
    trip = drive.trip((10, 3))
    assert trip.ending == "GAVE_UP" and status in drive.pilot.message
    assert not drive.robot.contacts


def test_the_robot_goes_on_when_its_lidar_recovers():
    drive = Drive(room(8, 4), (1, 2), lidar=Lidar(noise_m=0.01, frozen_during=(2, 5)), **BRISK)
    trip = drive.trip((6, 2))
    assert trip.ending == "ARRIVED" and trip.statuses["STALE_SCAN"] > 10


def test_a_sector_that_a_mast_hides_behind_stops_nothing():
    lidar = Lidar(noise_m=0.01, dead_sector=(2.3, 4.0), no_return=math.nan)
    assert set(Drive(room(8, 4), (1, 2), lidar=lidar, **BRISK).trip((6, 2)).statuses) == {
        "OK",
        "ARRIVED",
    }


@pytest.mark.parametrize(("noise_m", "ending"), [(0, "ARRIVED"), (0.01, "GAVE_UP")])
def test_in_a_bare_corridor_only_an_exact_lidar_may_read_the_same_twice(noise_m, ending):
    lidar = Lidar(range_max_m=3, noise_m=noise_m, frozen_during=(8, math.inf))
    assert (
        Drive(room(20, 1.55), (5, 0.775), lidar=lidar, **BRISK).trip((12, 0.775)).ending == ending
    )


@pytest.mark.parametrize("degrees", [270, 180])
def test_the_robot_turns_to_look_at_a_ghost_behind_it(degrees):
    lidar = Lidar(degrees, math.radians(degrees), noise_m=0.01)
    drive = Drive(room(14, 1.3), (7, 0.65), lidar=lidar, people=[Person(7.8, 0.65, 0.2)], **BRISK)
    drive.trip((7, 0.65, 3.14))
    drive.world.people.clear()
    trip = drive.trip((10, 0.65))
    assert trip.ending == "ARRIVED" and trip.statuses["LOOKING"]


@pytest.mark.parametrize(
    "habit",
    [
        {"no_return": 0},
        {"no_return": math.nan},
        {"no_return": 65.5},
        {"range_min_is_nearest": True, "range_max_m": 25},
    ],
    ids=str,
)
def test_a_person_who_leaves_a_door_leaves_no_ghost(habit):
    lidar = Lidar(**{"noise_m": 0.01, "range_max_m": 3.5, **habit})
    drive = Drive(room(20, 6, *DOOR_WALL), (4.2, 3), lidar=lidar, people=[Person(5, 3)], **BRISK)
    assert drive.trip((7, 3), within_s=3).ending == "NO_PATH"
    drive.world.people.clear()
    assert drive.trip().ending == "ARRIVED"


def test_a_door_where_someone_stood_hours_ago_is_tried_again():
    grid = room(12, 12, (6, 0, 6.1, 1), (6, 1.9, 6.1, 10.5), (4, 0, 4.1, 3), (8, 0, 8.1, 3))
    drive = Drive(grid, (2.5, 4), people=[Person(6.05, 1.45)], max_speed_m_s=1.0)
    assert drive.trip((9.5, 4)).track[:, 1].max() > 10
    drive.world.people.clear()
    drive.world.time_s += 3600
    back = drive.trip((2.5, 4))
    assert back.ending == "ARRIVED" and back.track[:, 1].max() < 5


def test_dust_does_not_slow_a_trip(rng):
    class Dusty(Lidar):
        def scan(self, world, robot):
            scan, beams = super().scan(world, robot), rng.integers(360, size=rng.poisson(3))
            scan.ranges[beams] = np.minimum(scan.ranges[beams], rng.uniform(0.15, 1.5, len(beams)))
            return scan

    clean, dusty = (
        Drive(room(10, 6, *DOOR_WALL), (2, 2), lidar=kind(noise_m=0.01), **BRISK).trip((8, 4))
        for kind in (Lidar, Dusty)
    )
    assert dusty.ending == "ARRIVED" and dusty.seconds < 1.1 * clean.seconds


def test_a_leg_of_1_cm_in_a_door_still_stops_the_robot():
    drive = Drive(room(10, 6, *DOOR_WALL), (2, 3), posts=[(5.05, 3, 0.005)], **BRISK)
    assert drive.trip((8, 3)).ending == "GAVE_UP" and not drive.robot.contacts


def test_a_slow_sweep_leaves_no_phantom_marks_as_the_robot_turns():
    drive = Drive(
        room(5, 4), (1, 1, 3), lidar=Lidar(sweep_s=0.1), max_speed_m_s=1, max_turn_rad_s=2
    )
    obstacles, marks = drive.pilot.navigator.world.costmap.obstacles, []
    assert (
        drive.trip((4, 3, -2), each=lambda: marks.append(len(obstacles.marks))).ending == "ARRIVED"
    )
    assert max(marks) == 0


class Glass(Lidar):
    """It returns from what is not on the map only within 5 degrees of square-on."""

    def scan(self, world, robot):
        scan = super().scan(world, robot)
        through = np.abs(np.sin(scan.angles + robot.pose.yaw)) > math.sin(math.radians(5))
        scan.ranges[through] = self.bare.ranges(robot, robot.pose, scan.angles, 12)[through]
        return scan


def test_pacing_before_glass_ends():
    lidar = Glass(noise_m=0.01)
    lidar.bare = World(room(10, 6), [])
    drive = Drive(room(10, 6), (2, 3), room(10, 6, (5, 1.5, 5.05, 4.5)), lidar, **BRISK)
    assert drive.trip((8, 3), within_s=120).ending in ("ARRIVED", "GAVE_UP")
    assert not drive.robot.contacts


def test_a_load_on_the_goal_is_lapped_once_at_most():
    drive = Drive(room(10, 6), (2, 3), room(10, 6, (5.4, 2.4, 6.6, 3.6)), **BRISK)
    trip = drive.trip((6, 3))
    laps = np.ptp(np.unwrap(np.arctan2(trip.track[:, 1] - 3, trip.track[:, 0] - 6))) / math.tau
    assert trip.ending == "GAVE_UP" and "scan" in drive.pilot.message
    assert laps < 1 and trip.driven_m < 11 and not drive.robot.contacts


def test_the_robot_stops_short_of_a_drop_that_its_camera_sees():
    drive = Drive(room(14, 2.2), (3, 1.1), scan_topics="scan camera", **BRISK)
    drive.camera = {"boxes": [(6, -50, -2, 50, 50, -0.5)], "floor": (-50, -50, -2, 6, 50, 0)}
    trip = drive.trip((10, 1.1))
    assert trip.ending == "GAVE_UP" and trip.track[:, 0].max() < 6 - 0.22


def test_the_robot_drives_up_to_a_ramp():
    drive = Drive(room(14, 2.2), (3, 1.1), scan_topics="scan camera", **BRISK)
    drive.camera = {"boxes": [], "ramp": (6, 8)}
    drive.trip((10, 1.1), each=lambda: drive.robot.pose.x > 5.8 and drive.pilot.cancel())
    assert drive.robot.pose.x > 5.8


class OverLowThings(Lidar):
    def scan(self, world, robot):
        above = World(room(10, 6), [robot])
        above.time_s = world.time_s
        return super().scan(above, robot)


@pytest.mark.parametrize("jump_m", [0.3, 0.5])
def test_a_low_box_is_remembered_across_a_pose_jump(jump_m):
    truth = room(10, 6, (5, 2.75, 5.3, 3.25))
    drive = Drive(room(10, 6), (2, 3), truth, OverLowThings(), scan_topics="scan camera", **BRISK)
    drive.camera = {"boxes": [LOW_BOX, END_WALL], "sensor": HIGH_UP}
    drive.localise = Localiser(drive.world, jumps=[(0, Pose(0, jump_m))])
    assert drive.trip((4.6, 3 + jump_m, 0)).ending == "ARRIVED"
    drive.localise.jumps = ()
    assert drive.trip((7, 3)).ending == "ARRIVED" and not drive.robot.contacts


@pytest.mark.parametrize("claimed_degrees", [86, 360])
def test_a_camera_flattened_to_a_scan_does_not_erase_a_low_box_from_close_up(claimed_degrees):
    class Flattened(Lidar):
        def scan(self, world, robot):
            walls = [END_WALL, (0, 0, 0, 10, 0.05, 2), (0, 5.95, 0, 10, 6, 2)]
            points = depth_points(
                [LOW_BOX, *walls], robot.pose, HIGH_UP, np.arange(-29, 29), step_deg=0.9
            )
            x, y, _ = (points[(points[:, 2] > 0.05) & (points[:, 2] < 1)] - HIGH_UP).T
            ranges = np.full(claimed_degrees + 1, np.inf)
            beams = (np.degrees(np.arctan2(y, x)) + claimed_degrees / 2 + 0.5).astype(int)
            np.minimum.at(ranges, beams, np.hypot(x, y))
            first, step = np.radians([-claimed_degrees / 2, 1])
            return Scan(ranges, first, step, 0.2, 6, world.time_s, Pose(0.1, 0))

    drive = Drive(room(10, 6), (2, 3), room(10, 6, (5, 2.75, 5.3, 3.25)), Flattened(), **BRISK)
    assert drive.trip((4.4, 3, 0)).ending == "ARRIVED"
    assert drive.trip((7, 3)).ending == "ARRIVED" and not drive.robot.contacts


def test_a_narrow_view_clears_what_leaves_while_the_robot_waits():
    lidar = Lidar(86, math.radians(86), noise_m=0.01)
    drive = Drive(
        room(10, 6, *DOOR_WALL), (1, 3), lidar=lidar, people=[Person(5, 3)], max_speed_m_s=0.6
    )
    assert drive.trip((7, 3), within_s=12).ending == "NO_PATH"
    drive.world.people.clear()
    assert drive.trip().ending == "ARRIVED"


def test_a_door_frame_does_not_keep_the_marks_beside_it_alive():
    drive = Drive(room(10, 6, *DOOR_WALL), (2.2, 3), people=[Person(5, 3, 0.28)], max_speed_m_s=0.6)
    assert drive.trip((6, 3), within_s=2).statuses["NO_PATH"]
    drive.world.people.clear()
    assert drive.trip(within_s=20).ending == "ARRIVED"


def test_a_dead_sector_is_known_by_far_walls_that_the_lidar_has_shown_it_can_see():
    lidar = Lidar(noise_m=0.01, range_max_m=25, dead_sector=ahead(50), dead_during=(1, math.inf))
    drive = Drive(room(24, 24), (12, 12), lidar=lidar, people=[Person(14, 12)], **BRISK)
    assert drive.trip((17, 12)).ending == "GAVE_UP" and "BLIND" in drive.pilot.message
    assert not drive.robot.contacts


@pytest.mark.parametrize(
    "fault",
    [{"dead_sector": ahead(360), "no_return": 0}, {"dead_sector": ahead(90)}],
    ids=["all", "ahead"],
)
def test_with_no_map_a_lidar_is_dead_where_walls_that_it_saw_vanish_at_once(fault):
    lidar = Lidar(noise_m=0.01, dead_during=(1, math.inf), **fault)
    drive = Drive(None, (1, 2), room(9, 4), lidar, [Person(5.5, 2)], **BRISK)
    assert drive.trip((8, 2)).ending == "GAVE_UP" and "BLIND" in drive.pilot.message
    assert not drive.robot.contacts


def test_beams_that_say_nothing_are_no_open_floor():
    lidar = Lidar(range_max_m=3.5, no_return=-math.inf, sweep_s=0.1)
    trip = Drive(room(20, 20), (10, 10), lidar=lidar, **BRISK).trip((14, 10))
    assert trip.statuses["BLIND"] > 50 and trip.driven_m < 0.1


def test_a_person_whom_a_turn_carries_into_a_dead_sector_stays_marked_on_open_floor():
    lidar = Lidar(noise_m=0.01, range_max_m=5, dead_sector=ahead(50))
    people = [Person(16.5, 15), Person(10, 15)]  # the second shows that it is no camera
    drive = Drive(room(30, 30), (14, 15, 1.2), lidar=lidar, people=people, **BRISK)
    obstacles = drive.pilot.navigator.world.costmap.obstacles
    assert drive.trip((14, 15, 0)).ending == "ARRIVED"
    for _ in range(20):
        drive.tick()
    assert len(obstacles.marks) > 5
    assert drive.trip((19, 15)).ending == "ARRIVED" and not drive.robot.contacts


def test_a_group_that_walks_out_of_sight_on_open_floor_is_no_dead_sector():
    group = [Person(17, 14.1 + 0.6 * place, vx_m_s=1) for place in range(4)]
    drive = Drive(room(40, 30), (14, 15), people=group, **BRISK)
    drive.trip((19, 15), within_s=1.5)
    drive.world.people.clear()
    trip = drive.trip()
    assert trip.ending == "ARRIVED" and not trip.statuses["BLIND"]


def test_a_frozen_sweep_is_found_out_by_a_single_return():
    lidar = Lidar(range_max_m=3, frozen_during=(0.2, math.inf))
    drive = Drive(room(20, 10), (4, 5), lidar=lidar, posts=[(4, 7.5, 0.02)], **BRISK)
    assert np.isfinite(lidar.scan(drive.world, drive.robot).ranges).sum() == 1
    assert drive.trip((14, 5)).ending == "GAVE_UP" and "repeats one sweep" in drive.pilot.message


@pytest.mark.parametrize(
    ("dead_from_s", "goal", "looks"),
    [(2, (5, 5), True), (2, (7, 1), False), (0, (5, 5), False)],
    ids=["bends into it", "passes it", "never worked, as behind a mast"],
)
def test_it_turns_to_look_before_it_bends_into_a_sector_that_has_failed(dead_from_s, goal, looks):
    lidar = Lidar(noise_m=0.01, dead_sector=(0.6, 1.5), dead_during=(dead_from_s, math.inf))
    drive = Drive(room(8, 6, (0, 2, 4, 6)), (1, 1.3), lidar=lidar, **BRISK)
    drive.trip((2.5, 1, 0))
    messages = set()
    trip = drive.trip(goal, each=lambda: messages.add(drive.pilot.message))
    assert trip.ending == "ARRIVED" and not drive.robot.contacts
    assert any("has failed on the left" in each for each in messages) == looks


def test_a_cart_that_cannot_turn_to_test_a_sector_still_names_the_lidar():
    lidar = Lidar(noise_m=0.01, dead_sector=(2.3, 3.2))
    drive = Drive(room(9, 1), (7, 0.5), lidar=lidar, footprint=CART, allow_reversing=True, **BRISK)
    assert drive.trip((3, 0.5, 0)).ending == "GAVE_UP" and "has no returns" in drive.pilot.message
