"""The simulated base, against the equations of motion."""

import math

import pytest

from astar_planner.follower import Velocity
from astar_planner.geometry.pose import Pose
from astar_planner.sim import SimulatedRobot

STEP_S = 0.05


def drive(robot, velocity, seconds, from_s=0.0):
    for step in range(round(seconds / STEP_S)):
        robot.command(velocity)
        robot.move(STEP_S, from_s + step * STEP_S)
    return robot.pose


@pytest.mark.parametrize("delay_s", [0.0, 0.03, 0.1, 0.37, 0.8])
def test_a_command_acts_exactly_its_delay_later(delay_s):
    robot = SimulatedRobot(Pose(0, 0), delay_s=delay_s, acceleration_m_s2=2.0)
    assert drive(robot, Velocity(1.0), 3).x == pytest.approx(3 - delay_s - 1 / (2 * 2.0))


def test_a_lagging_motor_falls_behind_by_its_time_constant_and_still_comes_to_rest():
    robot = SimulatedRobot(Pose(0, 0), lag_s=0.3, acceleration_m_s2=1e3, braking_m_s2=1e3)
    assert drive(robot, Velocity(1.0), 4).x == pytest.approx(4 - 0.3, abs=2e-3)
    drive(robot, Velocity(), 4)
    assert robot.velocity == Velocity()


@pytest.mark.parametrize("speed", [2.0, -0.7])
def test_weak_brakes_need_the_whole_stopping_distance(speed):
    robot = SimulatedRobot(Pose(0, 0), braking_m_s2=0.5, velocity=Velocity(speed))
    assert drive(robot, Velocity(), 5).x == pytest.approx(speed * abs(speed) / (2 * 0.5))


def test_slipping_wheels_lose_their_share_of_speed_and_of_turn():
    robot = SimulatedRobot(Pose(0, 0), slip=0.1, turn_slip=0.3)
    drive(robot, Velocity(1.0, 1.0), 1)
    assert robot.velocity == pytest.approx((0.9, 0.7, 0))


def test_stopped_motors_ignore_commands_until_they_are_released():
    robot = SimulatedRobot(Pose(0, 0), stopped_during=(1.0, 4.0))
    braked = drive(robot, Velocity(1.0), 2)
    assert drive(robot, Velocity(1.0), 2, from_s=2) == braked
    assert drive(robot, Velocity(1.0), 1, from_s=4).x > braked.x + 0.7


def test_the_motors_stop_when_commands_do():
    robot = SimulatedRobot(Pose(0, 0))
    robot.command(Velocity(0.5))
    for _ in range(20):
        robot.move(STEP_S)
    assert robot.velocity == Velocity()
    assert robot.driven_m == pytest.approx(0.25)


def test_the_trail_retraces_a_turn_through_half_a_circle_without_a_wrap():
    robot = SimulatedRobot(Pose(0, 0, 3.0), velocity=Velocity(1.0, 2.0))
    mount = Pose(0.2, 0.1)
    began = robot.pose.apply(mount)
    drive(robot, robot.velocity, 0.2)
    assert robot.trail(mount, 0.19)[-1] == pytest.approx((0.2, began.x, began.y, 3.0 - math.tau))


def test_each_wheel_has_its_own_dead_band_and_the_faster_one_meets_the_top_speed():
    motors = {"dead_band_m_s": 0.06, "half_track_m": 0.2, "top_speed_m_s": 0.3}
    answers = {(0.05, 0): (0, 0), (0.08, 0.2): (0.06, 0.3), (0.4, 1): (0.2, 0.5)}
    for command, answer in answers.items():
        robot = SimulatedRobot(Pose(0, 0), **motors)
        drive(robot, Velocity(*command), 1)
        assert robot.velocity[:2] == pytest.approx(answer)


def test_a_turn_on_the_spot_leaves_the_pivot_where_it_is():
    pose = drive(SimulatedRobot(Pose(0, 0), pivot_m=0.15), Velocity(0, 1), 2)
    assert pose.apply(Pose(0.15, 0))[:2] == pytest.approx((0.15, 0), abs=1e-3)


def test_a_cars_wheels_swing_at_their_rate():
    robot = SimulatedRobot(Pose(0, 0), turning_radius_m=0.5, steering_rad_s=0.4, wheelbase_m=0.5)
    drive(robot, Velocity(1, 2), 1)
    assert robot.velocity.turn_rad_s == pytest.approx(math.tan(0.4) / 0.5)
