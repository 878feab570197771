"""The fleet node: every robot's pose and goal in, and the path that each may drive now out."""

from __future__ import annotations

from typing import Any

from nav_msgs.msg import OccupancyGrid
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from std_msgs.msg import Header

from astar_planner.fleet import Coordinator
from astar_planner.maps import load_map
from astar_planner.ros.common.frames import Frames
from astar_planner.ros.common.parameters import declare_settings
from astar_planner.ros.common.run import run
from astar_planner.ros.common.timing import now_s
from astar_planner.ros.common.topics import LATCHED
from astar_planner.ros.convert.messages import grid_message
from astar_planner.ros.fleet.map_input import FleetMap
from astar_planner.ros.fleet.robot import FleetRobot
from astar_planner.ros.fleet.settings import FleetNodeSettings

_PERIOD_S = 0.1


class FleetNode(Node):
    """One thread does everything. While a long plan holds it up the heartbeats stop, and with
    them the robots."""

    def __init__(self, **options: Any) -> None:
        super().__init__("fleet", **options)
        settings = declare_settings(self, FleetNodeSettings)
        self._coordinator = Coordinator(
            settings.names,
            settings,
            radii_m=settings.numbers("radii_m"),
            speeds_m_s=settings.numbers("speeds_m_s"),
        )
        for name, goal in settings.first_goals.items():
            self._coordinator.on_goal(name, goal)
        fleet_map, frames = FleetMap(self, self._coordinator), Frames(self)
        if settings.map_file:
            served = grid_message(load_map(settings.map_file), Header(frame_id=fleet_map.frame))
            self.create_publisher(OccupancyGrid, "map", LATCHED).publish(served)
        self._robots = [
            FleetRobot(
                self, name, self._coordinator, fleet_map, frames, settings.pose_settings(name)
            )
            for name in settings.names
        ]
        self.create_timer(_PERIOD_S, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def destroy_node(self) -> None:
        for robot in self._robots:
            robot.stop()
        for robot in self._robots:
            robot.flush()
        super().destroy_node()

    def _tick(self) -> None:
        for robot in self._robots:
            robot.poll()
        orders = self._coordinator.step(now_s(self))
        for robot in self._robots:
            robot.announce(orders[robot.name])


def main() -> None:
    run(FleetNode)


if __name__ == "__main__":
    main()
