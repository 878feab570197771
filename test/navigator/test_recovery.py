"""No way on: someone in a corridor, a shut door, a dead end, or a follower that is held up."""

import math

import numpy as np
import pytest
from scenes import room
from swept import CART, ROBOTS
from trips import Drive

from astar_planner import Pilot
from astar_planner.geometry.pose import Pose
from astar_planner.sim import LIDARS, Lidar, Person, SimulatedRobot, World
from astar_planner.sim.closed_loop import ClosedLoop
from astar_planner.sim.robot import BASES

CORRIDOR = room(11, 4, (3, 0, 8, 1.55), (3, 2.45, 8, 4))
DOOR = room(11, 4, (5.4, 0, 5.6, 1.55), (5.4, 2.45, 5.6, 4))
BRISK = {"max_speed_m_s": 0.8, "acceleration_m_s2": 1.0}


def meet(grid, speed_m_s, head_start_m=0.0):
    """Two robots swap ends. Returns their pilots, the world, and every status that they had."""
    starts = Pose(1 + head_start_m, 2, 0), Pose(10, 2, np.pi)
    world = World(grid, [SimulatedRobot(start, delay_s=0.1) for start in starts])
    pilots = [Pilot(grid, max_speed_m_s=speed_m_s, acceleration_m_s2=1) for _ in starts]
    lidar, statuses = Lidar(noise_m=0.01), set()
    for pilot, goal in zip(pilots, [(10, 3), (1, 1)], strict=True):
        pilot.go_to(goal)
    while any(pilot.is_busy for pilot in pilots) and world.time_s < 150:
        for pilot, robot in zip(pilots, world.robots, strict=True):
            robot.command(pilot.step(world.time_s, robot.pose, lidar.scan(world, robot)))
            statuses.add(pilot.status.name)
        world.step(0.1)
    return pilots, world, statuses


@pytest.mark.parametrize(("grid", "speed_m_s"), [(CORRIDOR, 1), (DOOR, 0.5)], ids=["hall", "door"])
def test_two_robots_that_meet_head_on_both_get_through(grid, speed_m_s):
    pilots, world, statuses = meet(grid, speed_m_s)
    assert [pilot.status.name for pilot in pilots] == ["ARRIVED"] * 2 and "YIELDING" in statuses
    assert not any(robot.contacts for robot in world.robots)


class Insistent(Person):
    """Walks west along the corridor, and stands whenever the robot is in the way."""

    def walk(self, world, seconds):
        x, y, _ = world.robots[0].pose
        self.vx_m_s = 0 if 0 < self.x - x < 1 and abs(y - self.y) < 0.52 else -0.8 * (self.x > 0.5)
        super().walk(world, seconds)


def test_it_backs_out_of_a_corridor_for_a_person_who_does_not():
    person = Insistent(9, 2)
    world = World(CORRIDOR, [SimulatedRobot(Pose(3.5, 2), delay_s=0.1)], people=[person])
    loop = ClosedLoop(world, Pilot(CORRIDOR, max_speed_m_s=0.8, acceleration_m_s2=1))
    assert loop.drive_to((10, 2), within_s=90).status.name == "ARRIVED"
    assert not loop.robot.contacts and person.x < 3


def test_giving_way_ends_although_the_controller_stops_short_of_the_passing_place():
    drive = Drive(CORRIDOR, (3.5, 2), people=[Insistent(9, 2)], **BRISK)
    follow = drive.pilot.follower.follow

    def follow_short(poses):
        is_aside = len(poses) and poses[-1, 0] < 9
        follow(poses[: max(len(poses) - 5, 0)] if is_aside else poses)

    drive.pilot._loop._follow = follow_short
    trip = drive.trip((10, 2), within_s=90)
    assert trip.ending == "ARRIVED" and trip.statuses["YIELDING"] and not drive.robot.contacts


def test_it_drives_up_to_each_automatic_door_and_so_opens_it():
    places = range(3, 18, 3)
    grid = room(19, 3, *((x, y, x + 0.1, y + 1) for x in places for y in (0, 2)))
    drive = Drive(grid, (0.5, 1.5), truth=grid.with_occupancy(grid.occupancy), **BRISK)

    def work_the_doors():
        for x in places:
            is_shut = drive.robot.pose.distance_to((x, 1.5)) > 1.2
            drive.world.truth.occupancy[20:40, 20 * x : 20 * x + 2] = 100 * is_shut

    work_the_doors()
    trip = drive.trip((18, 1.5), each=work_the_doors)
    assert trip.ending == "ARRIVED" and not drive.robot.contacts


def test_it_waits_before_a_door_that_stays_shut():
    drive = Drive(DOOR, (1, 2), room(11, 4, (5.4, 0, 5.6, 4)), give_up_after_s=15, **BRISK)
    trip = drive.trip((10, 2))
    assert trip.ending == "GAVE_UP" and "obstacle in the scan" in drive.pilot.message
    assert 0.5 < 5.4 - drive.robot.pose.x < 1.2 and trip.driven_m < 4


@pytest.mark.parametrize("has_another_way", [True, False])
def test_a_door_that_only_the_follower_finds_too_narrow(has_another_way):
    """Its frame stands 9 cm proud on each side, which the planner puts down to pose error."""

    def flat(proud_m):
        walls = (0, 0.7 + proud_m), (1.3 - proud_m, 3.5), (4.5 if has_another_way else 3.5, 5)
        return room(6, 5, *((2.8, low, 3.2, high) for low, high in walls))

    drive = Drive(flat(0), (1, 1), flat(0.1), wall_tolerance_m=0.15, give_up_after_s=20, **BRISK)
    trip = drive.trip((5, 1))
    assert trip.ending == ("ARRIVED" if has_another_way else "GAVE_UP") and not drive.robot.contacts
    assert has_another_way or drive.robot.pose.distance_to((2.8, 1)) < 0.6
    costmap = drive.pilot.navigator.world.costmap.master
    assert (costmap.costs[16:24, 50:70].min(axis=0) < 253).all()  # the next goal may try it again


@pytest.mark.parametrize(("degrees", "ending"), [(270, "GAVE_UP"), (360, "ARRIVED")])
def test_a_cart_backs_far_out_of_a_dead_end_only_if_it_sees_behind(degrees, ending):
    aisle = room(9, 4, (3, 0, 9, 1.55), (3, 2.45, 9, 4))
    lidar = Lidar(degrees, math.radians(degrees), noise_m=0.01)
    drive = Drive(aisle, (1.5, 2), lidar=lidar, footprint=CART, give_up_after_s=8, **BRISK)
    assert drive.trip((7.5, 2, 0)).ending == "ARRIVED"
    trip = drive.trip((1.5, 1, 3))
    assert trip.ending == ending and not drive.robot.contacts
    assert degrees == 360 or (trip.driven_m < 2 and "allow_reversing" in drive.pilot.message)


@pytest.mark.parametrize(("degrees", "ending"), [(270, "GAVE_UP"), (360, "ARRIVED")])
def test_allow_reversing_does_not_send_a_cart_far_into_what_it_cannot_see(degrees, ending):
    lidar, cart = Lidar(degrees, math.radians(degrees)), {"footprint": CART, "give_up_after_s": 3}
    drive = Drive(room(9, 1), (7, 0.5), lidar=lidar, allow_reversing=True, **cart, **BRISK)
    assert drive.trip((6, 0.5, 0)).ending == "ARRIVED"
    trip = drive.trip((2, 0.5, 0))
    assert trip.ending == ending and not drive.robot.contacts
    assert degrees == 360 or (
        trip.driven_m < 0.1 and "no sensor looks behind" in drive.pilot.message
    )


@pytest.mark.parametrize(
    "body", [ROBOTS["car"], {"footprint": CART, "motion_model": "omnidirectional"}]
)
def test_with_no_sensor_behind_it_goes_round_to_a_goal_behind_it(body):
    body = {**body, "algorithm": "lattice", "allow_reversing": True}
    drive = Drive(room(10, 8), (6.5, 4), lidar=Lidar(180, math.pi), **body, **BRISK)
    trip = drive.trip((3.5, 4, 0))
    assert trip.ending == "ARRIVED" and -0.1 * trip.track[:, 3].clip(max=0).sum() < 1.5


def test_a_cart_that_is_planned_for_as_a_disc_drives_off_from_beside_a_wall():
    drive = Drive(room(8, 6), (2, 0.5), footprint=CART, algorithm="theta", **BRISK)
    assert drive.trip((6, 4, 0)).ending == "ARRIVED" and not drive.robot.contacts


@pytest.mark.parametrize("allow_reversing", [False, True])
def test_a_car_that_has_stopped_askew_before_a_door_backs_up_and_tries_again(allow_reversing):
    car = {**ROBOTS["car"], "algorithm": "lattice", "allow_reversing": allow_reversing}
    drive = Drive(DOOR, (2, 2), **car, **BRISK)
    assert drive.trip((4.55, 2.2, 0.45)).ending == "ARRIVED"
    trip = drive.trip((8, 2, 0))
    assert trip.ending == "ARRIVED" and trip.track[:, 3].min() < -0.1 and not drive.robot.contacts


@pytest.mark.parametrize("yaw", [-0.8, -1.5])
def test_a_skid_steer_base_steps_back_from_a_wall_that_its_turn_would_slide_it_into(yaw):
    drive = Drive(room(6, 4), (2, 0.41, yaw), robot_radius_m=0.3, max_speed_m_s=0.6)
    vars(drive.robot).update(BASES["skid_steer"])
    assert drive.trip((4, 2), within_s=30).ending == "ARRIVED" and not drive.robot.contacts
    assert not any("emergency stop" in event.cause for event in drive.pilot.events)


def test_a_disc_backs_out_of_a_gap_that_noise_has_closed_ahead_and_behind():
    walls = (3, 0, 3.6, 0.65), (3, 1.35, 3.6, 3)
    drive = Drive(room(7, 4), (2, 1), room(7, 4, *walls), give_up_after_s=15, **BRISK)
    assert drive.trip((3.3, 1, 0)).ending == "ARRIVED"
    drive.world.posts = np.array([[3.05, 1.29, 0.03], [3.55, 1.29, 0.03], [3.55, 0.8, 0.08]])
    trip = drive.trip((6, 1))
    assert trip.ending == "ARRIVED" and trip.statuses["BACKING_OUT"] and not drive.robot.contacts


def test_it_does_not_give_way_to_a_mover_that_lasted_two_scans():
    drive = Drive(DOOR, (4.4, 2), room(11, 4, (5.4, 0, 5.6, 4)), **BRISK)
    world = drive.pilot.navigator.world
    world.movers = lambda now_s: np.array(
        [[5.5, 2, -2, 0, 0.25, 1]] * (0.25 < now_s < 0.45)
    ).reshape(-1, 6)
    assert not drive.trip((10, 2), within_s=12).statuses["YIELDING"]


@pytest.mark.parametrize(("y", "yaw"), [(0.365, 0), (3.635, 0), (0.365, 3)])
def test_a_skid_steer_base_gets_away_from_a_wall_close_beside_it(y, yaw):
    drive = Drive(room(6, 4), (3, y, yaw), robot_radius_m=0.3, max_speed_m_s=0.6)
    vars(drive.robot).update(BASES["skid_steer"])
    base = drive.pilot.follower.base
    base.traits = base.traits._replace(pivot_m=0.1, turn_gain=0.45, response_s=0.2)
    assert drive.trip((3, 2), within_s=40).ending == "ARRIVED" and not drive.robot.contacts


def walking_to(person, y, stands_s):
    """What to call at each tick, so that someone who walks along y stops there for a while."""
    pace_m_s, stood = person.vy_m_s, []

    def each():
        stood.extend([True] * (person.y >= y))
        person.vy_m_s = 0 if 0 < len(stood) < 10 * stands_s else pace_m_s

    return each


def test_it_does_not_turn_back_to_look_at_someone_who_pauses_on_the_goal():
    person = Person(5, 1, vy_m_s=1, has_legs=True)
    drive = Drive(room(10, 9), (1, 4.5), people=[person], max_speed_m_s=1)
    trip = drive.trip((5, 4.5), each=walking_to(person, 4.5, 4))
    assert trip.ending == "ARRIVED" and trip.statuses["LOOKING"] and not drive.robot.contacts
    assert np.ptp(np.unwrap(trip.track[:, 2])) < 3


def test_a_robot_that_is_in_nobodys_way_does_not_move_to_make_way():
    person = Person(3, 2.5, vy_m_s=1, has_legs=True)
    grid = room(6, 10, (0, 4.9, 2.55, 5.1), (3.45, 4.9, 6, 5.1))
    drive, speeds = Drive(grid, (3, 9, -1.57), people=[person], max_speed_m_s=0.6), []
    walk = walking_to(person, 5, math.inf)

    def each():
        walk()
        if drive.pilot.status.name == "YIELDING" and drive.world.time_s > 7:
            speeds.append(drive.robot.velocity.speed_m_s)

    drive.trip((3, 1), within_s=25, each=each)
    assert speeds and max(speeds) < 0.1 and not drive.robot.contacts


@pytest.mark.parametrize("off_s", [56.8, 57.4, 58.0])
def test_an_emergency_stop_that_is_released_just_in_time_does_not_end_the_goal(off_s):
    drive = Drive(room(8, 4), (1, 2))
    drive.robot.stopped_during = 3, 3 + off_s
    assert drive.trip((3, 2)).ending == "ARRIVED"


@pytest.mark.parametrize("seed", range(2))
def test_a_cart_leaves_a_box_alongside_that_noise_has_put_within_its_body(seed):
    lidar = Lidar(**LIDARS["rplidar"], rng=np.random.default_rng(seed))
    cart = {"footprint": [[0.6, 0.25], [-0.6, 0.25], [-0.6, -0.25], [0.6, -0.25]], **BRISK}
    drive = Drive(room(7, 5), (2, 2.305), room(7, 5, (1.5, 1, 2.5, 2)), lidar, **cart)
    trip = drive.trip((5, 3.5), within_s=40)
    assert trip.ending == "ARRIVED" and trip.statuses["BACKING_OUT"] and not drive.robot.contacts
