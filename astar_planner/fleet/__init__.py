"""Several robots on one map: plans in space and time, and a coordinator that keeps to them."""

from astar_planner.fleet.coordinator import Coordinator
from astar_planner.fleet.orders import Order, RobotState
from astar_planner.fleet.planner import FleetPlanner
from astar_planner.fleet.robot import Robot
from astar_planner.fleet.schedule import FleetPlan, Schedule
from astar_planner.fleet.settings import CoordinatorSettings, FleetSettings

__all__ = [
    "Coordinator",
    "CoordinatorSettings",
    "FleetPlan",
    "FleetPlanner",
    "FleetSettings",
    "Order",
    "Robot",
    "RobotState",
    "Schedule",
]
