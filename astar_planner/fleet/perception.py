"""What the fleet's lidars see, through the same steps as a single robot's."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable, Mapping

import numpy as np

from astar_planner.common.arrays import Floats, Mask
from astar_planner.costmap.layered import LayeredCostmap
from astar_planner.fleet.obstacles import NO_DISCS, line_through
from astar_planner.fleet.robot_record import RobotRecord
from astar_planner.geometry.pose import Pose
from astar_planner.navigator import NavigatorSettings
from astar_planner.navigator.inputs.input_monitor import InputMonitor
from astar_planner.navigator.inputs.pose_history import PoseHistory
from astar_planner.perception.scan import Scan
from astar_planner.perception.sweep import Sweep
from astar_planner.perception.tracker import Tracker
from astar_planner.perception.walls import HEADING_ERROR_RAD, POSITION_ERROR_M

# A body overhangs the legs that a lidar sees by this much. Nobody stands nearer than this to a
# wall, so a mark that does gets no berth: it may be that wall, misplaced by pose error.
_BERTH_M = 0.2
_STANDS_AFTER_S = 1.5  # a walker's foot is gone sooner, even where they turn
_FRESH_S, _DOUBTFUL_AFTER_S, _STALE_AFTER_S = 1.0, 5.0, 300.0


class RobotSensors:
    """One robot's lidars, each known from its first scan on."""

    def __init__(self, record: RobotRecord) -> None:
        self.record, self.history, self.tracker = record, PoseHistory(), Tracker()
        self.monitors: dict[str, InputMonitor] = {}
        self.arrived: dict[str, Scan] = {}
        self.working: set[str] = set()  # those of which some scan has been of use

    def add_pose(self, pose: Pose, time_s: float) -> None:
        if correction := self.history.add(pose, time_s):
            self.tracker.shift(correction)
        for monitor in self.monitors.values():
            monitor.add_pose(pose, time_s, time_s)

    def add_scan(self, sensor: str, scan: Scan) -> None:
        if sensor not in self.monitors:
            own = self.record.settings
            self.monitors[sensor] = InputMonitor(
                NavigatorSettings(
                    scan_topics=sensor,
                    robot_radius_m=own.robot_radius_m,
                    pose_timeout_s=own.pose_timeout_s,
                    scan_timeout_s=own.scan_timeout_s,
                )
            )
            if pose := self.history.latest:
                self.monitors[sensor].add_pose(pose, self.record.heard_s, self.record.heard_s)
        self.arrived[sensor] = scan

    def faults(self, now_s: float) -> dict[str, str]:
        """What is wrong with each lidar that cannot be trusted."""
        problems = {
            sensor: next(iter(monitor.problems(now_s)), monitor.blindness(0.0))
            for sensor, monitor in self.monitors.items()
        }
        return {sensor: problem.message for sensor, problem in problems.items() if problem}

    def covers(self, points: Floats, error_m: Floats, stamp_s: float, now_s: float) -> Mask:
        """Which of N x 2 points may lie on this robot's body."""
        record = self.record
        pose = self.history.at(stamp_s) or record.pose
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
        self.is_doubtful: Mask = np.zeros(0, bool)  # for each that stands: nobody sees it
        self.movers: Floats = np.empty((0, 6))

    def update(self, now_s: float) -> Floats:
        """Take in the scans. Returns the discs that have just joined `standing`."""
        robots = [robot for robot in self.sensors.values() if robot.monitors]
        if not robots:
            return NO_DISCS
        for robot in robots:
            for sensor, monitor in robot.monitors.items():
                if scan := robot.arrived.pop(sensor, None):
                    monitor.add_scan(sensor, scan, now_s)
                for _, placed in monitor.take_sweeps(self._costmap.walls, now_s):
                    sweep = self._without_robots(placed, robot, now_s)
                    moving = robot.tracker.update(
                        sensor, sweep.scan, sweep.robot, sweep.hit, sweep.on_walls
                    )
                    monitor.note_movers(sensor, sweep, moving)
                    self._costmap.obstacles.add(sensor, sweep, moving)
                    robot.working.add(sensor)
        self.movers = np.vstack([robot.tracker.movers(now_s) for robot in robots])
        before = self.standing
        self._sort_marks(now_s)
        return self.standing[~_are_among(self.standing, before)]

    def forget_marks_at(self, discs: Floats, now_s: float) -> None:
        self._costmap.obstacles.forget(lambda marks: _are_among(marks["point"], discs))
        self._sort_marks(now_s)

    def forget_stale_marks(self, now_s: float) -> None:
        """So that someone who once stood in an aisle causes no detour for ever."""
        self._costmap.obstacles.forget(lambda marks: marks["seen_s"] < now_s - _STALE_AFTER_S)

    def _without_robots(self, sweep: Sweep, seer: RobotSensors, now_s: float) -> Sweep:
        error_m = 2 * POSITION_ERROR_M + HEADING_ERROR_RAD * sweep.scan.ranges[sweep.hit]
        on_robots = np.zeros(len(sweep.points), bool)
        for other in self.sensors.values():
            if other is not seer:
                on_robots |= other.covers(sweep.points, error_m, sweep.scan.stamp_s, now_s)
        hit = sweep.hit.copy()
        hit[hit] = ~on_robots
        return dataclasses.replace(sweep, hit=hit, points=sweep.points[~on_robots])

    def _sort_marks(self, now_s: float) -> None:
        marks = self._costmap.obstacles.marks
        walls = self._costmap.walls._replace(tolerance_m=_BERTH_M)
        is_by_wall = walls.explain(marks["point"], marks["nearest_m"])
        discs = np.column_stack([marks["point"], _BERTH_M * ~is_by_wall])
        stands = marks["seen_s"] - marks["first_seen_s"] >= _STANDS_AFTER_S
        unseen_s = now_s - marks["seen_s"]
        self.standing, self.undecided = discs[stands], discs[~stands & (unseen_s < _FRESH_S)]
        self.is_doubtful = unseen_s[stands] > _DOUBTFUL_AFTER_S


def _are_among(points: Floats, others: Floats) -> Mask:
    return np.isin(points[:, :2] @ [1, 1j], others[:, :2] @ [1, 1j])
