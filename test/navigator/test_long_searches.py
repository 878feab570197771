"""Searches that go on over several steps, and a clock that counts their work."""

import math
import time

import numpy as np
import pytest
import reference
from scenes import cluttered, room
from swept import CART
from trips import Drive

from astar_planner import Grid, Planner, Settings, Status
from astar_planner.search import Task, WorkStop
from astar_planner.search.core.steps import TURN_S

BRISK = {"max_speed_m_s": 1.0, "acceleration_m_s2": 1.0}
WALL = (40, 0, 40.2, 39.3), (40, 40.7, 40.2, 80)


def in_turns(planner, steps, between=lambda: None):
    """The plan, and how many turns it took. Each is as short as a turn can be."""
    task, turns = Task(steps, planner.stop), 0
    while not task.is_done:
        planner.stop.turn_ends_s, turns = planner.stop.now_s, turns + 1
        task.advance()
        between()
    return task.result, turns


@pytest.mark.parametrize("body", [{}, {"footprint": CART}], ids=["disc", "cart"])
def test_a_robot_that_finds_its_door_shut_brakes_while_the_search_goes_on(body):
    drive = Drive(room(80, 80, *WALL), (35, 40), room(80, 80, (40, 0, 40.2, 80)), **BRISK, **body)
    drive.commands_a_scan, stop, work_s = 1, drive.pilot.navigator.stop, [0]
    trip = drive.trip((45, 40), within_s=12, each=lambda: work_s.append(stop.now_s))
    assert trip.ending == "NO_PATH" and "scan" in drive.pilot.message and not drive.robot.contacts
    assert trip.statuses["PLANNING"] > 5 and np.diff(work_s).max() < 2 * TURN_S


def test_a_search_that_cannot_pause_waits_until_the_robot_stands():
    grid, shut = room(80, 45, *WALL), room(80, 45, (40, 0, 40.2, 45))
    drive = Drive(grid, (35, 40), shut, algorithm="theta", **BRISK)
    drive.commands_a_scan, stop, steps = 1, drive.pilot.navigator.stop, [(0, 0)]
    velocity = lambda: drive.pilot.follower.velocity.forward_m_s  # noqa: E731
    trip = drive.trip((45, 40), within_s=4.5, each=lambda: steps.append((stop.now_s, velocity())))
    work_s, speeds = np.transpose(steps)
    is_long = np.diff(work_s) > 0.06
    assert trip.statuses["NO_PATH"] and is_long.any() and not speeds[:-1][is_long].any()


def test_a_large_costmap_is_widened_for_a_goal_beyond_it_only_once_the_robot_stands():
    drive = Drive(Grid(np.zeros((1100, 1100), np.int8)), (5, 5), **BRISK)
    drive.trip((20, 5), within_s=2)
    drive.pilot.go_to((60, 5))
    costmap = drive.pilot.navigator.world.costmap
    first = costmap.master
    while costmap.master is first:
        was_moving = any(drive.pilot.follower.velocity)
        drive.commands_a_scan = 1
        assert drive.tick() and drive.world.time_s < 5
    assert not was_moving and drive.trip(within_s=2).ending == "APPROACHING"


def test_a_pilot_drives_the_same_on_a_machine_that_stalls(monkeypatch):
    def track():
        truth = room(9, 4, (4, 0, 4.2, 1.6), (4, 2.4, 4.2, 4), (6, 1.8, 6.3, 2.2))
        grid = room(9, 4, (4, 0, 4.2, 1.6), (4, 2.4, 4.2, 4))
        trip = Drive(grid, (1, 1), truth, footprint=CART, **BRISK).trip((8, 2, 0))
        assert trip.ending == "ARRIVED"
        return trip.track

    usual, clock = track(), iter(range(0, 10**9, 100))
    monkeypatch.setattr(time, "perf_counter", lambda: next(clock))
    assert np.array_equal(track(), usual)


@pytest.mark.parametrize("settings", [{}, {"footprint": CART}, {"heuristic_weight": 1.5}], ids=str)
def test_pausing_changes_no_plan(rng, settings):
    grid, paused = Grid(cluttered(rng, 700, 700, 200, 25), 0.05), 0
    grid.occupancy[:650, 350] = 100
    whole, stepped = (Planner(grid, Settings(**settings), WorkStop()) for _ in range(2))
    for start, goal in rng.uniform(
        [(1, 1, -3), (19, 1, -3)], [(16, 9, 3), (34, 9, 3)], (3, 2, 3)
    ).tolist():
        expected = whole.plan(start, goal)
        plan, turns = in_turns(stepped, stepped.plan_in_steps(start, goal))
        assert plan.status is expected.status
        assert plan.cost == pytest.approx(expected.cost, rel=plan.bound - 1 + 1e-9)
        paused += turns > 1
    assert paused


@pytest.mark.parametrize("weight", [1, 1.01])
def test_a_path_is_clear_of_what_appears_while_its_search_is_paused(rng, weight):
    settings = Settings(heuristic_weight=weight)
    planner = Planner(room(60, 60, (30, 0, 30.2, 57)), settings, WorkStop())
    boxes = iter([(1140, 595), (700, 300), (700, 890)])

    def drop_a_box():
        if corner := next(boxes, None):
            planner.update(np.full((20, 20), 100), *corner)

    plan, turns = in_turns(planner, planner.plan_in_steps((2, 10), (58, 10)), drop_a_box)
    assert turns > 3 and plan.status is Status.OK
    reference.assert_clear(plan.poses, planner)
    assert weight > 1 or plan.cost == planner.query((2, 10), (58, 10)).cost < math.inf


def test_a_paused_search_is_cancelled_by_the_next():
    planner = Planner(room(60, 60, (30, 0, 30.2, 57)), stop=WorkStop())
    steps = planner.plan_in_steps((2, 10), (58, 10))
    plan, _ = in_turns(planner, steps, lambda: planner.query((2, 2), (3, 3)))
    assert plan.status is Status.CANCELLED and planner.replan((2, 10)).found
