"""Late, missing and mis-stamped inputs, and settings that change."""

import dataclasses
import math

import numpy as np
import pytest
from bench import Bench
from scenes import room

from astar_planner import InputError, Planner, Settings, Status
from astar_planner.geometry.pose import Pose
from astar_planner.navigator import Navigator, NavigatorSettings, State

EPOCH_S = 1.8e9


@pytest.fixture
def bench():
    bench = Bench(room(8, 4), (1, 2))
    assert bench.go(7, 2).status is Status.OK
    return bench


def scan_of(bench, stamp_s):
    return dataclasses.replace(bench.lidars["scan"].scan(bench.world, bench.robot), stamp_s=stamp_s)


def test_a_scan_waits_for_the_pose_at_its_own_stamp(bench):
    navigator, now_s = bench.navigator, bench.now_s
    bench.solid((3, 1.95, 3.1, 2.05))
    bench.robot.pose = Pose(1.1, 2, 0.3)
    navigator.on_scan("scan", scan_of(bench, now_s + 0.1), now_s + 0.1)
    assert not navigator.step(now_s + 0.1).is_stop and len(bench.marks()) == 0
    navigator.on_pose((1.2, 2, 0.6), now_s + 0.2, now_s + 0.2)
    navigator.step(now_s + 0.2)
    assert np.hypot(*(bench.marks() - (3.025, 2)).T).max() < 0.05


def test_future_dated_poses_cause_no_stop(bench):
    for _ in range(30):
        bench.navigator.on_pose(bench.robot.pose, bench.now_s + 1.1, bench.now_s + 0.1)
        assert not bench.tick(pose=False).is_stop


@pytest.mark.parametrize(
    "missing", [{"pose": False}, {"scans": False}, {"pose": False, "scans": False}], ids=str
)
def test_half_a_second_of_silence_causes_no_stop(bench, missing):
    assert not any(bench.tick(**missing).is_stop for _ in range(5))
    assert not bench.tick().is_stop


@pytest.mark.parametrize(
    ("missing", "status"), [("pose", State.STALE_POSE), ("scans", State.STALE_SCAN)]
)
def test_a_stale_input_stops_the_robot_until_data_returns(bench, missing, status):
    decision = bench.tick(12, **{missing: False})
    assert decision.is_stop and decision.status is status and "1.2 s old" in decision.message
    bench.assert_clear(bench.tick())


def test_a_frozen_stamp_is_stale_however_often_it_is_sent(bench):
    frozen_s = bench.now_s
    for _ in range(15):
        bench.navigator.on_pose(bench.robot.pose, frozen_s, bench.now_s)
        decision = bench.tick(pose=False)
    assert decision.status is State.STALE_POSE


def test_a_paused_clock_makes_nothing_stale(bench):
    assert not any(bench.navigator.step(bench.now_s).is_stop for _ in range(100))


def test_every_missing_input_is_named_from_the_first_step():
    navigator = Navigator(NavigatorSettings(scan_topics="front rear"))
    decision = navigator.step(0.0)
    assert decision.status is State.NO_MAP
    assert all(name in decision.message for name in ("No map", "No pose", "'front'", "'rear'"))


def test_a_goal_sent_before_the_inputs_is_planned_when_they_come():
    bench = Bench(room(8, 4), (1, 2))
    bench.navigator.on_goal((7, 2))
    assert bench.tick(pose=False).status is State.NO_POSE
    bench.assert_clear(bench.tick())


@pytest.mark.parametrize(
    ("now_s", "offset_s", "words"),
    [
        (EPOCH_S, 30, "30.0 s ahead of this node's clock: skew"),
        (EPOCH_S, -4, "4.0 s behind this node's clock: skew"),
        (EPOCH_S, 50 - EPOCH_S, "uptime. Set its driver to stamp"),
        (50, EPOCH_S, "Set its driver to stamp messages with ROS time"),
    ],
)
def test_a_clock_fault_gives_the_offset_and_its_likely_cause(bench, now_s, offset_s, words):
    bench.world.time_s = now_s
    bench.tick()
    bench.go(7, 2)
    bench.navigator.on_scan("scan", scan_of(bench, bench.now_s + offset_s), bench.now_s)
    decision = bench.tick(scans=False)
    assert decision.is_stop and decision.status is State.CLOCK_FAULT and words in decision.message
    bench.assert_clear(bench.tick())


@pytest.mark.parametrize(
    ("now_s", "stamp_s", "words"),
    [(EPOCH_S, 50, "Set use_sim_time to true"), (50, EPOCH_S, "Set use_sim_time to false")],
)
def test_use_sim_time_is_blamed_when_every_input_is_on_another_clock(bench, now_s, stamp_s, words):
    bench.navigator.on_pose(bench.robot.pose, stamp_s, now_s)
    bench.navigator.on_scan("scan", scan_of(bench, stamp_s), now_s)
    problem = bench.navigator.problem(now_s)
    assert problem.status is State.CLOCK_FAULT and problem.message.count(words) == 2


def test_a_looping_bag_ends_the_goal_and_needs_no_restart(bench):
    bench.solid((3, 1, 3.2, 3))
    bench.tick()
    bench.solid((3, 1, 3.2, 3), 0)
    bench.world.time_s = 3.0
    decision = bench.tick()
    assert decision.status is State.TIME_RESET and decision.is_stop and len(bench.marks()) == 0
    assert bench.tick(5).is_stop
    bench.assert_clear(bench.go(7, 2))


def test_a_pose_that_is_not_finite_stops_the_robot(bench):
    bench.navigator.on_pose((math.nan, 0, 0), bench.now_s, bench.now_s)
    assert bench.tick(pose=False).status is State.BAD_POSE
    bench.assert_clear(bench.tick())


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ({"robot_radius_m": -1}, "from 0 to 50"),
        ({"robot_radius_m": math.nan}, "from 0 to 50"),
        ({"robot_radius_m": True}, "a number"),
        ({"robot_radius_m": "0.2"}, "a number"),
        ({"occupied_threshold": 64.5}, "a whole number from 1 to 100"),
        ({"smooth": 1}, "true or false"),
        ({"algorithm": "rrt"}, "one of astar"),
        ({"padding_m": -0.5}, "-1 .automatic. or 0 and up"),
    ],
    ids=str,
)
def test_a_bad_setting_is_refused_with_its_range(setting, words):
    with pytest.raises(InputError, match=words):
        Settings(**setting)


def test_1_is_as_good_as_1_point_0():
    settings = Settings(cost_weight=1, occupied_threshold=50.0)
    assert (repr(settings.cost_weight), repr(settings.occupied_threshold)) == ("1.0", "50")


def test_a_new_setting_applies_to_the_active_goal_and_keeps_the_marks():
    bench = Bench(room(8, 4, (4, 0, 4.2, 1.5)), (2, 2))
    bench.solid((4, 2.5, 4.2, 4))
    assert bench.go(7, 2).status is Status.OK
    bench.navigator.configure(NavigatorSettings(robot_radius_m=0.6))
    assert bench.tick(scans=False).status is Status.NO_PATH
    with pytest.raises(InputError, match="limit of 500"):
        bench.navigator.configure(NavigatorSettings(inflation_radius_m=90))
    assert bench.planner.settings.robot_radius_m == bench.navigator.settings.robot_radius_m == 0.6


def test_refused_settings_leave_the_marks_of_a_sensor_that_they_would_have_removed():
    bench = Bench(room(8, 4), (2, 2))
    bench.solid((4, 0, 4.2, 4))
    assert bench.go(7, 2).status is Status.NO_PATH
    with pytest.raises(InputError, match="limit of 500"):
        bench.navigator.configure(NavigatorSettings(scan_topics="", inflation_radius_m=90))
    assert bench.tick(scans=False).status is Status.NO_PATH
    bench.navigator.configure(NavigatorSettings(scan_topics=""))
    assert bench.tick(scans=False).status is Status.OK


@pytest.mark.parametrize(
    ("settings", "remark"),
    [
        ({"heuristic_weight": 2}, "cannot repair"),
        ({"algorithm": "navmesh"}, "'navmesh', ignores costs and cannot repair"),
    ],
    ids=str,
)
def test_the_status_names_an_algorithm_that_ignores_costs_or_cannot_repair(bench, settings, remark):
    assert "This search" not in bench.tick().message
    bench.navigator.configure(NavigatorSettings(**settings))
    assert remark in bench.tick().message


def test_landmarks_are_built_once_the_map_settles_even_while_scans_change_the_costs(bench):
    for step in range(40):
        bench.navigator.on_patch([[100 * (step % 2)]], 10, 100)
        bench.tick()
        assert not bench.navigator.work_while_idle(bench.now_s)
    for step in range(200):
        bench.solid((3, 1, 3.2, 1.2), 100 * (step % 2))
        bench.tick()
        bench.navigator.work_while_idle(bench.now_s)
    assert bench.planner.space.landmarks is not None


def test_a_shared_costmap_refuses_a_robot_that_it_was_not_inflated_for():
    costmap = Planner(room(2, 2), Settings(robot_radius_m=0.1)).costmap
    assert Planner(costmap).settings.robot_radius_m == 0.1
    with pytest.raises(InputError, match="another robot"):
        Planner(costmap, Settings(robot_radius_m=0.4))


def test_a_footprint_may_be_a_list():
    corners = [[0.3, 0.2], [-0.3, 0.2], [-0.3, -0.2], [0.3, -0.2]]
    assert Settings(footprint=corners).body_radius_m == pytest.approx(0.2)
