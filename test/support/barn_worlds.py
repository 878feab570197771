"""One run of a Jackal through a BARN world, by the challenge's rules."""

import math
from typing import NamedTuple

import numpy as np
from swept import JACKAL

from astar_planner import Grid, Pilot
from astar_planner.geometry.pose import Pose
from astar_planner.sim import Lidar, SimulatedRobot, World
from astar_planner.sim.closed_loop import ClosedLoop

START, GOAL, NEAR_M, WITHIN_S, POST_RADIUS_M = Pose(-2.25, 3, 1.57), (-2.25, 13), 1.0, 100, 0.075
# From jackal_control/config/control.yaml in Clearpath's jackal repository.
LIMITS = {
    "max_speed_m_s": 2.0,
    "max_turn_rad_s": 4.0,
    "acceleration_m_s2": 20.0,
    "turn_acceleration_rad_s2": 25.0,
}


class Run(NamedTuple):
    arrived: bool
    collided: bool
    time_s: float
    score: float
    statuses: set
    track: np.ndarray  # x, y, yaw and speed at each scan


def run(file, limits=LIMITS):
    reference_m = float(file.read_text().partition("\n")[0].split()[-1])
    centres = np.loadtxt(file, skiprows=1)
    pilot = Pilot(None, footprint=JACKAL, **limits)
    robot = SimulatedRobot.described_by(
        pilot.follower.settings,
        START,
        delay_s=0.1,
        acceleration_m_s2=limits["acceleration_m_s2"],
        braking_m_s2=limits["acceleration_m_s2"],
        turn_acceleration_rad_s2=limits["turn_acceleration_rad_s2"],
    )
    floor = Grid(np.zeros((60, 60), np.int8), 1.0, (-30, -25, 0))
    world = World(floor, [robot], posts=np.insert(centres, 2, POST_RADIUS_M, axis=1))
    lidar = Lidar(720, 1.5 * math.pi, noise_m=0.01, rng=np.random.default_rng(0))
    loop, began_s, track, statuses = ClosedLoop(world, pilot, lidar), 0.0, [], set()

    pilot.go_to(GOAL)
    while pilot.is_busy and not robot.contacts and world.time_s < WITHIN_S:
        statuses.add(loop.tick().status.name)
        track.append((*robot.pose, robot.velocity.forward_m_s))
        if robot.driven_m < 0.1:  # the clock has yet to start
            began_s = world.time_s
        if robot.pose.distance_to(GOAL) <= NEAR_M:
            break
    arrived = robot.pose.distance_to(GOAL) <= NEAR_M and not robot.contacts
    time_s, best_s = world.time_s - began_s, reference_m / 2
    score = arrived * best_s / np.clip(time_s, 2 * best_s, 8 * best_s)
    return Run(arrived, bool(robot.contacts), time_s, float(score), statuses, np.array(track))
