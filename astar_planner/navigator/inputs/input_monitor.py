"""Pairing poses and scans by time, and knowing when any input cannot be trusted."""

from __future__ import annotations

import dataclasses
from collections import deque
from collections.abc import Callable, Iterator

from astar_planner.common.arrays import Mask
from astar_planner.geometry.pose import Pose
from astar_planner.navigator.decision import Decision, State
from astar_planner.navigator.inputs.line_of_sight import LineOfSight
from astar_planner.navigator.inputs.stream_watchdog import StreamWatchdog
from astar_planner.navigator.settings import NavigatorSettings
from astar_planner.perception.localisation.walls import Walls
from astar_planner.perception.perception import Perception
from astar_planner.perception.scan import Scan
from astar_planner.perception.sensor.sweep import Sweep

POSE = "pose"
# How long a scan waits for the pose at its time, and how near the latest pose must then be.
_POSE_WAIT_S, _POSE_SLACK_S = 0.6, 0.1
_ROUNDING_S = 1e-4  # a sweep's length is a sum of float32 increments


@dataclasses.dataclass
class _Sensor:
    stream: StreamWatchdog
    # Each with the time of its arrival, on the clock of the poses.
    waiting: deque[tuple[Scan, float]] = dataclasses.field(default_factory=lambda: deque(maxlen=50))
    placed_s: float | None = None
    has_publisher: bool = False

    @property
    def exists(self) -> bool:
        return self.has_publisher or self.stream.has_heard


class InputMonitor:
    def __init__(self, settings: NavigatorSettings, perception: Perception | None = None) -> None:
        self.perception = perception or Perception()
        self.history, self.sight = self.perception.poses, LineOfSight(self.perception)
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
        for name in set(self.perception.sensors) - set(self._sensors):
            self.perception.forget(name)

    def add_pose(self, pose: Pose, stamp_s: float, received_s: float) -> Pose | None:
        """Returns the correction, if localisation has jumped."""
        stamp_s = stamp_s or received_s
        if not self._pose.receive(stamp_s, received_s, self._settings.pose_timeout_s):
            return None
        return self.perception.add_pose(pose, stamp_s)

    def add_scan(self, name: str, scan: Scan, received_s: float) -> None:
        sensor, timeout_s = self._sensors.get(name), self._settings.scan_timeout_s
        if not scan.stamp_s:
            scan = dataclasses.replace(scan, stamp_s=received_s - max(scan.sweep_s, 0))
        if sensor and sensor.stream.receive(scan.stamp_s, received_s, timeout_s):
            arrived_s = received_s + self._pose.lead_s
            self.perception.sensors[name].clock.note_arrival(scan, arrived_s)
            sensor.waiting.append((scan, arrived_s))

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
        absent = [f"Nobody publishes '{name}', so that sensor is left out." for name in self.absent]
        return absent + self.sight.remarks()

    @property
    def awaits_pose(self) -> bool:
        return any(sensor.waiting for sensor in self._sensors.values())

    def take_sweeps(
        self, walls: Walls, now_s: float, on_robots: Callable[[Sweep], Mask] | None = None
    ) -> Iterator[tuple[str, Sweep]]:
        """Each sensor's newest scan whose poses are known, placed on the map."""
        for name, sensor in self._sensors.items():
            if scan := self._newest(name, now_s):
                sensor.placed_s = scan.stamp_s
                if sweep := self.perception.add_scan(name, scan, self._settings, walls, on_robots):
                    yield name, sweep

    def problems(self, now_s: float) -> list[Decision]:
        """Every reason not to drive, the most basic first."""
        found = [self._pose_problem(now_s), *self.sensor_problems(now_s).values(), self.lost()]
        return [problem for problem in found if problem]

    def lost(self) -> Decision | None:
        cause = self.perception.agreement.lost_because
        return Decision(State.LOST, f"The scans contradict the map. {cause}") if cause else None

    def sensor_problems(self, now_s: float) -> dict[str, Decision]:
        found, absent, timeout_s = {}, self.absent, self._settings.scan_timeout_s
        for name in (name for name in self._sensors if name not in absent):
            problem = self._sensors[name].stream.problem(now_s, timeout_s, self._is_clock_right)
            if problem or (problem := self._trouble_with(name, now_s)):
                found[name] = problem
        return found

    def blindness(self, bearing: float) -> Decision | None:
        """What to do in place of driving along this bearing from the heading, if anything."""
        return self.sight.decision(bearing, self._can_turn)

    def blindness_along(self, path: Decision) -> Decision | None:
        return self.sight.instead_of(path, self._can_turn)

    def ages_s(self, now_s: float) -> dict[str, float | None]:
        return {stream.name: stream.age_s(now_s) for stream in self._streams}

    @property
    def _can_turn(self) -> bool:
        return self._settings.motion_model != "car"

    @property
    def _streams(self) -> list[StreamWatchdog]:
        return [self._pose, *(sensor.stream for sensor in self._sensors.values())]

    @property
    def _is_clock_right(self) -> bool:
        return any(stream.shares_the_clock for stream in self._streams)

    def _pose_problem(self, now_s: float) -> Decision | None:
        return self._pose.problem(now_s, self._settings.pose_timeout_s, self._is_clock_right)

    def _newest(self, name: str, now_s: float) -> Scan | None:
        newest, waiting = None, self._sensors[name].waiting
        while waiting:
            (scan, arrived_s), timing = waiting[0], self.perception.sensors[name].clock.timing
            is_overdue = now_s - min(scan.stamp_s, arrived_s) > _POSE_WAIT_S
            slack_s = _POSE_SLACK_S if is_overdue else _ROUNDING_S
            if min(max(timing.ends_s(scan)), arrived_s) <= self.history.latest_s + slack_s:
                newest = scan
            elif not is_overdue:
                break
            waiting.popleft()
        return newest

    def _trouble_with(self, topic: str, now_s: float) -> Decision | None:
        sensor, name = self._sensors[topic], self._sensors[topic].stream.name
        if self._pose_problem(now_s):
            return None
        if self.perception.sensors[topic].repeats.is_frozen:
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
