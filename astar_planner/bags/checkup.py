"""Playing a bag to the models that a running robot learns: of each lidar, and of the base."""

from __future__ import annotations

import math
from collections import Counter
from typing import Any

import numpy as np

from astar_planner.bags.bag import BadMessage, Bag, Event, LidarScan, Odometry, PlannerStatus
from astar_planner.follower import BaseModel, Velocity
from astar_planner.geometry.pose import Pose
from astar_planner.maps import Grid
from astar_planner.navigator import NavigatorSettings, State
from astar_planner.navigator.inputs.input_monitor import InputMonitor
from astar_planner.perception.localisation.walls import Walls
from astar_planner.perception.scan import Scan
from astar_planner.perception.sensor.model import SensorModel
from astar_planner.perception.sensor.sectors import SECTORS, sector_of

# A bag does not say how large the robot is. What is nearer than this is part of it, or a cover.
_SETTINGS = NavigatorSettings(scan_topics="scan", robot_radius_m=0.17)
_SCAN_PERIOD_S = 0.07  # scans that follow sooner teach nothing more
_NO_WALLS = Walls(
    Grid([[0]]), NavigatorSettings.occupied_threshold, NavigatorSettings.wall_tolerance_m
)
_MOST_STOPS = 1000
_NOT_STOPS = "OK", "IDLE", "PLANNING", "APPROACHING"


class Trace:
    """Rows for a picture. Every other one is dropped whenever there are too many."""

    def __init__(self, most: int) -> None:
        self.rows: list[Any] = []
        self._most, self._count, self._every = most, 0, 1

    def add(self, row: Any) -> None:
        if self._count % self._every == 0:
            self.rows.append(row)
        if len(self.rows) > self._most:
            self.rows, self._every = self.rows[::2], 2 * self._every
        self._count += 1


class LidarCheck:
    """One lidar, judged by the odometry alone and, where there is one, on the map."""

    def __init__(self, topic: str) -> None:
        self.topic, self.scan = topic, Scan(np.zeros(1), 0, 1)  # the latest
        self.by_odometry, self.on_map = InputMonitor(_SETTINGS), InputMonitor(_SETTINGS)
        self.sent, self.returned = np.zeros((2, SECTORS))  # beams, by sector
        self.scans = self.map_sweeps = 0
        self.on_walls = 0.0  # the sum of each of those sweeps' share
        self.faults: Counter[State] = Counter()  # scans
        self.first_faults: dict[State, str] = {}
        self.points = Trace(200)
        self._arrived_s = -math.inf

    @property
    def model(self) -> SensorModel:
        return self.by_odometry.perception.sensors["scan"]

    def add_scan(self, scan: Scan, arrived_s: float) -> None:
        if abs(arrived_s - self._arrived_s) < _SCAN_PERIOD_S:
            return
        self.scan, self.scans, self._arrived_s = scan, self.scans + 1, arrived_s
        sectors, is_return = sector_of(scan.angles), scan.returns(_SETTINGS)
        self.sent += np.bincount(sectors, minlength=SECTORS)
        self.returned += np.bincount(sectors, is_return, SECTORS)
        for monitor in (self.by_odometry, self.on_map):
            monitor.add_scan("scan", scan, arrived_s)
        for fault in filter(None, [*self.by_odometry.problems(arrived_s), self.on_map.lost()]):
            if fault.status in (State.CLOCK_FAULT, State.LOST) or self.model.repeats.is_frozen:
                assert isinstance(fault.status, State)
                self.faults[fault.status] += 1
                message = fault.message.replace("'scan'", f"'{self.topic}'")
                self.first_faults.setdefault(fault.status, message)

    def add_odometry(self, odometry: Odometry, walls: Walls | None, arrived_s: float) -> None:
        self.by_odometry.add_pose(odometry.pose, odometry.stamp_s, arrived_s)
        sweeps = [sweep for _, sweep in self.by_odometry.take_sweeps(_NO_WALLS, arrived_s)]
        if walls and odometry.correction:
            pose = odometry.correction.apply(odometry.pose)
            self.on_map.add_pose(pose, odometry.stamp_s, arrived_s)
            sweeps = [sweep for _, sweep in self.on_map.take_sweeps(walls, arrived_s)]
            self.map_sweeps += len(sweeps)
            self.on_walls += sum(each.on_walls.sum() / max(each.hit.sum(), 1) for each in sweeps)
        for sweep in sweeps:
            self.points.add(sweep.points[sweep.hit & ~sweep.is_thin][:: 1 + len(sweep.hit) // 400])


class Checkup:
    def __init__(self, bag: Bag) -> None:
        self.bag, self.base = bag, BaseModel()
        self.lidars = {topic: LidarCheck(topic) for topic in bag.lidars}
        self.walls: Walls | None = None
        self.robot: Pose | None = None  # on the map, where that is known
        self.bad_messages: Counter[str] = Counter()  # by topic
        self.first_causes: dict[str, str] = {}
        self.stops: list[dict[str, Any]] = []
        self.odometry_count, self.longest_odometry_gap_s = 0, 0.0
        # The time, the pose, the speed that was asked for, and the distance driven.
        self.track = Trace(3000)
        self._last: Odometry | None = None
        self._command, self._status = Velocity(math.nan), ""
        self._driven_m = 0.0

    def take(self, arrived_s: float, event: Event) -> None:
        if isinstance(event, Odometry):
            self._take_odometry(event, arrived_s)
        elif isinstance(event, LidarScan):
            self.lidars[event.topic].add_scan(event.scan, arrived_s)
        elif isinstance(event, Grid):
            self.walls = _NO_WALLS._replace(grid=event)
        elif isinstance(event, Velocity):
            self._command = event
            self.base.command(arrived_s, event)
        elif isinstance(event, BadMessage):
            self.bad_messages[event.topic] += 1
            self.first_causes.setdefault(event.topic, event.cause)
        elif "goal number" in event.values:  # the planner's, and not the follower's
            self._take_status(event)

    def _take_odometry(self, odometry: Odometry, arrived_s: float) -> None:
        if not math.isfinite(sum(odometry.pose)):
            self.take(arrived_s, BadMessage("odometry", "A pose is not finite."))
            return
        last, self._last = self._last or odometry, odometry
        self.odometry_count += 1
        gap_s = odometry.stamp_s - last.stamp_s
        self.longest_odometry_gap_s = max(self.longest_odometry_gap_s, gap_s)
        self.base.observe(odometry.stamp_s, odometry.pose)
        for lidar in self.lidars.values():
            lidar.add_odometry(odometry, self.walls, arrived_s)
        self.robot = (odometry.correction or Pose(0.0, 0.0)).apply(odometry.pose)
        self._driven_m += last.pose.inverse().apply(odometry.pose).x
        self.track.add((odometry.stamp_s, *self.robot, self._command[0], self._driven_m))

    def _take_status(self, status: PlannerStatus) -> None:
        name = status.values.get("status", "")
        is_news, self._status = name != self._status, name
        has_had_goal = status.values["goal number"] != "0"
        if is_news and has_had_goal and name not in _NOT_STOPS and len(self.stops) < _MOST_STOPS:
            place = self.robot and [round(each, 2) for each in self.robot[:2]]
            time_s = round(self.bag.played_s, 1)
            self.stops.append(
                {"time_s": time_s, "place": place, "status": name, "reason": status.message}
            )
