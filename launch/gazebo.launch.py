"""Our robot in Gazebo Harmonic, with the planner and the follower. See docs/rviz-and-gazebo.md."""

import shutil
from pathlib import Path

from launch.action import Action
from launch.actions import ExecuteProcess, Shutdown
from launch.events.process import ProcessExited
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch.logging import launch_config

from astar_planner.errors import InputError
from astar_planner.ros.bringup.launching import (
    AS_SIMULATED,
    Arguments,
    Robot,
    argument,
    description,
    is_true,
    node,
    robot_parameters,
    rviz,
    shipped,
)
from astar_planner.ros.bringup.localization import localization, start_pose
from astar_planner.sim.gazebo import world_with_robot
from astar_planner.sim.warehouse import START

SIM_TIME = {"use_sim_time": True}
# As in robot.sdf.
BODY = {"robot_radius_m": 0.22, "footprint": "", "motion_model": "differential"}
LASER_ON_BASE = ["--x", "0.08", "--z", "0.25"]


def generate_launch_description() -> LaunchDescription:
    declared = [
        argument("world", "", "An SDF world with the Sensors system. Left empty, our warehouse."),
        argument("map", "", "The map of that world, in its coordinates. Not used with slam."),
        argument("start", " ".join(map(str, START)), "Where the robot appears: 'x y yaw'."),
        argument(
            "localization",
            "truth",
            "Where the pose comes from: Gazebo itself, nav2_amcl or slam_toolbox.",
            *("truth", "amcl", "slam"),
        ),
        argument("params_file", "", "As for planner.launch.py, but the body is our robot's."),
        argument("gui", "true", "Whether to open Gazebo's window."),
        argument("rviz", "true", "Whether to open RViz."),
    ]
    return description(declared, lambda arguments: [*ros_side(arguments), *gazebo(arguments)])


def gazebo(arguments: Arguments) -> list[Action]:
    """The simulator, the robot in it, and the bridge."""
    if not shutil.which("gz"):
        raise InputError("Install Gazebo: sudo apt install ros-$ROS_DISTRO-ros-gz")
    given = Path(arguments["world"] or shipped("config/gazebo/warehouse.sdf")).expanduser()
    text = world_with_robot(
        given, shipped("config/gazebo/robot.sdf"), start_pose(arguments["start"])
    )
    world = Path(launch_config.log_dir, "world.sdf")
    world.write_text(text)
    flags = ["-r"] if is_true(arguments, "gui") else ["-r", "-s", "--headless-rendering"]
    source = "truth" if arguments["localization"] == "truth" else "wheels"
    return [
        # ros_gz_sim's launch file starts it through a shell, where it outlives a signal to launch.
        ExecuteProcess(cmd=["gz", "sim", *flags, str(world)], output="screen", on_exit=end_too),
        node(
            "parameter_bridge",
            SIM_TIME | {"config_file": str(shipped("config/gazebo/bridge.yaml"))},
            package="ros_gz_bridge",
            remappings=[(f"/{source}/odom", "/odom"), (f"/{source}/tf", "/tf")],
        ),
    ]


def end_too(_: ProcessExited, context: LaunchContext) -> list[Action]:
    """Closing Gazebo ends the launch. launch_ros fails if it is shut down twice."""
    return [] if context.is_shutdown else [Shutdown()]


def ros_side(arguments: Arguments) -> list[Action]:
    """All that a real robot would run too. It needs /clock, scan, and odom to base_link."""
    if arguments["localization"] == "slam":
        map_file = ""
    elif arguments["world"] and not arguments["map"]:
        raise InputError("A world of your own needs map:=, or localization:=slam.")
    else:
        map_file = arguments["map"] or str(shipped("config/gazebo/warehouse.yaml"))
    overrides = SIM_TIME | AS_SIMULATED | BODY | {"map_file": map_file}
    params_file = arguments["params_file"] or str(shipped("config/gazebo/robot.yaml"))
    planner, follower = robot_parameters(params_file, "", overrides)
    kind, start = arguments["localization"], start_pose(arguments["start"])
    if kind == "truth":
        map_to_odom = [fixed_frame("map", "odom", [])]
    else:
        map_to_odom = localization(kind, Robot(planner, params_file), start)
    return [
        fixed_frame("base_link", "laser", LASER_ON_BASE),
        *map_to_odom,
        node("planner_node", planner),
        node("follower_node", follower),
        *([rviz(use_sim_time=True)] if is_true(arguments, "rviz") else []),
    ]


def fixed_frame(parent: str, child: str, offset: list[str]) -> Action:
    frames = ["--frame-id", parent, "--child-frame-id", child]
    return node(
        "static_transform_publisher", SIM_TIME, package="tf2_ros", arguments=[*offset, *frames]
    )
