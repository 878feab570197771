"""From one robot's poses and scans to labelled sweeps, tracks, and a verdict on each input."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from astar_planner.common.arrays import Mask
from astar_planner.geometry.pose import Pose
from astar_planner.perception.localisation.agreement import Agreement
from astar_planner.perception.localisation.pose_history import PoseHistory
from astar_planner.perception.localisation.walls import Walls
from astar_planner.perception.scan import Scan
from astar_planner.perception.sensor.model import SensorModel
from astar_planner.perception.sensor.sweep import Label, Sweep
from astar_planner.perception.tracking.tracker import Tracker

if TYPE_CHECKING:
    from astar_planner.settings import RobotSettings


class Perception:
    def __init__(self, sensors: Mapping[str, SensorModel] = {}) -> None:
        """It may take over the `sensors` of one whose time or frame has ended."""
        self.poses, self.agreement, self.tracker = PoseHistory(), Agreement(), Tracker()
        self.sensors: dict[str, SensorModel] = defaultdict(SensorModel, sensors)
        for model in sensors.values():
            model.start_over()

    def add_pose(self, pose: Pose, stamp_s: float) -> Pose | None:
        """Returns the correction, if localisation has jumped."""
        if jump := self.poses.add(pose, stamp_s):
            self._shift(jump)
            self.agreement.start_afresh()
            for model in self.sensors.values():
                model.repeats.shift(jump)
        return jump

    def add_scan(
        self,
        sensor: str,
        scan: Scan,
        body: RobotSettings,
        walls: Walls,
        on_robots: Callable[[Sweep], Mask] | None = None,
    ) -> Sweep | None:
        """None if it is out of date. `on_robots` picks the beams that hit a fleet's own."""
        model = self.sensors[sensor]
        sweep = model.place(scan, self.poses, body)
        if model.repeats.is_out_of_date(sweep, self.poses.at(sweep.stamp_s)):
            return None
        self.agreement.find_walls(sweep, walls)
        if on_robots:
            known = on_robots(sweep)
            sweep.on_walls[known], sweep.labels[known] = True, Label.MOBILE

        if earlier := self.tracker.latest(sensor):
            self._align(earlier, sweep, model)
        self.tracker.update(sensor, sweep)
        self.tracker.end_at(walls)
        self.agreement.check_map(sensor, sweep, walls)
        model.learn(sweep, walls)
        return sweep

    def forget(self, sensor: str) -> None:
        del self.sensors[sensor]
        self.agreement.forget(sensor)

    def _align(self, earlier: Sweep, sweep: Sweep, model: SensorModel) -> None:
        if aligned := self.agreement.align(earlier, sweep):
            by_poses = earlier.sensor.inverse().apply(sweep.sensor)
            self._shift(aligned[0])
            model.mount.observe(by_poses, earlier.sensor.inverse().apply(sweep.sensor))
            if sweep.scan.sweep_s and not model.clock.knows_order:
                sweep.twist_rad = earlier.twist_rad + aligned[1]
            model.clock.observe(earlier, sweep, aligned[1], self.poses)

    def _shift(self, correction: Pose) -> None:
        """Carry the past along with the pose's error, so that still things stay put."""
        self.tracker.shift(correction)
        for model in self.sensors.values():
            model.shift(correction)
