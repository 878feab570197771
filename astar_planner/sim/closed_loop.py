"""The Navigator and the follower driving a simulated robot, with no ROS and no waiting."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from astar_planner.follower import Follower, FollowerSettings
from astar_planner.geometry.pose import Pose
from astar_planner.navigator import Decision, Navigator, State
from astar_planner.settings import RobotSettings
from astar_planner.sim.lidar import Lidar
from astar_planner.sim.world import World

SCAN_PERIOD_S = 0.1
_COMMANDS_A_SCAN = 2


class ClosedLoop:
    """Drives the world's first robot. `localise` turns its true pose into the one it believes."""

    def __init__(
        self,
        world: World,
        navigator: Navigator | None = None,
        follower: Follower | None = None,
        lidar: Lidar | None = None,
        localise: Callable[[Pose], Pose] = lambda pose: pose,
    ) -> None:
        self.world, self.robot = world, world.robots[0]
        self.navigator = navigator or Navigator()
        robot = {
            spec.name: getattr(self.navigator.settings, spec.name) for spec in RobotSettings.specs()
        }
        self.follower = follower or Follower(FollowerSettings(**robot))
        self.lidar, self.localise = lidar or Lidar(), localise
        self._sent_s = 0.0
        if self.navigator.world is None:
            self.navigator.on_map(world.map)

    def tick(self, scan_arrives: bool = True) -> Decision:
        """One scan period."""
        navigator, now_s = self.navigator, self.world.time_s
        navigator.on_pose(self.localise(self.robot.pose), now_s, now_s)
        if scan_arrives:
            scan = self.lidar.scan(self.world, self.robot)
            navigator.on_scan("scan", scan, now_s)
            self.follower.see("scan", scan)
        last_path_id, decision = navigator.decision.path_id, navigator.step(now_s)
        if decision.status is State.PLANNING:
            decision = navigator.step(now_s)
        if decision.path_id != last_path_id or now_s - self._sent_s >= 1.0:  # as the node does
            self.follower.follow(decision.poses)
            self._sent_s = now_s
        period_s = SCAN_PERIOD_S / _COMMANDS_A_SCAN
        for _ in range(_COMMANDS_A_SCAN):
            self.robot.command(
                self.follower.drive(self.localise(self.robot.pose), self.world.time_s)
            )
            self.world.step(period_s)
        return decision

    def drive_to(self, goal: Sequence[float], within_s: float = 300.0) -> Decision:
        """Send a goal, and run until it ends or the time is up."""
        self.navigator.on_goal(goal)
        deadline_s = self.world.time_s + within_s
        while self.navigator.goal and self.world.time_s < deadline_s:
            self.tick()
        return self.navigator.decision
