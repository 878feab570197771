"""Among people, whose true motion the follower is told, and through a Pilot that tracks them."""

import math

import numpy as np
import pytest
from drives import Drive, line
from scenes import room
from swept import CART

from astar_planner import Pilot
from astar_planner.geometry.pose import Pose
from astar_planner.sim import Lidar, Person, SimulatedRobot, World, strollers
from astar_planner.sim.closed_loop import ClosedLoop
from astar_planner.sim.warehouse import GOAL, warehouse

BRISK = {"max_speed_m_s": 1, "acceleration_m_s2": 1}
STRAIGHT = line((3, 4), (11, 4))


def among(*people, known=(), **options):
    known = None if known is None else dict(known)
    return Drive(STRAIGHT, motors={"delay_s": 0.1}, people=people, known=known, **BRISK, **options)


def to_the_end(drive):
    return drive.run(30, lambda: drive.robot.pose.distance_to(STRAIGHT[-1]) < 0.1)


@pytest.mark.parametrize("degrees", [30, 90, 150, 180, 225, 300, 0])
def test_it_keeps_clear_of_a_walker_who_would_have_run_into_it(degrees):
    vx, vy = 1.4 * math.cos(math.radians(degrees)), 1.4 * math.sin(math.radians(degrees))
    drive = among(Person(6.4 - 4 * vx, 4 - 4 * vy, vx_m_s=vx, vy_m_s=vy))
    to_the_end(drive)
    assert not drive.robot.contacts and drive.world.time_s < 12.5
    assert drive.event_kinds == ["YIELDING"] and drive.hardest_change_m_s2 < 1 + 1e-6
    turns = np.array(drive.commands)[:, 1]
    assert np.count_nonzero(np.diff(np.sign(turns[abs(turns) > 0.3]))) <= 3  # it does not dither


def test_it_does_not_slow_for_someone_who_walks_behind_it():
    followed = to_the_end(among(Person(0.5, 4, vx_m_s=0.9))).world.time_s
    assert followed == pytest.approx(to_the_end(among()).world.time_s, abs=0.11)


def test_it_follows_a_slow_walker_where_it_cannot_pass():
    walker = Person(5, 4, vx_m_s=0.4)
    drive = among(walker, grid=room(16, 8, (0, 0, 16, 3.55), (0, 4.45, 16, 8))).run(12)
    assert 0.7 < walker.x - drive.robot.pose.x < 2 and not drive.robot.contacts


def test_without_surroundings_it_stays_on_its_path_and_keeps_its_distance():
    drive = among(Person(7, 4.3), known=None).run(10)
    assert np.abs(np.array(drive.poses)[:, 1] - 4).max() < 0.07
    assert 0.2 < drive.robot.pose.distance_to((7, 4.3)) - 0.47 < 0.5


def test_a_swerve_does_not_cross_forbidden_floor():
    edge = line((2, 3.65), (12, 3.65))[:, :2]
    drive = to_the_end(among(Person(12, 4.1, vx_m_s=-1), known={"obstacles": edge}))
    assert np.min(drive.poses, axis=0)[1] > 3.65 + 0.22 and not drive.robot.contacts


@pytest.mark.parametrize("has_legs", [False, True])
def test_a_pilot_gets_through_people_who_step_aside(rng, has_legs):
    hall = room(12, 9)
    world = World(hall, [SimulatedRobot(Pose(1.5, 4.5), delay_s=0.1, braking_m_s2=1)])
    world.people = strollers(world, 8, rng, (6, 4.5), has_legs=has_legs)
    loop = ClosedLoop(world, Pilot(hall, **BRISK), Lidar(noise_m=0.01))
    assert loop.drive_to((10.5, 4.5), within_s=20).status.name == "ARRIVED"
    assert not loop.robot.contacts
    assert "YIELDING" in {event.kind for event in loop.pilot.events}


@pytest.mark.parametrize("from_m", [8, 8.5, 9, 9.5])
def test_it_does_not_wait_in_the_way_of_a_slow_walker_who_comes_out_of_a_narrow_place(from_m):
    grid = room(16, 8, (6, 0, 9, 3.5), (6, 4.5, 9, 8))
    robot = SimulatedRobot(Pose(3, 4), delay_s=0.1, braking_m_s2=1)
    world = World(grid, [robot], people=[Person(from_m, 4, vx_m_s=-0.6)])
    loop = ClosedLoop(world, Pilot(grid, **BRISK), Lidar(noise_m=0.01))
    assert loop.drive_to((11, 4), within_s=25).status.name == "ARRIVED" and not robot.contacts


def test_a_base_that_slides_steps_aside_for_an_overtaker_and_does_not_brake():
    drive = Drive(
        STRAIGHT,
        motors={"delay_s": 0.1},
        people=[Person(0, 4.02, vx_m_s=1.5)],
        known={},
        max_speed_m_s=1,
        motion_model="omnidirectional",
    )
    assert not to_the_end(drive).robot.contacts and drive.world.time_s < 12


@pytest.mark.parametrize("walker_x", [6, 6.7, 7.4, 8.1, 8.3, 8.9, 9.4])
def test_a_dodge_leaves_a_way_on_between_a_crate_and_a_walker(walker_x):
    """The start of the Gazebo trip: the walker comes down the only lane past the crate."""
    grid, truth = warehouse(), warehouse()
    truth.occupancy[20:30, 80:90] = 100
    walker = Person(walker_x, 2.1, vx_m_s=-0.7, has_legs=True)
    world = World(truth, [SimulatedRobot(Pose(1.2, 1.2), delay_s=0.05)], people=[walker])
    loop, yaws = ClosedLoop(world, Pilot(grid, max_speed_m_s=0.8), Lidar(noise_m=0.01)), []
    loop.pilot.go_to(GOAL)
    while loop.robot.pose.x < 6 and world.time_s < 20:
        loop.tick()
        yaws.append(loop.robot.pose.yaw)
    assert loop.robot.pose.x >= 6 and not loop.robot.contacts
    assert np.abs(np.unwrap(yaws)).max() < 2


@pytest.mark.parametrize("view", [math.tau, math.pi])
def test_a_cart_backs_away_from_a_walker_only_a_little_and_only_if_it_sees_behind(view):
    corridor = room(16, 8, (0, 0, 16, 3.55), (0, 4.45, 16, 8))
    drive = among(grid=corridor, footprint=CART)
    drive.lidar = Lidar(field_of_view=view)
    drive.run(3).world.people = [Person(9, 4, vx_m_s=-0.5)]
    x = np.array(drive.run(9, lambda: drive.robot.contacts).poses)[:, 0]
    back_m = (np.maximum.accumulate(x) - x).max()
    assert 0.5 < back_m < 1.3 if view == math.tau else back_m < 0.01


@pytest.mark.parametrize(("crosses_s", "aside_m"), [(3.0, 0.3), (3.2, 0), (3.2, 0.1)])
def test_it_can_stop_short_of_a_walker_who_stops_dead_and_is_wider_than_their_legs(
    crosses_s, aside_m
):
    walker, hall = Person(6, 4 - 1.2 * crosses_s, vy_m_s=1.2, has_legs=True), room(10, 8)
    robot = SimulatedRobot(Pose(2.5, 4), delay_s=0.25, braking_m_s2=1)
    loop = ClosedLoop(
        World(hall, [robot], people=[walker]), Pilot(hall, **BRISK), Lidar(noise_m=0.01)
    )
    loop.pilot.go_to((8, 4))
    while loop.pilot.is_busy and loop.world.time_s < 7:
        walker.vy_m_s *= walker.y < 4 + aside_m
        loop.tick()
    assert not robot.contacts


@pytest.mark.parametrize("y", [2.2, 2.6])
def test_it_passes_wide_of_the_legs_of_someone_who_stopped_seconds_ago(y):
    walker, hall = Person(4, 0.3, vy_m_s=0.8, has_legs=True), room(8, y + 0.8)
    world, gaps_m = World(hall, [SimulatedRobot(Pose(1, y + 0.3))], people=[walker]), []
    pilot = Pilot(hall, max_speed_m_s=0.6, inflation_radius_m=0.35)
    loop = ClosedLoop(world, pilot, Lidar(noise_m=0.01))
    pilot.go_to((7, y + 0.3))
    while pilot.is_busy:
        walker.vy_m_s *= walker.y < y
        loop.tick()
        gaps_m.append(loop.robot.pose.distance_to((walker.x, walker.y)) - 0.25 - 0.22)
    assert pilot.status.name == "ARRIVED" and min(gaps_m) > 0.15 and not len(pilot.movers)


def test_it_does_not_lose_patience_with_someone_whose_body_covers_the_goal():
    walker, hall = Person(6, 0.5, vy_m_s=0.8, has_legs=True), room(8, 6)
    world = World(hall, [SimulatedRobot(Pose(2, 3))], people=[walker])
    loop = ClosedLoop(world, Pilot(hall, give_up_after_s=15, **BRISK), Lidar(noise_m=0.01))
    loop.pilot.go_to((6, 3))
    while loop.pilot.is_busy:
        walker.vy_m_s *= walker.y < 2.58
        loop.tick()
    assert not loop.robot.contacts and loop.robot.pose.distance_to((6, 3)) < 1


def told_of(pilot, person):
    """Whether the follower is told of someone there."""
    movers = pilot.navigator.surroundings().movers
    return bool((np.hypot(*(movers[:, :2] - (person.x, person.y)).T) < 0.6).any())


def standing_among(*people, boxes=(), lidar=None):
    hall = room(12, 10, *boxes)
    world = World(hall, [SimulatedRobot(Pose(2, 5))], people=list(people))
    return ClosedLoop(world, Pilot(hall), lidar or Lidar(720, noise_m=0.01))


@pytest.mark.parametrize("has_legs", [False, True])
def test_a_walker_is_expected_to_come_out_from_behind_a_pillar(has_legs):
    walker = Person(5, 1, vy_m_s=0.9, has_legs=has_legs)
    loop, told, seen = standing_among(walker, boxes=[(4, 4.3, 4.3, 5.7)]), [], []
    while walker.y < 7.5:
        loop.tick()
        told += [told_of(loop.pilot, walker)] * (walker.y > 3)
        seen += [len(loop.pilot.movers)] * (5.2 < walker.y < 5.7)
    assert all(told) and not any(seen)


def test_a_walker_who_has_vanished_in_plain_view_is_soon_forgotten():
    loop = standing_among(walker := Person(5, 1, vy_m_s=0.9))
    for _ in range(42):
        walker.is_present = loop.world.time_s < 3
        loop.tick()
    assert len(loop.pilot.navigator.surroundings().movers) == 0


def test_someone_who_has_stopped_keeps_their_body_while_the_robot_looks_away():
    walker = Person(4, 4.2, vy_m_s=0.8, has_legs=True)
    loop = standing_among(walker, lidar=Lidar(360, math.pi, noise_m=0.01))
    for tick in range(120):
        walker.vy_m_s *= walker.y < 5
        loop.tick()
        if tick in (30, 80):  # a whole turn, in two halves
            loop.pilot.spin(math.pi)
    marks = loop.pilot.navigator.world.costmap.obstacles.marks["point"]
    assert math.cos(loop.robot.pose.yaw) > 0.9 and marks[:, 0].min() < walker.x - 0.2


@pytest.mark.parametrize(("others", "is_told"), [(6, True), (1, False)])
def test_in_a_crowd_a_newcomer_is_heeded_before_being_seen_to_move(others, is_told):
    crowd = [Person(3 + number, 9 - number / 2, vx_m_s=0.8) for number in range(others)]
    loop = standing_among(*crowd, newcomer := Person(3, 2, is_present=False))
    for _ in range(28):
        newcomer.is_present = loop.world.time_s > 2.5
        loop.tick()
    assert told_of(loop.pilot, newcomer) == is_told


def test_a_hidden_walker_is_not_expected_to_come_through_a_wall():
    walker = Person(5, 9.5, vy_m_s=-1)
    loop = standing_among(walker, boxes=[(3.3, 5.6, 12, 5.7), (3.3, 5.6, 3.4, 6.1)])
    while walker.y > 6:
        loop.tick()
        assert told_of(loop.pilot, walker) or not 7.8 < walker.y < 8.2
    assert not told_of(loop.pilot, walker)
