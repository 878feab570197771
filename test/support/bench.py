"""A Navigator fed by a simulated robot that stands wherever a test puts it."""

import numpy as np
import reference

from astar_planner.geometry.pose import Pose
from astar_planner.navigator import Navigator, NavigatorSettings
from astar_planner.sim import Lidar, SimulatedRobot, World


class Bench:
    """`grid` is the map. `solid` adds to the true world only, so just the lidars see it."""

    def __init__(self, grid, pose, lidars=None, truth=None, **settings):
        self.robot = SimulatedRobot(Pose(*pose))
        self.world = World(truth or grid, [self.robot])
        self.lidars = {"scan": Lidar()} if lidars is None else lidars
        self.navigator = Navigator(NavigatorSettings(scan_topics=" ".join(self.lidars), **settings))
        self.navigator.on_map(grid)
        self.world.time_s = 100.0
        self.pose_error = Pose(0, 0, 0)

    @property
    def now_s(self):
        return self.world.time_s

    @property
    def planner(self):
        return self.navigator.planners.usual

    def solid(self, box, value=100):
        """Fill (x0, y0, x1, y1) in the true world; with 0, empty it."""
        left, top, right, bottom = (round(side / self.world.map.resolution_m) for side in box)
        self.world.truth.occupancy[top:bottom, left:right] = value

    def move_to(self, x, y, yaw=None):
        """Glide there, so that it is no pose jump."""
        start = self.robot.pose
        end = Pose(x, y, start.yaw if yaw is None else yaw)
        ticks = int(max(start.distance_to(end), abs(end.yaw - start.yaw)) / 0.1) + 1
        shares = np.sin(np.linspace(0, np.pi / 2, ticks + 1)[1:, None]) ** 2
        for pose in (start + shares * np.subtract(end, start)).tolist():
            self.robot.pose = Pose(*pose)
            decision = self.tick()
        return decision

    def tick(self, count=1, pose=True, scans=True, spoil=lambda ranges: None):
        """A tenth of a second each. `spoil` may edit every scan's ranges."""
        for _ in range(count):
            self.world.time_s += 0.1
            if pose:
                self.navigator.on_pose(
                    np.add(self.robot.pose, self.pose_error), self.now_s, self.now_s
                )
            for name, lidar in self.lidars.items() if scans else ():
                scan = lidar.scan(self.world, self.robot)
                spoil(scan.ranges)
                self.navigator.on_scan(name, scan, self.now_s)
            decision = self.navigator.step(self.now_s)
            while self.navigator.has_work:
                decision = self.navigator.step(self.now_s)
        return decision

    def go(self, *goal):
        self.navigator.on_goal(goal)
        return self.tick()

    def marks(self):
        """The middle of each marked cell, N x 2 in metres."""
        cells = self.navigator.world.costmap.obstacles.cells()
        return self.planner.grid.to_world(cells[:, ::-1] + 0.5)

    def is_marked(self, x, y, within_m=0.1):
        return bool((np.hypot(*(self.marks() - (x, y)).T) < within_m).any())

    def cost_at(self, x, y):
        return self.planner.costs[self.planner.grid.spot_at((x, y)).cell]

    def assert_clear(self, decision):
        assert not decision.is_stop, decision
        reference.assert_clear(decision.poses, self.planner)
