"""A Nav2 file may list sensors that the robot lacks, as linorobot2's does."""

import pytest
from bench import Bench
from scenes import room

from astar_planner.navigator import State
from astar_planner.ros.nav2.settings import PlannerServerSettings
from astar_planner.sim import Lidar


@pytest.fixture
def bench():
    """Of three sensors, the robot has only 'scan'."""
    bench = Bench(room(6, 4), (1, 2))
    topics = {"scan_topics": "scan rear", "cloud_topics": "points"}
    bench.navigator.configure(PlannerServerSettings(**topics, optional_topics="scan rear points"))
    return bench


def test_they_are_left_out_by_name_once_another_works(bench):
    waiting = bench.tick(scans=False)
    assert waiting.status is State.NO_SCAN and waiting.message.count("No scan on") == 3
    decision = bench.go(5, 2)
    bench.assert_clear(decision)
    assert "Nobody publishes 'rear'" in decision.message and "'points'" in decision.message


def test_the_only_one_that_worked_is_still_required(bench):
    bench.tick()
    assert bench.tick(15, scans=False).status is State.STALE_SCAN


def test_one_that_falls_silent_is_required(bench):
    bench.lidars["rear"] = Lidar()
    assert bench.tick().status is State.IDLE
    del bench.lidars["rear"]
    decision = bench.tick(15)
    assert decision.status is State.STALE_SCAN and "last scan on 'rear'" in decision.message


def test_one_that_has_a_publisher_is_required(bench):
    bench.navigator.world.inputs.expect("points")
    decision = bench.tick()
    assert decision.status is State.NO_SCAN and "No scan on 'points'" in decision.message


def test_one_whose_messages_are_refused_is_required(bench):
    bench.navigator.on_bad_scan("rear", State.BAD_SCAN, "It is tilted.")
    assert bench.tick().status is State.BAD_SCAN
