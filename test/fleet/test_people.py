"""Fleet robots with lidars, among people who stand and walk."""

import math

import numpy as np
import pytest
from fleet_site import Site, aisle_site
from scenes import room

from astar_planner import InputError, Scan, Status
from astar_planner.fleet import Coordinator, RobotState
from astar_planner.sim import Person

ONE_DOOR = room(8, 4, (3.9, 0, 4.1, 1.5), (3.9, 2.5, 4.1, 4))
TWO_DOORS = room(8, 6, (3.9, 0, 4.1, 1), (3.9, 2, 4.1, 4.2), (3.9, 5.2, 4.1, 6))
STOPS = {RobotState.YIELDING, RobotState.HALTING, RobotState.STALLED, RobotState.BLIND}


def stops_of(site, name):
    return {state for robot, state in site.states if robot == name} & STOPS


def test_four_robots_finish_with_one_person_standing_and_another_walking():
    site = aisle_site(seed=2, drifts=True)
    site.until_arrived(within_m=0.15)
    standing, walker = site.world.people
    assert site.least_gaps_m[standing] > 0.3 and site.least_gaps_m[walker] > 0.3
    assert {state for _, state in site.states} & STOPS == {RobotState.YIELDING, RobotState.HALTING}


@pytest.mark.parametrize("has_legs", [True, False])
def test_a_robot_goes_widely_round_someone_who_stands(has_legs):
    person = Person(4, 2, has_legs=has_legs)
    site = Site(room(7, 4), {"a": (1, 2)}, {"a": (6, 2)}, [person], lidars="a")
    assert "stands in its way at (3." in site.until_state("a", RobotState.HALTING)
    site.until_arrived()
    assert site.least_gaps_m[person] > 0.35 and site.world.time_s < 25


def test_a_walker_is_waited_for_and_no_schedule_changes():
    walker = Person(3.2, 0.5, vy_m_s=0.7, has_legs=True)
    goals = {"a": (6, 3.5), "b": (6, 9)}
    site = Site(room(10, 12), {"a": (1, 3.5), "b": (9, 9, 3.14)}, goals, [walker], lidars="ab")
    ways = {name: site.coordinator.way_ahead(name) for name in goals}
    assert "moves at (3." in site.until_state("a", RobotState.YIELDING)
    site.until(lambda: walker.y > 5.5)
    for name, way in ways.items():
        left = site.coordinator.way_ahead(name)
        assert left == way[-len(left) :]
    site.until_arrived()
    assert site.least_gaps_m[walker] > 0.45
    assert stops_of(site, "a") == {RobotState.YIELDING} and not stops_of(site, "b")


def test_the_fleets_own_robots_are_no_obstacles():
    starts, goals = {"a": (1, 2), "b": (7, 2, 3.14)}, {"a": (7, 1), "b": (1, 1)}
    site = Site(ONE_DOOR, starts, goals, lidars="ab")
    site.until_arrived()
    assert not stops_of(site, "a") | stops_of(site, "b")


def test_what_one_robot_sees_standing_is_an_obstacle_to_one_without_a_lidar_until_seen_gone():
    person = Person(4, 1.5, has_legs=True)
    site = Site(TWO_DOORS, {"eyes": (2, 0.6), "a": (3, 3)}, {}, [person], lidars=["eyes"])
    site.run(2)
    site.coordinator.on_goal("a", (6, 1.2))
    site.tick()
    assert np.max(site.coordinator.way_ahead("a"), axis=0)[1] > 4.2
    site.coordinator.on_goal("a", None)
    person.is_present = False
    site.run(3)
    site.coordinator.on_goal("a", (6, 1.2))
    site.tick()
    assert np.max(site.coordinator.way_ahead("a"), axis=0)[1] < 3.2


def test_a_robot_waits_well_back_from_someone_in_the_only_door_and_says_so():
    person = Person(4, 2, has_legs=True)
    site = Site(ONE_DOOR, {"a": (1, 2)}, {"a": (5.5, 2)}, [person], lidars="a")
    assert "has seen standing at (" in site.until_state("a", Status.NO_PATH)
    site.run(8)
    assert site.orders["a"].state is Status.NO_PATH and site.least_gaps_m[person] > 1
    person.is_present = False
    site.until_arrived()


def test_a_robot_goes_to_look_at_what_nobody_has_seen_for_a_while():
    person, starts = Person(4, 2, has_legs=True), {"eyes": (6, 2.8), "a": (3.4, 0.5)}
    grid = room(8, 4, (3.9, 0, 4.1, 1.5), (3.9, 2.5, 4.1, 4), (2.5, 1, 4, 1.1))
    site = Site(grid, starts, {}, [person], lidars=starts)
    site.run(2)
    del site.lidars["eyes"]
    person.is_present = False
    site.coordinator.on_goal("a", (5, 2))
    site.until_state("a", Status.NO_PATH, seconds=1)
    site.until_arrived({"a": (5, 2)})


def test_a_goal_that_stays_blocked_ends_and_the_robot_does_not_set_off_later():
    person = Person(4, 2, has_legs=True)
    site = Site(ONE_DOOR, {"a": (2, 2)}, {"a": (6, 2)}, [person], lidars="a", give_up_after_s=6)
    assert "NO_PATH: Something" in site.until_state("a", RobotState.GAVE_UP, seconds=10)
    person.is_present, driven_m = False, site.robots["a"].driven_m
    site.run(4)
    assert site.orders["a"].state is RobotState.GAVE_UP and site.robots["a"].driven_m == driven_m
    site.coordinator.on_goal("a", (6, 2))
    site.until_state("a", RobotState.DRIVING, seconds=1)


@pytest.mark.parametrize("fault", ["silent_during", "frozen_during"])
def test_a_robot_whose_lidar_fails_stops_until_it_works_again(fault):
    site = Site(room(6, 3), {"a": (1, 1.5)}, {"a": (4, 1.5)}, lidars="a")
    setattr(site.lidars["a"], fault, (1, 4))
    assert "scan" in site.until_state("a", RobotState.BLIND, seconds=3)
    assert len(site.orders["a"].poses) == 0
    site.until_arrived()


def test_scans_on_another_clock_are_remarked_on_and_stop_nobody():
    coordinator = Coordinator(["a"])
    coordinator.on_map(ONE_DOOR)
    coordinator.on_goal("a", (6, 2))
    for now_s in (500, 500.1):
        coordinator.on_pose("a", (1, 2), now_s)
        coordinator.on_scan("a", Scan([1.0] * 90, 0, math.tau / 90, stamp_s=now_s - 400))
        order = coordinator.step(now_s)["a"]
    assert order.state is RobotState.DRIVING and "behind this node's clock" in order.message
    with pytest.raises(InputError, match="needs a Scan"):
        coordinator.on_scan("a", [1.0])
