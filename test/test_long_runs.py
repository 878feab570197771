"""Real logs, whole missions, and many updates."""

import gc
import math
from collections import Counter
from pathlib import Path

import pytest
import reference
from laser_log import LAB_GOAL, empty_lab, play_laser_log
from scenes import room
from unkind_missions import Mission, Missions, public_maps

from astar_planner import Planner, load_map
from astar_planner.navigator import Navigator, NavigatorSettings
from astar_planner.perception.scan import Scan
from astar_planner.sim.warehouse import warehouse


def test_replaying_a_real_laser_log_every_replan_equals_a_fresh_search(data):
    navigator = Navigator(NavigatorSettings(give_up_after_s=86400))
    navigator.on_map(empty_lab())
    goal, planner = LAB_GOAL, navigator.planners.usual
    follower, d_star, judge = (Planner(planner.costmap) for _ in range(3))
    d_star.search.eager = True
    follower.plan((0, 0), goal)
    d_star.plan((0, 0), goal)
    methods, scans, paths = Counter(), 0, 0
    for pose in play_laser_log(data, navigator):
        scans, decision = scans + 1, navigator.decision
        repaired, fresh = follower.replan(pose), judge.plan(pose, goal)
        for plan in (repaired, d_star.replan(pose)):
            assert (plan.status, plan.cost) == (fresh.status, fresh.cost)
            methods[plan.method] += 1
        for poses in (repaired.poses, decision.poses):
            if len(poses):
                paths += 1
                reference.assert_clear(poses[repaired.lead_out :], planner)
    assert scans == 910 and paths > 1400
    assert methods["D* Lite"] > 700 and methods["guided A*"] > 700
    assert follower.search.repair_count > 30


@pytest.mark.parametrize("seed", range(4))
def test_missions_on_our_own_map(seed):
    outcome = Missions(warehouse()).run(seed)
    assert outcome.went_well, outcome


@pytest.mark.parametrize("number", range(12))
def test_a_slice_of_the_missions_on_the_public_maps(data, number):
    missions = Missions(load_map(public_maps(data)[number]))
    for mission in (Mission(missions, seed) for seed in (number, number + 12)):
        outcome = mission.run()
        is_goal_taken = any(
            not person.speed_m_s
            and mission.goal.distance_to((person.x, person.y)) < person.radius_m
            for person in mission.world.people
        )
        assert outcome.is_safe if is_goal_taken else outcome.went_well, outcome


def resident_mb():
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6


def test_memory_stays_flat_over_100000_updates(rng):
    """Map patches under a moving robot, with a scan and a new goal now and then."""
    navigator = Navigator(
        NavigatorSettings(
            robot_radius_m=0.1, inflation_radius_m=0.2, scan_timeout_s=10, give_up_after_s=86400
        )
    )
    navigator.on_map(room(4, 3))
    for update in range(105_000):
        time_s = 1 + update / 10
        if update == 5000:
            settled_mb = resident_mb()
        if update % 20_000 == 0:
            navigator.on_goal((3.6, 1.5))
        if update % 25 == 0:
            navigator.on_scan("scan", Scan(rng.uniform(0.5, 4, 8), 0, 0.1, 0, 5, time_s), time_s)
        navigator.on_patch([[100 * (rng.random() < 0.02)]], *rng.integers((20, 30), (40, 50)))
        if update % 5 == 0:
            navigator.on_pose((0.5, 1.5 + math.sin(time_s / 5), 0), time_s, time_s)
            navigator.step(time_s)
    assert navigator.planners.tree_repairs > 100
    assert resident_mb() - settled_mb < 2


def test_a_robot_that_must_brake_beside_a_pillar_need_not_keep_turning_towards_it(data):
    sandbox = next(file for file in public_maps(data) if file.parent.name == "tb3_sandbox")
    assert Missions(load_map(sandbox)).run(3081, base="drawn", lidar="drawn", walkers=0).went_well


@pytest.mark.parametrize(
    "seed",
    [577, 818],
    ids=[
        "slow steering is not taken for a weak turn",
        "a car goes on when its dead sector recovers",
    ],
)
def test_a_hard_mission(data, seed):
    files = public_maps(data)
    outcome = Missions(load_map(files[seed % len(files)])).run(seed)
    assert outcome.ending == "ARRIVED" and outcome.went_well, outcome
