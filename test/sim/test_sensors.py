"""The simulated lidar and localiser."""

import math

import numpy as np
import pytest
from scenes import room

from astar_planner.follower import Velocity
from astar_planner.geometry.pose import Pose
from astar_planner.sim import Lidar, Localiser, Person, SimulatedRobot, World


def test_each_beam_of_a_sweep_reads_what_an_instant_scan_reads_at_that_beams_time():
    def world_at(time_s):
        robot = SimulatedRobot(Pose(3, 3, 3.0), velocity=Velocity(2.0, 1.5))
        walker = Person(4, 4, 0.5, vx_m_s=-1.5)
        world = World(room(6, 6), [robot], people=[walker], posts=[(2, 1.5, 0.4)])
        for _ in range(10):
            robot.command(robot.velocity)
            world.step(time_s / 10)
        return world, robot

    mount = Pose(0.1, 0.05, 0.3)
    swept = Lidar(40, mount=mount, sweep_s=0.1).scan(*world_at(0.2))
    times_s = swept.stamp_s + swept.time_increment * np.arange(40)
    instants = [Lidar(40, mount=mount).scan(*world_at(time_s)).ranges for time_s in times_s]
    assert times_s[-1] == pytest.approx(0.2)
    assert swept.ranges == pytest.approx(np.diagonal(instants), abs=2e-3)
    assert np.abs(swept.ranges - instants[-1]).max() > 0.2


@pytest.fixture
def standing():
    """A robot 1 m from the centre of a post that stands straight ahead, out of reach of walls."""
    robot = SimulatedRobot(Pose(15, 15))
    return World(room(30, 30), [robot], posts=[(16, 15, 0.005)]), robot


@pytest.mark.parametrize("no_return", [math.inf, 0.0, math.nan, 81.83])
def test_a_thin_leg_returns_one_beam_and_the_rest_read_as_no_return(standing, no_return):
    expected = np.full(360, no_return)
    expected[180] = 0.995
    ranges = Lidar(no_return=no_return).scan(*standing).ranges
    assert ranges == pytest.approx(expected, abs=1e-3, nan_ok=True)


def test_range_min_can_be_the_nearest_reading(standing):
    scan = Lidar(range_min_is_nearest=True, no_return=0.0).scan(*standing)
    assert scan.range_min == scan.ranges[180]


def test_strays_return_early_in_their_share_of_beams(standing):
    ranges = Lidar(10_000, strays=0.02).scan(*standing).ranges
    assert (ranges < 12).mean() == pytest.approx(0.02, rel=0.25)


def test_lidar_faults_begin_and_end_on_time():
    robot = SimulatedRobot(Pose(3, 3))
    world = World(room(6, 6), [robot])
    lidar = Lidar(noise_m=0.01, dead_sector=(3.0, 3.5), dead_during=(1, 2))
    lidar.frozen_during, lidar.silent_during = (3, 4), (4, 5)
    scans = []
    for _ in range(6):
        scans.append(lidar.read(world, robot))
        world.step(1.0)
    sound, half_blind, mended, frozen, silent, last = scans
    assert np.isfinite([sound.ranges, mended.ranges, last.ranges]).all()
    assert (np.isinf(half_blind.ranges) == (np.cos(sound.angles - 3.25) > math.cos(0.25))).all()
    assert (frozen.ranges == mended.ranges).all()
    assert frozen.stamp_s == 3
    assert silent is None
    assert (last.ranges != frozen.ranges).all()


def test_the_localiser_drifts_within_its_bounds_then_jumps_then_freezes():
    world = World(room(4, 4), [])
    localise = Localiser(world, 0.05, 0.03, jumps=[(20, Pose(1, 0))], frozen_during=(30, 40))
    errors = []
    for second in range(41):
        world.time_s = second
        errors.append(np.subtract(localise(Pose(0, second)), (0, second, 0)))
    errors = np.array(errors)
    errors[20:, 0] -= 1
    assert np.hypot(*errors[[*range(30), 40], :2].T) == pytest.approx(0.045, abs=0.005)
    assert 0.02 < np.abs(errors[:, 2]).max() <= 0.03
    assert errors[30:40, 1] == pytest.approx(errors[29, 1] - np.arange(1, 11))
