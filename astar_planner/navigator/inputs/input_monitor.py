"""Pairing poses and scans by time, and knowing when any input cannot be trusted."""

from __future__ import annotations

import dataclasses
from collections import deque
from collections.abc import Iterator

from astar_planner.common.arrays import Mask
from astar_planner.geometry.pose import Pose
from astar_planner.navigator.decision import Decision, State
from astar_planner.navigator.inputs.pose_history import PoseHistory
from astar_planner.navigator.inputs.stream_watchdog import StreamWatchdog
from astar_planner.navigator.settings import NavigatorSettings
from astar_planner.perception.scan import Scan
from astar_planner.perception.sensor_health import SensorHealth
from astar_planner.perception.sweep import Sweep
from astar_planner.perception.walls import Walls

POSE = "pose"
# How long a scan waits for the pose at its stamp, and how near the latest pose must then be.
_POSE_WAIT_S, _POSE_SLACK_S = 0.6, 0.1
_ROUNDING_S = 1e-4  # a sweep's length is a sum of float32 increments


@dataclasses.dataclass
class _Sensor:
    stream: StreamWatchdog
    health: SensorHealth = dataclasses.field(default_factory=SensorHealth)
    waiting: deque[Scan] = dataclasses.field(default_factory=lambda: deque(maxlen=50))
    placed_s: float | None = None
    has_publisher: bool = False

    @property
    def exists(self) -> bool:
        return self.has_publisher or self.stream.has_heard


class InputMonitor:
    def __init__(self, settings: NavigatorSettings) -> None:
        self.history = PoseHistory()
        self._pose = StreamWatchdog(
            POSE, State.NO_POSE, State.STALE_POSE, "Check that localisation and odometry run."
        )
        self._sensors: dict[str, _Sensor] = {}
        self.configure(settings)

    def configure(self, settings: NavigatorSettings) -> None:
        self._settings = settings
        cure = "Check the sensor and its topic, or take it out of the parameters."
        self._sensors = {
            name: self._sensors.get(name)
            or _Sensor(StreamWatchdog(f"scan on '{name}'", State.NO_SCAN, State.STALE_SCAN, cure))
            for name in settings.sensors
        }

    def add_pose(self, pose: Pose, stamp_s: float, received_s: float) -> Pose | None:
        """Returns the correction, if localisation has jumped."""
        stamp_s = stamp_s or received_s
        if not self._pose.receive(stamp_s, received_s, self._settings.pose_timeout_s):
            return None
        if correction := self.history.add(pose, stamp_s):
            for sensor in self._sensors.values():
                sensor.health.shift(correction)
        return correction

    def add_scan(self, name: str, scan: Scan, received_s: float) -> None:
        sensor, timeout_s = self._sensors.get(name), self._settings.scan_timeout_s
        if not scan.stamp_s:
            scan = dataclasses.replace(scan, stamp_s=received_s - max(scan.sweep_s, 0))
        if sensor and sensor.stream.receive(scan.stamp_s, received_s, timeout_s):
            sensor.waiting.append(scan)

    def reject_pose(self, fault: Decision) -> None:
        self._pose.fault = fault

    def reject_scan(self, name: str, fault: Decision) -> None:
        if name in self._sensors:
            self._sensors[name].stream.fault = fault

    def expect(self, name: str) -> None:
        """The robot has this sensor, so it is required even if it is optional."""
        if name in self._sensors:
            self._sensors[name].has_publisher = True

    @property
    def absent(self) -> list[str]:
        """The optional sensors of which there has been no sign, once another has been heard."""
        sensors, optional = self._sensors, self._settings.optional_sensors
        if not any(sensor.stream.has_heard for sensor in sensors.values()):
            return []
        return [name for name in sensors if name in optional and not sensors[name].exists]

    def remarks(self) -> list[str]:
        return [f"Nobody publishes '{name}', so that sensor is left out." for name in self.absent]

    @property
    def awaits_pose(self) -> bool:
        return any(sensor.waiting for sensor in self._sensors.values())

    def take_sweeps(self, walls: Walls, now_s: float) -> Iterator[tuple[str, Sweep]]:
        """Each sensor's newest scan whose poses are known, placed on the map."""
        body = self._settings
        for name, sensor in self._sensors.items():
            if (newest := self._newest(sensor, now_s)) is None:
                continue
            scan, first, last = newest
            sensor.placed_s = scan.stamp_s
            if not sensor.health.is_out_of_date(scan, last, body):
                scan = scan.deskewed(first.inverse().apply(last), body.body_radius_m, body.outline)
                yield name, sensor.health.interpret(scan, last, body, walls)

    def note_movers(self, name: str, sweep: Sweep, moving: Mask) -> None:
        self._sensors[name].health.discount(sweep, moving)

    def problems(self, now_s: float) -> list[Decision]:
        """Every reason not to drive, the most basic first."""
        clock_is_right = any(stream.shares_the_clock for stream in self._streams)
        pose_problem = self._pose.problem(now_s, self._settings.pose_timeout_s, clock_is_right)
        found, absent = [pose_problem], self.absent
        for sensor in (each for name, each in self._sensors.items() if name not in absent):
            problem = sensor.stream.problem(now_s, self._settings.scan_timeout_s, clock_is_right)
            found.append(problem or (None if pose_problem else self._trouble_with(sensor, now_s)))
        return [problem for problem in found if problem]

    def blindness(self, bearing: float) -> Decision | None:
        """Why the robot may not drive along this bearing from its heading, if it may not."""
        for sensor in self._sensors.values():
            if sensor.health.is_blind_towards(bearing):
                return Decision(
                    State.BLIND,
                    f"The {sensor.stream.name} has no returns in the direction of travel, and "
                    "those beams have missed walls that the map or its own scans show. Check that "
                    "the lidar spins and is uncovered, that the pose is right, and that those "
                    "walls still stand and are not glass.",
                )
        return None

    def ages_s(self, now_s: float) -> dict[str, float | None]:
        return {stream.name: stream.age_s(now_s) for stream in self._streams}

    @property
    def _streams(self) -> list[StreamWatchdog]:
        return [self._pose, *(sensor.stream for sensor in self._sensors.values())]

    def _newest(self, sensor: _Sensor, now_s: float) -> tuple[Scan, Pose, Pose] | None:
        """A scan, and the robot's poses at its first and last beams."""
        newest = None
        while sensor.waiting:
            scan = sensor.waiting[0]
            is_overdue = now_s - scan.stamp_s > _POSE_WAIT_S
            slack_s = _POSE_SLACK_S if is_overdue else _ROUNDING_S
            first, last = (self.history.at(scan.stamp_s + s, slack_s) for s in (0, scan.sweep_s))
            if first and last:
                newest = scan, first, last
            elif not is_overdue:
                break
            sensor.waiting.popleft()
        return newest

    def _trouble_with(self, sensor: _Sensor, now_s: float) -> Decision | None:
        name = sensor.stream.name
        if sensor.health.is_frozen:
            return Decision(
                State.STALE_SCAN,
                f"The {name} repeats one sweep under new stamps, though the robot has moved. "
                "Restart the lidar or its driver.",
            )
        if sensor.placed_s is None or now_s - sensor.placed_s > self._settings.scan_timeout_s:
            return Decision(
                State.NO_SCAN if sensor.placed_s is None else State.STALE_SCAN,
                f"The {name} is waiting for the map, or for a pose as recent as its "
                "stamp. If this lasts, check that both are stamped by the same clock.",
            )
        return None
