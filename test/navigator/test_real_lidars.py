"""Trips with cheap lidars, lidars that fail, and maps that are not quite the world."""

import dataclasses
import gc
import math
import tracemalloc

import numpy as np
import pytest
from scenes import room
from trips import Drive

from astar_planner.geometry.pose import Pose
from astar_planner.sim import LIDARS, Lidar, Localiser, Person, World

BRISK = {"max_speed_m_s": 0.6, "give_up_after_s": 12}
FLAT = room(6, 4, (3, 0, 3.1, 1.6), (3, 2.4, 3.1, 4), (1.2, 1.5, 1.7, 2.4), (4.2, 0.9, 4.7, 1.6))
OFFICE = room(14, 6, (9, 0, 9.1, 1.8), (9, 4.2, 9.1, 6), (2, 0, 3, 1.2), (5, 4.6, 7, 6))


class Altered(Lidar):
    """`alter(scan, robot)` gives other ranges."""

    def scan(self, world, robot):
        scan = super().scan(world, robot)
        return dataclasses.replace(scan, ranges=self.alter(scan, robot))


def altered(alter, **habits):
    lidar = Altered(noise_m=0.01, **habits)
    lidar.alter = alter
    return lidar


def tour(name):
    drive = Drive(
        FLAT, (0.6, 0.6, 3), lidar=Lidar(**LIDARS[name]), max_speed_m_s=0.6, max_turn_rad_s=1.8
    )
    drive.pilot.follow_waypoints([(5.4, 0.6, 0), (0.6, 3.4, 3)])
    return drive, drive.trip()


@pytest.fixture(scope="module")
def ideal_s():
    return tour("ideal")[1].seconds


@pytest.mark.parametrize(
    ("name", "shift_s", "is_reversed"),
    [("rplidar", 0, True), ("turtlebot3", -0.113, True), ("urg", -0.117, False)],
)
def test_a_cheap_lidar_is_timed_and_costs_no_time_in_an_empty_flat(
    name, shift_s, is_reversed, ideal_s
):
    drive, trip = tour(name)
    assert set(trip.statuses) <= {"OK", "PLANNING", "ARRIVED"} and not drive.robot.contacts
    assert trip.ending == "ARRIVED" and trip.seconds < 1.05 * ideal_s
    timing = drive.pilot.navigator.world.inputs.perception.sensors["scan"].clock.timing
    assert timing.shift_s == pytest.approx(shift_s, abs=0.025) and timing.is_reversed == is_reversed
    assert list(drive.pilot.follower.monitor.timings.values()) == [timing]


def test_a_scan_is_placed_no_later_than_it_arrived():
    class Ahead(Lidar):
        def scan(self, world, robot):
            scan = super().scan(world, robot)
            return dataclasses.replace(scan, stamp_s=scan.stamp_s + 0.5)

    right, ahead = (
        Drive(FLAT, (0.6, 0.6), lidar=kind(noise_m=0.01), **BRISK).trip((5.4, 3))
        for kind in (Lidar, Ahead)
    )
    assert ahead.ending == "ARRIVED" and ahead.seconds < 1.05 * right.seconds


@pytest.mark.parametrize("pallet_m", [0.8, 2.4])
def test_a_mapped_pallet_that_has_gone_stops_nothing(pallet_m):
    grid = room(30, 20, (14, 10.4 - pallet_m, 14.8, 10.4))
    trip = Drive(grid, (10, 10.9), room(30, 20), **BRISK).trip((16, 10.9))
    assert trip.ending == "ARRIVED" and not trip.statuses["BLIND"]


def test_a_wide_door_that_opens_on_nothing_in_range_stops_nothing():
    walls = (8, 0, 8.1, 8.5), (8, 11.5, 8.1, 20)
    drive = Drive(room(40, 20, *walls), (6, 10), room(40, 20, (8, 0, 8.1, 20)), **BRISK)
    drive.trip((10, 10), within_s=5)
    drive.world.truth.occupancy[:] = room(40, 20, *walls).occupancy
    trip = drive.trip()
    assert trip.ending == "ARRIVED" and not trip.statuses["BLIND"]


@pytest.mark.parametrize("goal", [(9, 2), (3, 3.4)], ids=["along", "towards"])
def test_a_glass_wall_costs_a_look_at_most(goal):
    def through_glass(scan, robot):
        y = robot.pose.y + scan.ranges * np.sin(scan.angles + robot.pose.yaw)
        return np.where(y > 3.9, math.inf, scan.ranges)

    trip = Drive(room(12, 4), (3, 2), lidar=altered(through_glass), **BRISK).trip(goal)
    assert trip.ending == "ARRIVED" and set(trip.statuses) <= {"OK", "LOOKING", "ARRIVED"}
    assert trip.statuses["LOOKING"] < 40


def test_a_glass_wall_with_nothing_else_in_range_costs_one_whole_turn():
    grid = room(40, 40, (23, 18, 23.1, 22))
    trip = Drive(grid, (20, 20), room(40, 40), **BRISK).trip((22, 20))
    assert trip.ending == "ARRIVED" and 55 < trip.statuses["LOOKING"] < 90


@pytest.mark.parametrize("with_map", [True, False])
def test_a_corridor_whose_walls_are_grazed_raises_no_doubt(with_map):
    grid = room(30, 2.3)
    drive = Drive(grid if with_map else None, (1.2, 1.2), grid, **BRISK)
    assert set(drive.trip((3, 1.2)).statuses) == {"OK", "ARRIVED"}


def test_dust_on_one_beam_in_fifty_costs_little():
    clean, dusty = (
        Drive(FLAT, (0.6, 0.6), lidar=Lidar(720, noise_m=0.01, strays=share), **BRISK).trip(
            (5.4, 3)
        )
        for share in (0, 0.02)
    )
    assert dusty.ending == "ARRIVED" and dusty.seconds < 1.3 * clean.seconds


def test_the_robots_own_posts_are_ignored_noise_and_all(rng):
    def posts(scan, robot):
        is_post = np.abs(scan.angles % (math.pi / 2) - math.pi / 4) < 0.07
        return np.where(is_post, rng.normal(0.21, 0.01, len(is_post)), scan.ranges)

    drive = Drive(FLAT, (0.6, 0.6), lidar=altered(posts), **BRISK)
    assert set(drive.trip((5.4, 3)).statuses) == {"OK", "ARRIVED"} and not drive.pilot.events[:-1]


@pytest.mark.parametrize(("half_rad", "reads_m"), [(4, 0.05), (4, 0.15), (0.8, 0.15)])
def test_a_covered_lidar_is_blind_until_it_is_uncovered(half_rad, reads_m):
    lidar = altered(lambda scan, _: np.where(abs(scan.angles) < half_rad, reads_m, scan.ranges))
    drive = Drive(None, (14, 15), room(30, 30), lidar, posts=[(16, 15, 0.25)], **BRISK)
    trip = drive.trip((18, 15), within_s=3)
    assert trip.ending == "BLIND" and "Uncover" in drive.pilot.message and trip.driven_m < 0.01
    lidar.alter = lambda scan, _: scan.ranges
    assert drive.trip().ending == "ARRIVED" and not drive.robot.contacts


@pytest.mark.parametrize("name", ["ideal", "rplidar"])
def test_a_sector_that_is_dead_from_the_start_is_known_by_walls_that_others_see(name):
    lidar = Lidar(**LIDARS[name], dead_sector=(-0.5, 0.5))
    drive = Drive(room(20, 20), (10, 10), lidar=lidar, posts=[(11, 10, 0.25)], **BRISK)
    assert drive.trip((15, 10), within_s=6).ending == "BLIND" and not drive.robot.contacts


def test_a_dead_sector_stays_dead_whatever_the_time_the_pose_or_the_goal():
    lidar = Lidar(noise_m=0.01, dead_sector=(-0.8, 0.8), dead_during=(1, math.inf))
    drive = Drive(None, (1, 2), room(9, 4), lidar, [Person(5.5, 2)], **BRISK)
    drive.localise = Localiser(drive.world, jumps=[(5, Pose(0, 0.3))])
    assert drive.trip((8, 2), within_s=8).ending == "BLIND"
    for leap_s in (1000, -900):
        drive.world.time_s, lidar._due_s = drive.world.time_s + leap_s, 0
        drive.tick()
        trip = drive.trip((8, 2), within_s=5)
        assert trip.ending == "BLIND" and trip.driven_m < 0.01
    lidar.dead_sector = 0, 0
    assert drive.trip().ending == "ARRIVED" and not drive.robot.contacts


def test_a_rear_lidar_that_sees_the_body_ahead_leaves_that_to_the_front_one():
    class Two(Drive):
        def read_sensors(self):
            rear = Lidar(mount=Pose(-0.2, 0), noise_m=0.01).scan(self.world, self.robot)
            rear.ranges[np.abs(rear.angles) < 1] = 0.12
            return {**super().read_sensors(), "rear": rear}

    drive = Two(
        OFFICE, (3, 3), lidar=Lidar(180, math.pi, noise_m=0.01), scan_topics="scan rear", **BRISK
    )
    assert set(drive.trip((6, 3)).statuses) == {"OK", "ARRIVED"}


@pytest.mark.parametrize(
    ("error", "cause"),
    [(Pose(-3, 0), "3.0 m"), (Pose(0.8, 0.9), "1.2 m"), (Pose(0, 0, math.pi / 4), "45 degrees")],
)
def test_a_wrong_pose_is_lost_even_at_the_goal_and_goes_on_once_it_is_right(error, cause):
    drive = Drive(OFFICE, (4.5, 3), **BRISK)
    drive.localise = Localiser(drive.world, jumps=[(0, error), (3, Pose(0, 0))])
    trip = drive.trip((4.5 + error.x, 3 + error.y), within_s=2.9)
    assert set(trip.statuses) == {"LOST"} and cause in drive.pilot.message and not trip.driven_m
    assert drive.trip().ending == "ARRIVED"
    assert drive.robot.pose.distance_to((4.5 + error.x, 3 + error.y)) < 0.1


def test_a_localiser_that_slowly_diverges_is_lost_before_it_claims_to_arrive():
    drive = Drive(OFFICE, (1, 3), **BRISK)
    drive.localise = lambda pose: Pose(
        pose.x + 0.4 * (pose.x - 1), pose.y + 0.2 * (pose.x - 1), pose.yaw
    )
    assert drive.trip((12.5, 4)).ending == "GAVE_UP" and "LOST" in drive.pilot.message


def test_a_lidar_whose_transform_faces_backwards_is_named():
    lidar = altered(lambda scan, _: np.roll(scan.ranges, 180))
    drive = Drive(OFFICE, (1.5, 3), lidar=lidar, posts=[(4, 3, 0.3)], **BRISK)
    assert drive.trip((7, 3), within_s=2).ending == "LOST" and "backwards" in drive.pilot.message


def half_mapped():
    grid = OFFICE.with_occupancy(OFFICE.occupancy)
    grid.occupancy[:, 110:] = -1
    return grid


FURNITURE = [(x, y, x + 1.2, y + 0.8) for x in (1, 3.5, 6) for y in (0.9, 4.1)]
CROWD = [(x, y) for x in np.arange(1, 8, 0.8) for y in (1.2, 2.1, 3.9, 4.8)]


@pytest.mark.parametrize(
    ("grid", "truth", "crowd"),
    [
        (OFFICE, OFFICE, CROWD),
        (room(10, 6, *np.add(FURNITURE, (1, -0.5, 1, -0.5))), room(10, 6, *FURNITURE), []),
        (room(14, 6, (0, 2.1, 14, 2.2), (0, 3.8, 14, 3.9)), OFFICE, []),
        (room(8, 4), room(20, 12), []),
        (half_mapped(), OFFICE, []),
    ],
    ids=["crowd", "moved furniture", "walls drawn in", "two glass walls", "growing map"],
)
def test_a_world_that_differs_from_its_map_is_not_lost(grid, truth, crowd):
    drive = Drive(grid, (1, 3), truth, people=[Person(*place) for place in crowd], **BRISK)
    trip = drive.trip((5, 3))
    assert trip.ending == "ARRIVED" and not trip.statuses["LOST"] + trip.statuses["BLIND"]


def test_what_perception_holds_stops_growing():
    drive = Drive(FLAT, (2.3, 2), lidar=Lidar(**LIDARS["rplidar"] | {"beams": 180}))
    drive.world = World(FLAT, [drive.robot], people=[person := Person(0.5, 0.6, has_legs=True)])
    held = []
    tracemalloc.start()
    for tick in range(360):
        person.vx_m_s = 1 if tick % 40 < 20 else -1
        drive.tick()
        if tick % 120 == 119:
            gc.collect()
            held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[2] - held[1] < 100_000


def test_a_sector_that_recovers_while_it_faces_nothing_is_turned_to_find_out():
    lidar = Lidar(noise_m=0.01, range_max_m=5, dead_sector=(-0.6, 0.6), dead_during=(0.5, 8))
    posts = [(23, 20 + side, 0.5) for side in (-1.1, 0, 1.1)]
    drive = Drive(
        room(40, 40), (20, 20), lidar=lidar, posts=[*posts, (20, 23, 0.5)], max_speed_m_s=0.6
    )
    assert drive.trip((20, 16), within_s=7.5).statuses["BLIND"] > 0
    assert drive.trip(within_s=40).ending == "ARRIVED" and not drive.robot.contacts


@pytest.mark.parametrize("with_map", [True, False])
@pytest.mark.parametrize(("size_m", "half_rad"), [((12, 10), 0.45), ((20, 2), 0.26), ((9, 5), 0.8)])
def test_indoors_beams_that_have_never_returned_are_tried_before_driving(
    size_m, half_rad, with_map
):
    grid, y = room(*size_m), size_m[1] / 2
    lidar = Lidar(noise_m=0.01, dead_sector=(-half_rad, half_rad))
    drive = Drive(grid if with_map else None, (1, y), grid, lidar, posts=[(2.7, y, 0.25)], **BRISK)
    trip = drive.trip((5, y), within_s=5)
    assert trip.ending == "BLIND" and trip.driven_m < 0.1


def test_a_lidar_that_someone_covered_on_open_floor_needs_no_turn_once_they_have_gone():
    lidar = altered(lambda scan, _: np.where(abs(scan.angles) < 0.8, 0.15, scan.ranges))
    drive = Drive(room(40, 40), (20, 20), lidar=lidar, **BRISK)
    assert drive.trip((22, 20), within_s=1).ending == "BLIND"
    lidar.alter = lambda scan, _: scan.ranges
    assert set(drive.trip().statuses) == {"OK", "ARRIVED"}


def test_a_map_of_another_place_is_lost_though_no_pose_would_fit():
    angles = np.arange(0, math.tau, 0.04)
    ring = [(4.5 + 2.5 * math.cos(a) * (1 + a / 4), 3 + 2 * math.sin(a), 0.1) for a in angles]
    drive = Drive(FLAT, (4, 3), room(14, 8), posts=ring, **BRISK)
    assert drive.trip((5, 3), within_s=2).ending == "LOST" and "chance" in drive.pilot.message


@pytest.mark.parametrize("error_m", [1.5, 3])
def test_a_cheap_lidar_that_is_lost_stays_so_while_the_pose_is_wrong(error_m):
    grid = room(10, 6, (2, 4.5, 3, 6), (7, 0, 8, 1))
    drive = Drive(grid, (1, 3), lidar=Lidar(**LIDARS["rplidar"]))
    drive.localise = lambda pose: pose._replace(x=pose.x + error_m)
    trip = drive.trip((2 + error_m, 3), within_s=7)
    assert trip.ending == "LOST" and trip.driven_m < 0.1
