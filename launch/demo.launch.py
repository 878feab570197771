"""Simulator, planner, follower and RViz. See docs/rviz-and-gazebo.md."""

from launch.action import Action
from launch.launch_description import LaunchDescription

from astar_planner.errors import InputError
from astar_planner.ros.bringup.launching import (
    AS_SIMULATED,
    Arguments,
    argument,
    checked,
    description,
    is_true,
    node,
    number,
    robot_parameters,
    rviz,
    shared_with,
)
from astar_planner.ros.simulator.settings import SimulatorNodeSettings
from astar_planner.sim import LIDARS


def generate_launch_description() -> LaunchDescription:
    declared = [
        argument("map", "", "A map's YAML file. Left empty, our warehouse."),
        argument("start", "", "The robot's 'x y yaw'. Needed with map."),
        argument("params_file", "", "As for planner.launch.py. The simulated body follows it."),
        argument("surprises", "false", "Whether each goal puts unmapped obstacles on the route."),
        argument("walkers", "8", "How many people stroll about."),
        argument("command_delay_s", "0.1", "How long a command takes to reach the motors."),
        argument("lidar", "rplidar", "Whose losses and timing the scans have.", *LIDARS),
        argument("namespace", "", "For every node and topic, /tf included."),
        argument("rviz", "true", "Whether to open RViz."),
    ]
    return description(declared, nodes)


def nodes(arguments: Arguments) -> list[Action]:
    if arguments["map"] and not arguments["start"]:
        raise InputError("Say where the robot starts on that map: start:='x y yaw'.")
    namespace = arguments["namespace"]
    overrides = AS_SIMULATED | {"map_file": arguments["map"], "use_sim_time": False}
    planner, follower = robot_parameters(arguments["params_file"], namespace, overrides)
    simulator = shared_with(SimulatorNodeSettings, planner) | {
        "starts": arguments["start"],
        "publish_tf": True,
        "lidar": arguments["lidar"],
        "surprises": is_true(arguments, "surprises"),
        "walkers": number(arguments, "walkers", int),
        "command_delay_s": number(arguments, "command_delay_s"),
    }
    checked(SimulatorNodeSettings, simulator)
    return [
        node("simulator_node", simulator, namespace),
        node("planner_node", planner | {"map_file": ""}, namespace),  # the simulator serves it
        node("follower_node", follower, namespace),
        *([rviz(False, namespace)] if is_true(arguments, "rviz") else []),
    ]
