"""A cart that docks nose-in and leaves again, through a Pilot, with delay and a noisy lidar."""

import math

import numpy as np
import pytest
from scenes import room
from swept import CART, JACKAL

from astar_planner import Pilot, Status
from astar_planner.geometry.pose import Pose, wrap_angle
from astar_planner.navigator import State
from astar_planner.navigator.recovery.trail import Trail
from astar_planner.sim import Lidar, Localiser, SimulatedRobot, World
from astar_planner.sim.closed_loop import ClosedLoop

# A bay 0.8 m wide and 1 m deep, with a shelf at its end.
HALL = room(7, 5, (6.5, 0, 7, 5), (5.5, 0, 6.5, 2.1), (5.5, 2.9, 6.5, 5))
DOCK = (5.8, 2.5, 0.0)  # the cart's nose is 0.1 m from the shelf
BRISK_CART = {"footprint": CART, "max_speed_m_s": 1, "acceleration_m_s2": 1, "max_turn_rad_s": 1.5}
PRECISE = {"arrival_tolerance_m": 0.01, "arrival_tolerance_rad": 0.02}


def loop_on(grid, start, seed=0, lidar=(), has_map=True, **parameters):
    pilot = Pilot(grid if has_map else None, **{**BRISK_CART, **parameters})
    robot = SimulatedRobot.described_by(pilot.follower.settings, Pose(*start), delay_s=0.1)
    view = {"beams": 270, "field_of_view": 1.5 * math.pi, **dict(lidar)}
    lidar = Lidar(noise_m=0.01, rng=np.random.default_rng(seed), **view)
    return ClosedLoop(World(grid, [robot]), pilot, lidar)


def drive(loop, goal, within_s=40):
    """The statuses on the way, and how far the robot drove backwards."""
    statuses, backwards_m, deadline_s = set(), 0.0, loop.world.time_s + within_s
    loop.pilot.go_to(goal)
    while loop.pilot.is_busy and loop.world.time_s < deadline_s:
        statuses.add(loop.tick().status)
        backwards_m -= 0.1 * min(loop.robot.velocity.forward_m_s, 0)
    assert loop.robot.contacts == []
    return statuses, backwards_m


def assert_precisely_at(loop, goal):
    assert loop.pilot.status is State.ARRIVED, loop.pilot.message
    assert loop.robot.pose.distance_to(goal) <= 0.01
    assert abs(wrap_angle(loop.robot.pose.yaw - goal[2])) <= 0.02


@pytest.mark.parametrize("seed", range(20))
def test_a_cart_docks_within_a_centimetre_and_leaves_again(seed):
    rng = np.random.default_rng(seed)
    start, away = rng.uniform((3, 1.5, -math.pi), (4, 3.5, math.pi), (2, 3)).tolist()
    loop = loop_on(HALL, start, seed, algorithm=["astar", "lattice"][seed % 2], **PRECISE)
    drive(loop, DOCK)
    assert_precisely_at(loop, DOCK)
    statuses, backwards_m = drive(loop, away)
    assert_precisely_at(loop, away)
    # It can first turn when its nose is about to leave the bay.
    assert State.BACKING_OUT in statuses and 0.5 < backwards_m < 1.5


@pytest.mark.parametrize("footprint", [CART, JACKAL, ""])
def test_a_lattice_robot_meets_tight_tolerances_on_open_floor(footprint):
    loop = loop_on(room(6, 5), (1, 1, 0), algorithm="lattice", footprint=footprint, **PRECISE)
    for goal in [(3, 2, 1.0), (2, 3.5, -2.5)]:
        drive(loop, goal)
        assert_precisely_at(loop, goal)


def test_a_cart_that_was_put_in_the_bay_does_not_back_onto_floor_that_it_has_not_driven():
    loop = loop_on(HALL, DOCK)
    drive(loop, (2, 2, 0), within_s=3)
    assert loop.pilot.status is Status.NO_PATH and "allow_reversing" in loop.pilot.message
    assert loop.robot.driven_m == 0


def test_it_waits_while_the_lidar_shows_something_on_its_trail():
    loop = loop_on(HALL, (3, 2.5, 0), lidar={"beams": 360, "field_of_view": math.tau})
    drive(loop, DOCK)
    loop.world.posts = np.array([[4.8, 2.5, 0.1]])
    loop.tick(), loop.tick()
    statuses, backwards_m = drive(loop, (2, 2, 0), within_s=5)
    assert State.BACKING_OUT not in statuses and backwards_m == 0
    loop.world.posts = np.empty((0, 3))
    assert loop.run(60).status is State.ARRIVED and loop.robot.contacts == []


def test_a_lidar_whose_view_behind_is_covered_is_not_blind_for_backing_out():
    covered = {"beams": 360, "field_of_view": math.tau, "dead_sector": (2.4, 3.9)}
    loop = loop_on(HALL, (3, 2.5, 0), lidar=covered)
    drive(loop, DOCK)
    statuses, _ = drive(loop, (2, 2, 0))
    assert loop.pilot.status is State.ARRIVED and State.BLIND not in statuses


def test_it_backs_out_with_a_noisy_pose_that_has_jumped():
    loop = loop_on(HALL, (3, 2, 0), has_map=False)
    loop.localise = error = Localiser(loop.world, drift_m=0.02, drift_rad=0.01)
    drive(loop, DOCK)
    loop.localise = lambda pose: Pose(0.5, -1.5, 0.4).apply(error(pose))
    statuses, _ = drive(loop, loop.localise(Pose(3, 2, 2)))
    assert loop.pilot.status is State.ARRIVED and State.BACKING_OUT in statuses


def test_the_trail_is_bounded_is_carried_by_a_jump_and_leaves_out_a_move_there_and_back():
    trail = Trail()
    for x in np.arange(0, 100.01, 0.02):
        trail.add(Pose(x, 0))
    for x in np.arange(100, 98.99, -0.02):
        trail.add(Pose(x, 0))
    trail.shift(Pose(0, 1))
    poses = trail.retraced(Pose(99, 1))
    assert (np.diff(poses[:, 0]) < 0).all() and poses[:, 1] == pytest.approx(1)
    assert 10 < 99 - poses[-1, 0] < 15


@pytest.mark.parametrize(
    ("half_length_m", "half_width_m", "gap_m"),
    [(0.254, 0.216, 0.03), (0.254, 0.216, 0.1), (0.55, 0.45, 0.1)],
)
def test_a_robot_parked_alongside_a_wall_drives_off(half_length_m, half_width_m, gap_m):
    corners = np.multiply([(1, 1), (-1, 1), (-1, -1), (1, -1)], (half_length_m, half_width_m))
    start = (2, 0.05 + half_width_m + gap_m, 0)
    loop = loop_on(room(7, 4), start, footprint=corners.tolist())
    drive(loop, (3, 2.5))
    assert loop.pilot.status is State.ARRIVED
