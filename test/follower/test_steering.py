"""Keeping to a path, and arriving, on bases that answer late."""

import math

import numpy as np
import pytest
import swept
from drives import Drive, line
from scenes import room

from astar_planner.follower import FollowerStatus
from astar_planner.geometry.pose import Pose

STRAIGHT = line((2, 4), (9, 4))


@pytest.mark.parametrize("speed", [0.25, 1.5])
@pytest.mark.parametrize(("delay_s", "lag_s"), [(0, 0), (0.4, 0), (0.2, 0.2), (0, 0.3)])
def test_it_is_steady_with_a_delay_that_nobody_told_it_about(rng, speed, delay_s, lag_s):
    motors = {"delay_s": delay_s, "lag_s": lag_s}
    drive = Drive(STRAIGHT, start=(2, 4.02, 0.03), motors=motors, max_speed_m_s=speed)
    drive.lidar, drive.localise = None, lambda pose: Pose(*(pose + rng.normal(0, 0.005, 3)))
    drive.finish()
    assert drive.turned_rad < 0.3
    assert drive.follower.base.traits.response_s == pytest.approx(delay_s + lag_s, abs=0.11)
    assert drive.robot.pose.distance_to((9, 4)) < 0.05 and np.max(drive.poses, axis=0)[0] < 9.02
    assert drive.hardest_change_m_s2 <= 0.5 + 1e-6


def test_slipping_wheels_do_not_pass_for_a_quick_answer_to_braking():
    motors = {"delay_s": 0.3, "lag_s": 0.1, "slip": 0.1}
    drive, guesses_s = Drive(line((2, 4), (14, 4)), motors=motors, max_speed_m_s=1.5).run(5), []
    drive.run(12, lambda: guesses_s.append(drive.follower.base.traits.response_s))
    assert min(guesses_s) >= 0.3 and 13.95 < drive.robot.pose.x < 14.02


def test_a_frozen_pose_leaves_no_false_idea_of_the_base_behind():
    drive = Drive(line((2, 4), (14, 4)), motors={"delay_s": 0.3}, max_speed_m_s=1).run(3)
    learned = drive.follower.base.traits
    drive.localise = lambda _, frozen=drive.robot.pose: frozen
    drive.run(3)
    drive.localise = lambda pose: pose
    assert drive.follower.status.name == "NO_PROGRESS"
    drive.run(30, lambda: drive.follower.status.name != "NO_PROGRESS")
    assert drive.follower.base.traits == learned


def test_it_slows_before_a_bend_and_keeps_to_the_line():
    drive = Drive(line((2, 2), (8, 2), (8, 6)), motors={"delay_s": 0.3}, max_speed_m_s=1.5).finish()
    (x, y, yaws), speeds = np.array(drive.poses).T, np.array(drive.velocities)[:, 0]
    assert np.minimum(abs(x - 8), abs(y - 2)).max() < 0.12
    in_bend = speeds[(yaws > 0.3) & (yaws < 1.2)]
    assert speeds.max() > 1.4 and in_bend[0] < in_bend.min() + 0.06 and in_bend.min() > 0.15


def test_an_empty_path_brakes_along_the_curve_within_the_limit():
    arc = np.linspace(0, 3, 200)
    path = line(*np.column_stack([5 + 2.5 * np.sin(arc), 4 - 2.5 * np.cos(arc)]))
    drive = Drive(path, max_speed_m_s=1).run(3)
    drive.follower.follow(np.empty((0, 3)))
    drive.finish()
    assert drive.follower.status is FollowerStatus.IDLE and drive.hardest_change_m_s2 < 0.5 + 1e-6
    assert drive.robot.pose.distance_to((5, 4)) == pytest.approx(2.5, abs=0.03)
    assert drive.robot.driven_m < 3.1


@pytest.mark.parametrize("robot", [{}, *swept.ROBOTS.values()], ids=["disc", *swept.ROBOTS])
def test_it_arrives_as_precisely_as_asked_even_if_pushed_aside_at_the_end(robot):
    precise = {"arrival_tolerance_m": 0.01, "arrival_tolerance_rad": 0.02, "algorithm": "lattice"}
    motors = {"delay_s": 0.2, "lag_s": 0.1, "slip": 0.05, "turn_slip": 0.1}
    drive = Drive(line((3, 4), (5, 4)), motors=motors, **precise, **robot)
    for push in (Pose(0, 0.02, 0.05), Pose(0.02, 0.03, -0.04)):
        drive.robot.pose = drive.robot.pose.apply(push)
        x, y, yaw = drive.finish().robot.pose
        assert math.hypot(x - 5, y - 4) < 0.01 and abs(yaw) < 0.02


def test_a_path_may_begin_by_backing_out_of_a_dock(rng):
    back = np.linspace((3, 4, math.pi), (4.5, 4, math.pi), 31) + rng.normal(0, 0.004, (31, 3))
    path = np.vstack([back, line(back[-1, :2], (4.5, 6))])
    dock = room(8, 8, (2, 3, 3.6, 3.65), (2, 4.35, 3.6, 5))
    drive = Drive(path, dock, footprint=swept.CART).finish()
    assert drive.robot.pose.distance_to((4.5, 6)) < 0.05 and not drive.robot.contacts


def test_a_path_whose_yaws_are_all_left_at_zero_is_driven_forwards():
    drive = Drive(np.linspace((5, 4, 0), (3, 4, 0), 41)).finish()
    assert np.min(drive.velocities, axis=0)[0] >= 0
    assert drive.robot.pose == pytest.approx((3, 4, 0), abs=0.08)


@pytest.mark.parametrize("motors", [{}, {"delay_s": 0.4}, {"delay_s": 0.1, "lag_s": 0.3}])
def test_it_is_already_slow_when_it_enters_a_slow_zone(motors):
    zone = np.mgrid[8:9.01:0.1, 3:5:0.1, 0.3:1].reshape(3, -1).T
    limits = {"max_speed_m_s": 1.5, "acceleration_m_s2": 1}
    drive = Drive(line((2, 4), (14, 4)), motors=motors, known={"slow_zones": zone}, **limits)
    drive.finish()
    x, speeds = np.array(drive.poses)[:, 0], np.array(drive.velocities)[:, 0]
    assert speeds[x < 8].max() > 1.45 and speeds[x > 9].max() > 1.4
    assert speeds[(x >= 8) & (x <= 9)] == pytest.approx(0.3, rel=0.05)


def test_a_speed_limit_is_reached_gently_and_can_be_lifted():
    drive = Drive(STRAIGHT, max_speed_m_s=1).run(2)
    for limit, speed in ((0.3, 0.3), (None, 1.0)):
        drive.follower.limit_speed(limit)
        assert drive.run(2).robot.velocity.forward_m_s == pytest.approx(speed)
    assert drive.hardest_change_m_s2 < 0.5 + 1e-6
