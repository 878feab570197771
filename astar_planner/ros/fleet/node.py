"""The fleet node: every robot's pose and goal in, and the path that each may drive now out."""

from __future__ import annotations

from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from astar_planner.costmap.layered import Layer
from astar_planner.fleet import Coordinator, RobotState
from astar_planner.maps import load_map
from astar_planner.ros.common.frames import Frames
from astar_planner.ros.common.map_input import MapInput
from astar_planner.ros.common.parameters import declare_settings
from astar_planner.ros.common.run import run
from astar_planner.ros.common.timing import now_s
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
        self._first_goals, self._has_been_ready = settings.first_goals, False
        frames, layers = Frames(self), [Layer.MAP, Layer.KEEPOUT]
        self._maps = MapInput(self, frames, self._coordinator, layers, on_new_frame=self._reframe)
        if settings.map_file:
            self._maps.serve(load_map(settings.map_file))
        self._robots = [
            FleetRobot(self, name, self._coordinator, self._maps, frames, settings)
            for name in settings.names
        ]
        self.create_timer(_PERIOD_S, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def destroy_node(self) -> None:
        for robot in self._robots:
            robot.stop()
        for robot in self._robots:
            robot.flush()
        super().destroy_node()

    def _reframe(self, _: str) -> None:
        if self._has_been_ready:
            self._coordinator.start_over()

    def _tick(self) -> None:
        self._maps.poll()
        for robot in self._robots:
            robot.poll()
        orders = self._coordinator.step(now_s(self))
        for robot in self._robots:
            robot.announce(orders[robot.name])
        is_ready = all(order.state is not RobotState.NOT_READY for order in orders.values())
        if is_ready and not self._has_been_ready:  # so that a slow start ends no first goal
            self._has_been_ready = True
            for name, goal in self._first_goals.items():
                if orders[name].state is RobotState.IDLE:
                    self._coordinator.on_goal(name, goal)


def main() -> None:
    run(FleetNode)


if __name__ == "__main__":
    main()
