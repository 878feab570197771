"""Recording all that `astar-planner check` reads."""

from __future__ import annotations

import posixpath
from pathlib import Path

from launch.action import Action
from launch.actions import ExecuteProcess

from astar_planner.errors import InputError
from astar_planner.ros.bringup.launching import Robot, require
from astar_planner.ros.bringup.parameter_files import absolute

_TOPICS = (
    *("odom", "odometry/filtered", "map", "map_updates", "initialpose", "cmd_vel"),
    *("goal_pose", "astar_planner/through_poses", "astar_planner/waypoints"),
    *("plan", "astar_planner/status", "path_follower/status"),
)


def recorder(folder: str, robot: Robot, cmd_vel_topic: str) -> Action:
    bag = Path(folder).expanduser().absolute()
    if bag.exists():
        raise InputError(f"{bag} exists already. Give record:= the name of a new folder.")
    require("ros2bag")
    try:
        bag.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot record to {bag}: {error.strerror}.") from None
    topics = [
        *_TOPICS,
        *robot.settings.scan_topics.split(),
        *robot.settings.odom_topic.split(),
        *(("/tf", "/tf_static") if robot.shared_tf else ("tf", "tf_static")),
        cmd_vel_topic,
        posixpath.join(posixpath.dirname(cmd_vel_topic), "odom"),  # a ros2_control base's
    ]
    names = dict.fromkeys(absolute(topic, robot.namespace) for topic in topics)
    # As a pattern: the way to list topics differs between distributions.
    command = ["ros2", "bag", "record", "-o", str(bag), "-e", f"^({'|'.join(names)})$"]
    if robot.use_sim_time:
        command.append("--use-sim-time")
    return ExecuteProcess(cmd=command, name="recorder", output="screen")
