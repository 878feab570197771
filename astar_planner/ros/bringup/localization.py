"""Starting AMCL or slam_toolbox for the robot that the planner's parameters describe."""

from __future__ import annotations

import tempfile

import yaml
from ament_index_python import get_package_share_path
from launch.action import Action
from launch.actions import GroupAction, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.logging import launch_config
from launch_ros.actions import PushRosNamespace, SetRemap

from astar_planner.errors import InputError
from astar_planner.geometry.pose import Pose, checked_coordinates
from astar_planner.ros.bringup.launching import OWN_TF, Robot, node, require
from astar_planner.ros.bringup.parameter_files import Values, absolute, flat

# The planner approaches a goal in unknown space as fast as the map grows.
_EAGER_MAPPING = {
    "map_update_interval": 1.0,
    "minimum_travel_distance": 0.2,
    "minimum_travel_heading": 0.2,
}


def start_pose(text: str) -> Pose:
    return Pose(*checked_coordinates("start", text.replace(",", " ").split()))


def localization(kind: str, robot: Robot, start: Pose | None = None) -> list[Action]:
    """`kind` is amcl or slam. Either reads the first lidar. Without `start`, AMCL awaits a pose."""
    settings = robot.settings
    if not settings.use_map:
        raise InputError(f"localization:={kind} has no use while use_map is false.")
    if not settings.scan_topics.split():
        raise InputError(f"localization:={kind} needs a lidar in scan_topics.")
    shared = {
        "use_sim_time": robot.use_sim_time,
        "scan_topic": absolute(settings.scan_topics.split()[0], robot.namespace),
    }
    return _amcl(robot, shared, start) if kind == "amcl" else _slam(robot, shared)


def _amcl(robot: Robot, shared: Values, start: Pose | None) -> list[Action]:
    require("nav2_amcl", "nav2_lifecycle_manager")
    settings = robot.settings
    model = "Omni" if settings.motion_model == "omnidirectional" else "Differential"
    values = shared | {
        "base_frame_id": settings.base_frame,
        "odom_frame_id": settings.odom_frame,
        "robot_model_type": f"nav2_amcl::{model}MotionModel",
    }
    values |= robot.section("amcl")
    if start:
        values |= flat({"set_initial_pose": True, "initial_pose": start._asdict()})
    manager = {"use_sim_time": robot.use_sim_time, "autostart": True, "node_names": ["amcl"]}
    return [
        node("amcl", values, robot.namespace, "nav2_amcl", shared_tf=robot.shared_tf),
        node(
            "lifecycle_manager",
            manager,
            robot.namespace,
            "nav2_lifecycle_manager",
            name="lifecycle_manager_localization",
        ),
    ]


def _slam(robot: Robot, shared: Values) -> list[Action]:
    """By its own launch file, which knows whether this release's node needs activating."""
    if robot.settings.map_file:
        raise InputError("localization:=slam makes its own map. Leave out map:=, or use amcl.")
    require("slam_toolbox")
    values = shared | {
        "base_frame": robot.settings.base_frame,
        "odom_frame": robot.settings.odom_frame,
        "map_name": absolute("map", robot.namespace),
    }
    values |= _EAGER_MAPPING | robot.section("slam_toolbox")
    with tempfile.NamedTemporaryFile("w", dir=launch_config.log_dir, delete=False) as file:
        yaml.safe_dump({"/**": {"ros__parameters": values}}, file)
    path = get_package_share_path("slam_toolbox") / "launch" / "online_async_launch.py"
    arguments = {"use_sim_time": str(robot.use_sim_time).lower(), "slam_params_file": file.name}
    scope = [
        *([PushRosNamespace(robot.namespace)] if robot.namespace else []),
        *(SetRemap(*rule) for rule in (() if robot.shared_tf else OWN_TF)),
    ]
    source = PythonLaunchDescriptionSource(str(path))
    included = IncludeLaunchDescription(source, launch_arguments=arguments.items())
    return [GroupAction([*scope, included])]
