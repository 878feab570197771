"""Whole trips through a Pilot in the simulator, and what happened on them."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from camera import depth_points

from astar_planner import Pilot
from astar_planner.geometry.pose import Pose
from astar_planner.perception.cloud.flattening import CloudSettings, scan_of_cloud
from astar_planner.sim import Lidar, SimulatedRobot, World
from astar_planner.sim.closed_loop import ClosedLoop


@dataclass
class Trip:
    ending: object = None
    seconds: float = 0.0
    driven_m: float = 0.0
    statuses: Counter = field(default_factory=Counter)
    track: list = field(default_factory=list)


class Drive(ClosedLoop):
    """`grid` is the map, and `truth` the world where that differs. Commands act 0.1 s late."""

    def __init__(self, grid, start, truth=None, lidar=None, people=(), posts=(), **parameters):
        pilot = Pilot(grid, **parameters)
        robot = SimulatedRobot.described_by(pilot.navigator.settings, Pose(*start), delay_s=0.1)
        world = World(truth or grid, [robot], people=list(people), posts=np.reshape(posts, (-1, 3)))
        super().__init__(world, pilot, lidar or Lidar(noise_m=0.01))
        self.camera = None  # what `depth_points` takes besides the robot's pose

    def read_sensors(self):
        scans = super().read_sensors()
        if self.camera:
            view = {"sensor": (0.1, 0, 0.3), **self.camera}
            points = depth_points(
                robot=self.robot.pose, elevations=np.arange(-29, 29), step_deg=0.9, **view
            )
            settings, sensor = self.pilot.navigator.settings, np.array(view["sensor"])
            scans["camera"] = scan_of_cloud(
                points, sensor, self.world.time_s, CloudSettings(), settings
            )
        return scans

    def trip(self, goal=None, within_s=300, each=lambda: None):
        """To `goal`, or on with the job under way."""
        if goal is not None:
            self.pilot.go_to(goal)
        trip, began_s, began_m = Trip(), self.world.time_s, self.robot.driven_m
        while self.pilot.is_busy and self.world.time_s < began_s + within_s:
            trip.statuses[self.tick().status.name] += 1
            trip.track.append((*self.robot.pose, self.robot.velocity.forward_m_s))
            each()
        trip.ending, trip.track = self.pilot.status.name, np.array(trip.track)
        trip.seconds, trip.driven_m = self.world.time_s - began_s, self.robot.driven_m - began_m
        return trip
