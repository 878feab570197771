"""Keeping the costmap and the tracks in step with the map, the pose and the scans."""

from __future__ import annotations

import math

import numpy as np

from astar_planner.common.arrays import Floats, Mask
from astar_planner.costmap.layered import LayeredCostmap
from astar_planner.costmap.nearby import NearbyFloor
from astar_planner.costmap.obstacle_layer import Marks
from astar_planner.geometry.pose import Pose
from astar_planner.navigator.inputs.input_monitor import InputMonitor
from astar_planner.navigator.recovery.trail import Trail
from astar_planner.navigator.settings import NavigatorSettings
from astar_planner.perception.perception import Perception
from astar_planner.perception.surroundings import Surroundings, sensor_key

# A mark that no scan has confirmed for this long is forgotten when the next goal begins.
_STALE_AFTER_S = 300.0


class WorldModel:
    """What stays is in `costmap`, and what moves is in the tracks. Nothing seen is in neither."""

    def __init__(self, settings: NavigatorSettings) -> None:
        self.costmap, self.inputs = LayeredCostmap(settings), InputMonitor(settings)
        self.trail = Trail()
        self._nearby = NearbyFloor(self.costmap)
        self._cloud_sensors: set[str] = set()

    @property
    def robot(self) -> Pose | None:
        return self.inputs.history.latest

    def configure(self, settings: NavigatorSettings) -> None:
        self.costmap.configure(settings)
        self.inputs.configure(settings)

    def add_pose(self, pose: Pose, stamp_s: float, received_s: float) -> None:
        if correction := self.inputs.add_pose(pose, stamp_s, received_s):
            self.costmap.obstacles.shift(correction, pose)
            self.costmap.master.forget_seen_free()
            self.trail.shift(correction)
        if self.robot:
            self.trail.add(self.robot)

    def take_in_scans(self, now_s: float) -> bool:
        """Returns whether there were any."""
        costmap = self.costmap
        if not costmap.settings.use_map and self.robot:
            costmap.roll_to(self.robot)
        sweeps = list(self.inputs.take_sweeps(costmap.walls, now_s)) if costmap.has_map else []
        for sensor, sweep in sweeps:
            sweep.is_moving[:] &= costmap.settings.track_movers
            sweep.bodies *= costmap.settings.track_movers
            costmap.obstacles.add(sensor, sweep, self.inputs.perception.agreement.error)
            if sweep.scan.seen_clear is not None:
                self._cloud_sensors.add(sensor)
        return bool(sweeps)

    def movers(self, now_s: float) -> Floats:
        movers = self.inputs.perception.tracker.movers(now_s)
        return movers if self.costmap.settings.track_movers else movers[:0]

    def surroundings(self, now_s: float) -> Surroundings:
        if self.robot is None or not self.costmap.has_map:
            return Surroundings(now_s)
        sight_m = self.costmap.settings.mark_range_m if self._cloud_sensors else math.inf
        obstacles, slow_zones = self._nearby.around(self.robot)
        perception = self.inputs.perception
        error_m = float(perception.agreement.error.at(np.array(self.costmap.settings.mark_range_m)))
        timings = {sensor_key(name): each.clock.timing for name, each in perception.sensors.items()}
        movers = perception.tracker.walkers(now_s)
        movers = movers if self.costmap.settings.track_movers else movers[:0]
        return Surroundings(now_s, obstacles, movers, sight_m, slow_zones, error_m, timings)

    def forget_stale_marks(self, now_s: float) -> None:
        """So that someone who once stood in a door causes no detour for ever. Near marks stay:
        the robot could touch what made them before it saw that again."""

        def is_stale(marks: Marks) -> Mask:
            is_far = robot.distances_to(marks["point"]) > self.costmap.settings.mark_range_m
            return is_far & (marks["seen_s"] < now_s - _STALE_AFTER_S)

        robot = self.robot or Pose(math.nan, math.nan)
        self.costmap.obstacles.forget(is_stale)

    def forget_square(self, side_m: float, centre: Pose | None, inside: bool) -> None:
        """Forget the marks inside or outside a square round `centre`, or round the robot."""
        middle = (centre or self.robot or Pose(0.0, 0.0))[:2]
        self.costmap.obstacles.forget(
            lambda marks: (np.abs(marks["point"] - middle).max(axis=1) <= side_m / 2) == inside
        )

    def forget_sensed(self) -> None:
        self.costmap.forget_sensed()
        self.trail = Trail()
        self.inputs.perception.tracker.clear()
        self.inputs.perception.agreement.start_afresh()

    def start_over(self) -> None:
        """Forget the poses as well: they belong to another time or frame."""
        self.inputs = InputMonitor(
            self.costmap.settings, Perception(self.inputs.perception.sensors)
        )
        self.forget_sensed()
