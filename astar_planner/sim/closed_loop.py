"""A Pilot driving a simulated robot, with no ROS and no waiting."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from astar_planner.geometry.pose import Pose
from astar_planner.navigator import Decision
from astar_planner.perception.scan import Scan
from astar_planner.pilot import Pilot
from astar_planner.sim.lidar import Lidar
from astar_planner.sim.world import World

SCAN_PERIOD_S = 0.1


class ClosedLoop:
    """Drives one of the world's robots. `localise` turns its true pose into the one it believes."""

    def __init__(
        self,
        world: World,
        pilot: Pilot | None = None,
        lidar: Lidar | None = None,
        localise: Callable[[Pose], Pose] = lambda pose: pose,
    ) -> None:
        self.world, self.robot = world, world.robots[0]
        self.pilot = pilot or Pilot(world.map)
        self.lidar, self.localise = lidar or Lidar(), localise
        self.commands_a_scan = 2

    def read_sensors(self) -> dict[str, Scan]:
        scan = self.lidar.read(self.world, self.robot)
        return dict.fromkeys(self.pilot.navigator.settings.sensors[:1], scan) if scan else {}

    def tick(self, scan_arrives: bool = True) -> Decision:
        """One scan period."""
        scans = self.read_sensors() if scan_arrives else None
        for _ in range(self.commands_a_scan):
            pose = self.localise(self.robot.pose)
            self.robot.command(self.pilot.step(self.world.time_s, pose, scans))
            self.world.step(SCAN_PERIOD_S / self.commands_a_scan)
            scans = None
        return self.pilot.navigator.decision

    def run(self, within_s: float = 300.0) -> Decision:
        """Until the job ends or the time is up."""
        deadline_s = self.world.time_s + within_s
        while self.pilot.is_busy and self.world.time_s < deadline_s:
            self.tick()
        return self.pilot.navigator.decision

    def drive_to(self, goal: Sequence[float], within_s: float = 300.0) -> Decision:
        self.pilot.go_to(goal)
        return self.run(within_s)
