"""The follower alone, on a given path, with the simulator's base and lidar."""

import math

import numpy as np
from scenes import room

from astar_planner.follower import Follower, FollowerSettings
from astar_planner.geometry.pose import Pose
from astar_planner.perception.surroundings import Surroundings
from astar_planner.sim import Lidar, SimulatedRobot, World

PERIOD_S = 0.05


def line(*corners, yaw=None):
    """A path as a grid search gives it: 5 cm steps, each pose facing the next."""
    corners = np.array(corners, float) @ [1, 1j]
    along = np.append(0, np.abs(np.diff(corners)).cumsum())
    points = np.interp(np.linspace(0, along[-1], 1 + math.ceil(along[-1] / 0.05)), along, corners)
    yaws = np.angle(np.diff(points))
    return np.column_stack([points.real, points.imag, [*yaws, yaws[-1] if yaw is None else yaw]])


class Drive:
    """The brakes are no stronger than the follower is told. With `known`, the follower is also
    given surroundings: those fields, and the people as they truly move."""

    def __init__(
        self, path, grid=None, start=None, motors=(), people=(), posts=(), known=None, **settings
    ):
        self.follower = Follower(FollowerSettings(**settings))
        motors = {"braking_m_s2": self.follower.settings.acceleration_m_s2, **dict(motors)}
        start = Pose(*(path[0] if start is None else start))
        self.robot = SimulatedRobot.described_by(self.follower.settings, start, **motors)
        self.world = World(grid or room(16, 8), [self.robot], people=people, posts=posts)
        self.lidar, self.localise, self.known = Lidar(noise_m=0.01), lambda pose: pose, known
        self.poses, self.velocities, self.commands, self.statuses = [], [], [], []
        self.follower.follow(path)

    def run(self, seconds, until=lambda: False):
        world, follower = self.world, self.follower
        for _ in range(round(seconds / PERIOD_S)):
            if len(self.poses) % 2 == 0:
                if self.lidar and (scan := self.lidar.read(world, self.robot)):
                    follower.see("scan", scan)
                if self.known is not None:
                    follower.expect(Surroundings(world.time_s, movers=self._movers(), **self.known))
            self.commands.append(follower.drive(self.localise(self.robot.pose), world.time_s))
            self.robot.command(self.commands[-1])
            world.step(PERIOD_S)
            self.poses.append(self.robot.pose)
            self.velocities.append(self.robot.velocity)
            self.statuses.append(follower.status.name)
            if until():
                break
        return self

    def finish(self, within_s=60):
        """Until it has stood still for two seconds."""
        return self.run(2).run(within_s, lambda: not np.any(self.velocities[-40:]))

    @property
    def turned_rad(self):
        return np.abs(np.array(self.velocities)[:, 1]).sum() * PERIOD_S

    @property
    def hardest_change_m_s2(self):
        return np.abs(np.diff(np.array(self.commands)[:, 0])).max() / PERIOD_S

    @property
    def event_kinds(self):
        return [event.kind for event in self.follower.events.recent]

    def _movers(self):
        rows = [
            (each.x, each.y, each.vx_m_s, each.vy_m_s, each.radius_m, 0.2)
            for each in self.world.people
            if each.speed_m_s
        ]
        return np.array(rows, float).reshape(-1, 6)
