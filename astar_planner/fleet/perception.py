"""What the fleet's lidars see, through the same steps as a single robot's."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable, Mapping
from functools import partial

import numpy as np

from astar_planner.common.arrays import Floats, Mask
from astar_planner.costmap.layered import LayeredCostmap
from astar_planner.fleet.obstacles import NO_DISCS, line_through
from astar_planner.fleet.robot_record import RobotRecord
from astar_planner.geometry.pose import Pose
from astar_planner.navigator import NavigatorSettings
from astar_planner.navigator.inputs.input_monitor import InputMonitor
from astar_planner.perception.scan import Scan
from astar_planner.perception.sensor.sweep import Sweep

# A body overhangs the legs that a lidar sees by this much. Nobody stands nearer than this to a
# wall, so a mark that does gets no berth: it may be that wall, misplaced by pose error.
_BERTH_M = 0.2
_STANDS_AFTER_S = 1.5  # a walker's foot is gone sooner, even where they turn
_FRESH_S, _UNSEEN_AFTER_S, _STALE_AFTER_S = 1.0, 5.0, 300.0


class RobotSensors:
    """One robot's lidars, each known from its first scan on."""

    def __init__(self, record: RobotRecord) -> None:
        self.record, own = record, record.settings
        self._settings = NavigatorSettings(
            scan_topics="",
            robot_radius_m=own.robot_radius_m,
            pose_timeout_s=own.pose_timeout_s,
            scan_timeout_s=own.scan_timeout_s,
        )
        self.inputs = InputMonitor(self._settings)
        self.arrived: dict[str, Scan] = {}
        self.working: set[str] = set()  # those of which some scan has been of use

    @property
    def has_lidar(self) -> bool:
        return bool(self._settings.scan_topics)

    def add_pose(self, pose: Pose, time_s: float) -> None:
        self.inputs.add_pose(pose, time_s, time_s)

    def add_scan(self, sensor: str, scan: Scan) -> None:
        if sensor not in self._settings.sensors:
            topics = f"{self._settings.scan_topics} {sensor}"
            self._settings = dataclasses.replace(self._settings, scan_topics=topics)
            self.inputs.configure(self._settings)
        self.arrived[sensor] = scan

    def covers(self, points: Floats, error_m: Floats, stamp_s: float, now_s: float) -> Mask:
        """Which of N x 2 points may lie on this robot's body."""
        record = self.record
        history = self.inputs.history
        pose = history.at(stamp_s) if stamp_s < history.latest_s else record.pose
        places = np.array([complex(pose.x, pose.y)])
        if record.is_silent(now_s):
            places = np.append(places, line_through(record.progress.held))
        else:  # it has moved on since its last pose
            error_m = error_m + record.settings.speed_m_s * max(stamp_s - record.heard_s, 0)
        distances_m = np.abs((points @ [1, 1j])[:, None] - places).min(axis=1)
        return distances_m < record.settings.robot_radius_m + error_m


class FleetPerception:
    """Call `update` at each step. The fleet's own robots are in none of its results.

    All robots share the marks of each sensor name, so that any of them can see a mark gone.
    """

    def __init__(self, costmap: LayeredCostmap, records: Mapping[Hashable, RobotRecord]) -> None:
        self._costmap = costmap
        self.sensors = {name: RobotSensors(record) for name, record in records.items()}
        self.forget()

    def forget(self) -> None:
        self._costmap.forget_sensed()
        # As in `obstacles`: marks that have lasted, and marks that may yet turn out to be walkers.
        self.standing = self.undecided = NO_DISCS
        self.is_unseen: Mask = np.zeros(0, bool)  # for each that stands: nobody sees it
        self.movers: Floats = np.empty((0, 6))

    def update(self, now_s: float) -> Floats:
        """Take in the scans. Returns the discs that have just joined `standing`."""
        robots = [robot for robot in self.sensors.values() if robot.has_lidar]
        if not robots:
            return NO_DISCS
        for robot in robots:
            while robot.arrived:
                robot.inputs.add_scan(*robot.arrived.popitem(), now_s)
            on_robots = partial(self._on_robots, robot, now_s)
            for sensor, sweep in robot.inputs.take_sweeps(self._costmap.walls, now_s, on_robots):
                self._costmap.obstacles.add(sensor, sweep, robot.inputs.perception.agreement.error)
                robot.working.add(sensor)
        self.movers = np.vstack([robot.inputs.perception.tracker.movers(now_s) for robot in robots])
        before = self.standing
        self._sort_marks(now_s)
        return self.standing[~_are_among(self.standing, before)]

    def forget_marks_at(self, discs: Floats, now_s: float) -> None:
        self._costmap.obstacles.forget(lambda marks: _are_among(marks["point"], discs))
        self._sort_marks(now_s)

    def forget_stale_marks(self, now_s: float) -> None:
        """So that someone who once stood in an aisle causes no detour for ever."""
        self._costmap.obstacles.forget(lambda marks: marks["seen_s"] < now_s - _STALE_AFTER_S)

    def _on_robots(self, seer: RobotSensors, now_s: float, sweep: Sweep) -> Mask:
        points, on_robots = sweep.points[sweep.hit], np.zeros_like(sweep.hit)
        errors_m = seer.inputs.perception.agreement.error.at(sweep.scan.ranges[sweep.hit])
        for other in self.sensors.values():
            if other is not seer:
                own_m = other.inputs.perception.agreement.error.position_m
                on_robots[sweep.hit] |= other.covers(points, errors_m + own_m, sweep.stamp_s, now_s)
        return on_robots

    def _sort_marks(self, now_s: float) -> None:
        marks = self._costmap.obstacles.marks
        walls = self._costmap.walls._replace(tolerance_m=_BERTH_M)
        is_by_wall = walls.explain(marks["point"], np.zeros(len(marks)))
        discs = np.column_stack([marks["point"], _BERTH_M * ~is_by_wall])
        stands = marks["seen_s"] - marks["first_seen_s"] >= _STANDS_AFTER_S
        unseen_s = now_s - marks["seen_s"]
        self.standing, self.undecided = discs[stands], discs[~stands & (unseen_s < _FRESH_S)]
        self.is_unseen = unseen_s[stands] > _UNSEEN_AFTER_S


def _are_among(points: Floats, others: Floats) -> Mask:
    return np.isin(points[:, :2] @ [1, 1j], others[:, :2] @ [1, 1j])
