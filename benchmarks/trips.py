"""One trip of a simulated robot, and the pilots that are compared on it."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from measure import timed

from astar_planner import Grid, Pilot
from astar_planner.follower import Velocity
from astar_planner.geometry.pose import Pose, step_lengths
from astar_planner.sim import Lidar, World

PERIOD_S = 0.05  # between commands; every other one has a scan, unless sweeps take time


class Trip(NamedTuple):
    arrived: bool
    time_s: float
    contacts: list
    path_changes: int
    track: np.ndarray  # x, y, yaw, speed and rate of turn at each command
    scan_steps_s: list[float]  # the processor time of each step that had a scan


class PurePursuit(Pilot):
    """Our Path, driven by a controller that knows nothing else (Coulter, 1992)."""

    _velocity = Velocity()

    def step(self, time_s, pose, scan=None):
        super().step(time_s, pose, scan)
        settings, path, wanted = self.follower.settings, self.path, Velocity()
        if len(path) > 1 and (along_m := step_lengths(path).cumsum())[-1] > 0.05:
            ahead = min(np.searchsorted(along_m, 0.8) + 1, len(path) - 1)
            x, y, _ = pose.inverse().apply(Pose(*path[ahead]))
            speed = min(settings.max_speed_m_s, settings.speed_to_stop_within(along_m[-1], 0.4))
            curvature = 2 * y / (x * x + y * y)
            speed = min(speed, settings.max_turn_rad_s / max(abs(curvature), 1e-9))
            wanted = Velocity(speed, speed * curvature)
            if x < abs(y):  # it turns to face the way first
                wanted = Velocity(0, math.copysign(settings.max_turn_rad_s, y))
        self._velocity = self._velocity.towards(
            wanted,
            settings.acceleration_m_s2 * PERIOD_S,
            settings.turn_acceleration_rad_s2 * PERIOD_S,
        )
        self.follower.follow(self.path[:0])  # so that our own has no say in the status
        self.follower.halt()
        return self._velocity


def open_floor(low: Sequence[float], high: Sequence[float]) -> Grid:
    columns, rows = np.ceil(np.subtract(high, low) / 0.05).astype(int)
    return Grid(np.zeros((rows, columns), np.int8), 0.05, (*low, 0))


def drive(
    world: World,
    pilot: Pilot,
    goal: Sequence[float],
    lidar: Lidar,
    localise: Callable[[Pose], Pose] = lambda pose: pose,
    within_s: float = 120.0,
) -> Trip:
    robot, track, steps_s, path_ids = world.robots[0], [], [], set()
    pilot.go_to(goal)
    while pilot.is_busy and world.time_s < within_s:
        scan = None if len(track) % 2 and not lidar.sweep_s else lidar.read(world, robot)
        command, took_s = timed(pilot.step, world.time_s, localise(robot.pose), scan)
        if scan:
            steps_s.append(took_s)
        path_ids.add(pilot.navigator.decision.path_id)
        robot.command(command)
        world.step(PERIOD_S)
        track.append((*robot.pose, *robot.velocity[:2]))
    arrived, changes = pilot.status.name == "ARRIVED", max(len(path_ids - {0}) - 1, 0)
    return Trip(arrived, world.time_s, robot.contacts, changes, np.array(track), steps_s)
