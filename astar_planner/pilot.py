"""The planner and the follower in one object, with no ROS, no clock and no thread."""

from __future__ import annotations

import contextlib
import difflib
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, TypeVar

from astar_planner.common.arrays import Floats
from astar_planner.common.event_log import Event
from astar_planner.common.times import checked_time
from astar_planner.common.tunable import Tunable
from astar_planner.costmap.layered import Layer
from astar_planner.costmap.speed_zones import SpeedMask
from astar_planner.errors import InputError
from astar_planner.follower import Follower, FollowerSettings, Velocity
from astar_planner.geometry.pose import Pose, checked_coordinates
from astar_planner.maps.grid import Grid, checked_grid
from astar_planner.navigator import Job, Loop, Navigator, NavigatorSettings, Progress, State
from astar_planner.navigator.decision import ControllerReport
from astar_planner.perception.scan import Scan
from astar_planner.status import Status

T = TypeVar("T", bound=Tunable)


class Pilot:
    """Give it a goal, then call `step` at 10 to 50 Hz and send each command to the base.

    It takes any parameter of the planner or the follower. With no grid, it drives in the frame of
    the poses that it is given, on what it senses alone.
    """

    def __init__(self, grid: Grid | None, **parameters: Any) -> None:
        _check_names(parameters)
        settings = _settings(NavigatorSettings, {**parameters, "use_map": grid is not None})
        self.navigator = Navigator(settings)
        self.follower = Follower(_settings(FollowerSettings, parameters))
        self._loop = Loop(self.navigator, self.follower.follow, self.follower.expect)
        self._had_scan = False
        self._robot: Pose | None = None
        if grid is not None:
            settings.check_for(checked_grid(grid).resolution_m)
            self.set_map(grid)

    @property
    def status(self) -> Status | State:
        return self.navigator.decision.status

    @property
    def message(self) -> str:
        return self.navigator.decision.message

    @property
    def path(self) -> Floats:
        """N x 3 poses from the robot onward. It is empty while the robot is to stand."""
        return self.navigator.decision.poses

    @property
    def movers(self) -> Floats:
        """A row for each thing that moves: x, y, vx and vy in the frame of the poses, its radius,
        and the standard deviation of its velocity."""
        return self.navigator.world.movers(self.navigator.world.inputs.history.latest_s)

    @property
    def is_busy(self) -> bool:
        """Whether a job is under way."""
        return self.navigator.is_busy

    @property
    def progress(self) -> Progress | None:
        """Of the latest job."""
        return self.navigator.progress

    @property
    def events(self) -> list[Event]:
        """The last few stops, yields and hard brakings, oldest first."""
        events = *self.navigator.events.recent, *self.follower.events.recent
        return sorted(events, key=lambda event: event.time_s)

    def go_to(self, goal: Sequence[float]) -> None:
        """(x, y) or (x, y, yaw). Like every job, it takes the place of any under way."""
        self.navigator.on_goal(goal)

    def go_through(self, poses: Sequence[Sequence[float]]) -> None:
        """Pass through each without stopping, and stop at the last."""
        self.navigator.on_job(Job(poses, waits_for_map=False))

    def follow_waypoints(
        self, poses: Sequence[Sequence[float]], loops: int = 0, stop_on_failure: bool = True
    ) -> None:
        """Stop at each in turn. `loops` more rounds follow the first, or endless ones for -1."""
        self.navigator.on_job(
            Job(poses, True, loops=loops, stop_on_failure=stop_on_failure, waits_for_map=False)
        )

    def spin(self, angle_rad: float) -> None:
        """Turn on the spot, anticlockwise if the angle is positive."""
        self.navigator.on_job(Job.spin(angle_rad))

    def back_up(self, distance_m: float, speed_m_s: float | None = None) -> None:
        self.navigator.on_job(Job.back_up(distance_m, speed_m_s))

    def pause(self) -> None:
        """Brake, and keep the job until `resume`."""
        self.navigator.pause()

    def resume(self) -> None:
        self.navigator.resume()

    def cancel(self) -> None:
        self.navigator.cancel()

    def set_map(self, grid: Grid) -> None:
        if not self.navigator.settings.use_map:
            raise InputError("This Pilot was made to drive with no map. Make another for this one.")
        self.navigator.on_map(checked_grid(grid))

    def set_keepout(self, mask: Grid | None) -> None:
        self.navigator.on_mask(Layer.KEEPOUT, None if mask is None else checked_grid(mask))

    def set_terrain(self, mask: Grid | None) -> None:
        self.navigator.on_mask(Layer.TERRAIN, None if mask is None else checked_grid(mask))

    def set_speed_mask(
        self, mask: Grid | None, base: float = 0.0, multiplier: float = 1.0, in_percent: bool = True
    ) -> None:
        """A cell of value v above 0 limits the speed to `base + multiplier * v`: in percent of
        `max_speed_m_s`, or else in metres a second."""
        zones = (
            None if mask is None else SpeedMask(checked_grid(mask), base, multiplier, in_percent)
        )
        self.navigator.on_mask(Layer.SPEED, zones)

    def limit_speed(self, m_s: float | None) -> None:
        """Everywhere, until None lifts it."""
        if m_s is not None and not (isinstance(m_s, Real) and m_s > 0):
            raise InputError(
                f"A speed limit must be above 0, or None, not {m_s!r}. To stop, cancel."
            )
        self.follower.limit_speed(m_s)

    def step(
        self, time_s: float, pose: Sequence[float], scan: Scan | Mapping[str, Scan] | None = None
    ) -> Velocity:
        """The command for a robot at `pose`. Give each scan once, and None between sweeps. Scans
        from several sensors go under their names in `scan_topics`."""
        time_s = float(checked_time(time_s, "The time"))
        navigator, follower, scans = self.navigator, self.follower, self._by_sensor(scan)
        with contextlib.suppress(InputError):  # the navigator names a bad pose
            if len(numbers := checked_coordinates("pose", pose)) == 3:
                self._robot = Pose(*numbers)
                pose = follower.reckoned(self._robot, time_s)
        navigator.on_pose(pose, time_s, time_s)
        for sensor, each in scans.items():
            navigator.on_scan(sensor, each, time_s)
            if each.seen_clear is None:  # as in the nodes, only the planner reads clouds
                follower.see(sensor, each)
        if scans or self._loop.is_due(time_s):
            self._loop.tick(time_s)

        command = follower.drive(self._robot, time_s) if self._robot else Velocity()
        navigator.on_controller(
            ControllerReport.of_follower(
                follower.status.name, follower.message, follower.is_moving, follower.speed_limit_m_s
            )
        )
        # The goal's tree grows between scans, if there is any time between them.
        if (self._had_scan or not scans) and not navigator.has_work:
            navigator.work_while_idle(time_s, landmarks=False)
        self._had_scan = bool(scans)
        return command

    def _by_sensor(self, scan: Scan | Mapping[str, Scan] | None) -> Mapping[str, Scan]:
        sensors = self.navigator.settings.sensors
        if scan is None:
            return {}
        if isinstance(scan, Scan):
            return dict.fromkeys(sensors[:1], scan)
        if not isinstance(scan, Mapping) or not all(isinstance(s, Scan) for s in scan.values()):
            raise InputError(f"The scan must be a Scan, or a dict of them, not {scan!r:.60}.")
        if unknown := set(scan) - set(sensors):
            raise InputError(f"There is no sensor {unknown.pop()!r}: scan_topics names {sensors}.")
        return scan


def _settings(kind: type[T], parameters: Mapping[str, Any]) -> T:
    names = {spec.name for spec in kind.specs()}
    return kind(**{name: value for name, value in parameters.items() if name in names})


def _check_names(parameters: Mapping[str, Any]) -> None:
    known = [spec.name for kind in (NavigatorSettings, FollowerSettings) for spec in kind.specs()]
    for name in parameters:
        if name not in known:
            nearest = difflib.get_close_matches(name, known, n=1, cutoff=0)[0]
            raise InputError(f"A Pilot has no parameter {name!r}. Did you mean {nearest}?")
