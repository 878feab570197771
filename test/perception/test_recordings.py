"""Excerpts of real robots' recordings, through a Pilot that only watches."""

import dataclasses
import math

import numpy as np
import pytest
from replays import Step, read, replay, with_walkers

from astar_planner import Pilot
from astar_planner.geometry.pose import Pose

pytest.importorskip("rosbags")
ROBOTS = "wheelchair_empty", "pioneer", "neato", "turtlebot3", "turtlebot4", "freiburg"


def excerpt(data, name, for_s):
    grid, steps = read(data / "recordings" / name)
    start_s = steps[0].odometry.stamp_s
    return grid, [step for step in steps if 0 <= step.odometry.stamp_s - start_s < for_s]


@pytest.mark.parametrize("with_map", [False, True])
@pytest.mark.parametrize("name", ROBOTS)
def test_walls_stand_still_and_a_working_lidar_is_believed(data, name, with_map):
    counts = replay(*excerpt(data, name, 30), with_map)
    assert counts["on_wall"] <= (0.03 if with_map else 0.1) * counts["scans"]
    assert counts["stopped"] == 0 and counts["scans"] > 100
    if name == "wheelchair_empty":
        assert counts["near"] <= 0.05 * counts["scans"]


@pytest.mark.parametrize("with_map", [False, True])
def test_labelled_walkers_in_dark_trousers_are_tracked(data, with_map):
    counts = replay(*excerpt(data, "wheelchair_people", 36), with_map)
    assert counts["tracked"] >= 0.55 * counts["walkers"] > 30


@pytest.mark.parametrize("name", ["wheelchair_empty", "turtlebot3", "turtlebot4"])
def test_legs_that_are_drawn_into_real_scans_are_tracked(data, name, rng):
    grid, steps = excerpt(data, name, 25)
    counts = replay(grid, with_walkers(grid, steps, rng), with_map=False)
    assert counts["tracked"] > 0.75 * counts["walkers"] > 20


def statuses(grid, steps):
    found = []
    replay(grid, steps, True, lambda pilot, *_: found.append(pilot.status.name))
    return found


@pytest.mark.parametrize("error", [Pose(3, 0), Pose(0, 0, 1), Pose(0, 0, math.pi)], ids=str)
@pytest.mark.parametrize("name", ["wheelchair_empty", "turtlebot3"])
def test_a_wrong_pose_is_lost_until_it_is_mended(data, name, error):
    grid, steps = excerpt(data, name, 8)
    start, half = steps[5].on_map, len(steps) // 2
    shift = start.apply(error).apply(start.inverse())
    for at, step in enumerate(steps[:half]):
        wrong = step.odometry._replace(correction=shift.apply(step.odometry.correction or shift))
        steps[at] = Step(wrong, step.scan)
    found, scans = statuses(grid, steps), sum(step.scan is not None for step in steps[:half])
    assert set(found[10:scans]) == {"LOST"} and "LOST" not in found[scans + 10 :]


def test_a_real_lidar_whose_front_dies_as_it_turns_is_blind(data):
    grid, steps = excerpt(data, "turtlebot4", 14)
    for at, step in enumerate(steps):
        if step.scan and at > len(steps) // 2:
            is_ahead = np.cos(step.scan.angles + step.scan.mount.yaw) > 0.8
            ranges = np.where(is_ahead, math.inf, step.scan.ranges)
            steps[at] = Step(step.odometry, dataclasses.replace(step.scan, ranges=ranges))
    found = statuses(grid, steps)
    assert "BLIND" not in found[: len(found) // 2] and set(found[-20:]) == {"BLIND"}


def test_the_neato_that_has_never_seen_ahead_says_so_and_will_not_drive(data):
    grid, steps = excerpt(data, "neato", 25)
    pilot = Pilot(grid, robot_radius_m=0.17)
    for step in steps:
        pilot.step(step.odometry.stamp_s, step.on_map, step.scan)
    assert pilot.status.name == "IDLE" and "never had a return ahead" in pilot.message
    assert pilot.navigator.world.inputs.blindness(0.0).status.name == "BLIND"
