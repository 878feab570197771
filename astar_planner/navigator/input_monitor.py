"""Poses and scans: pairing them by time, and knowing when they cannot be trusted."""

from __future__ import annotations

import dataclasses
from collections import deque

from astar_planner.geometry.pose import Pose
from astar_planner.navigator.decision import Decision, State
from astar_planner.navigator.pose_history import PoseHistory
from astar_planner.navigator.settings import NavigatorSettings
from astar_planner.navigator.stream_watchdog import StreamWatchdog
from astar_planner.navigator.world import World
from astar_planner.perception.scan import Scan

POSE = "pose"
# How long a scan waits for the pose at its stamp, and how near the latest pose must then be.
_POSE_WAIT_S, _POSE_SLACK_S = 0.6, 0.1
_BLIND_SCANS = 3


@dataclasses.dataclass
class _Sensor:
    feed: StreamWatchdog
    waiting: deque[Scan] = dataclasses.field(default_factory=lambda: deque(maxlen=50))
    placed_s: float | None = None
    blind_scans: int = 0


class InputMonitor:
    def __init__(self, settings: NavigatorSettings) -> None:
        self.history = PoseHistory()
        self._pose = StreamWatchdog(
            POSE, State.NO_POSE, State.STALE_POSE, "Check that localisation and odometry run."
        )
        self._sensors: dict[str, _Sensor] = {}
        self._jumped = False
        self.configure(settings)

    def configure(self, settings: NavigatorSettings) -> None:
        self._settings = settings
        cure = "Check the sensor and its topic, or take it out of the parameters."
        self._sensors = {
            name: self._sensors.get(name)
            or _Sensor(StreamWatchdog(f"scan on '{name}'", State.NO_SCAN, State.STALE_SCAN, cure))
            for name in settings.sensors
        }

    def add_pose(self, pose: Pose, stamp_s: float, received_s: float) -> None:
        stamp_s = stamp_s or received_s
        if self._pose.receive(stamp_s, received_s, self._settings.pose_timeout_s):
            self._jumped |= self.history.add(pose, stamp_s)

    def add_scan(self, name: str, scan: Scan, received_s: float) -> None:
        sensor = self._sensors.get(name)
        if not scan.stamp_s:
            scan = dataclasses.replace(scan, stamp_s=received_s)
        if sensor and sensor.feed.receive(scan.stamp_s, received_s, self._settings.scan_timeout_s):
            sensor.waiting.append(scan)

    def reject_pose(self, fault: Decision) -> None:
        self._pose.fault = fault

    def reject_scan(self, name: str, fault: Decision) -> None:
        if name in self._sensors:
            self._sensors[name].feed.fault = fault

    @property
    def awaits_pose(self) -> bool:
        return any(sensor.waiting for sensor in self._sensors.values())

    def place_scans(self, world: World, now_s: float) -> None:
        """Hand the world each sensor's newest scan whose pose is known."""
        if self._jumped:
            self._jumped = False
            world.forget_sensed()
        for name, sensor in self._sensors.items():
            newest = None
            while sensor.waiting:
                scan = sensor.waiting[0]
                overdue = now_s - scan.stamp_s > _POSE_WAIT_S
                robot = self.history.at(scan.stamp_s, _POSE_SLACK_S * overdue)
                if robot is None and not overdue and not self.history.has_passed(scan.stamp_s):
                    break
                sensor.waiting.popleft()
                newest = (scan, robot) if robot else newest
            if newest:
                sensor.placed_s = newest[0].stamp_s
                blind = world.sensed.is_blind(*newest)
                sensor.blind_scans = sensor.blind_scans + 1 if blind else 0
                if not blind:  # a dead lidar's +inf must not clear anything
                    world.add_scan(name, *newest)

    def problems(self, now_s: float) -> list[Decision]:
        """Every reason not to drive, the most basic first."""
        pose_problem = self._pose.problem(now_s, self._settings.pose_timeout_s)
        found = [pose_problem]
        for sensor in self._sensors.values():
            problem = sensor.feed.problem(now_s, self._settings.scan_timeout_s)
            found.append(problem or (None if pose_problem else self._trouble_with(sensor, now_s)))
        return [problem for problem in found if problem]

    def ages_s(self, now_s: float) -> dict[str, float | None]:
        feeds = [self._pose, *(sensor.feed for sensor in self._sensors.values())]
        return {feed.name: feed.age_s(now_s) for feed in feeds}

    def _trouble_with(self, sensor: _Sensor, now_s: float) -> Decision | None:
        if sensor.blind_scans >= _BLIND_SCANS:
            return Decision(
                State.BLIND,
                f"The {sensor.feed.name} has no returns, though the map has walls in range. "
                "Check that the lidar spins and is uncovered, and that the pose is right.",
            )
        if sensor.placed_s is None or now_s - sensor.placed_s > self._settings.scan_timeout_s:
            return Decision(
                State.NO_SCAN if sensor.placed_s is None else State.STALE_SCAN,
                f"The {sensor.feed.name} is waiting for the map, or for a pose as recent as its "
                "stamp. If this lasts, check that both are stamped by the same clock.",
            )
        return None
