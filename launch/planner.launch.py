"""The planner on your own robot. See docs/your-robot.md."""

import posixpath
from pathlib import Path

from launch.action import Action
from launch.launch_description import LaunchDescription
from rclpy.exceptions import InvalidTopicNameException
from rclpy.validate_topic_name import validate_topic_name

from astar_planner.errors import InputError
from astar_planner.ros.bringup.launching import (
    Arguments,
    Robot,
    argument,
    checked,
    description,
    is_true,
    node,
    number,
    robot_parameters,
    rviz,
    shares_tf,
    tf_arguments,
)
from astar_planner.ros.bringup.localization import localization, start_pose
from astar_planner.ros.bringup.parameter_files import Values
from astar_planner.ros.bringup.recording import recorder
from astar_planner.ros.planner.settings import PlainNodeSettings


def generate_launch_description() -> LaunchDescription:
    unset = " Left empty, params_file decides."
    declared = [
        argument("params_file", "", "A parameter file, or one of ours by name: turtlebot4."),
        argument("map", "", "A map's YAML file to serve on `map`." + unset),
        argument("use_map", "", "If false, it drives in the odometry frame, with no map." + unset),
        argument(
            "localization",
            "none",
            "What to start for the robot's pose: nothing, nav2_amcl or slam_toolbox.",
            *("none", "amcl", "slam"),
        ),
        argument("start", "", "For amcl, the robot's 'x y yaw'. Left empty, set it in RViz."),
        argument(
            "controller",
            "follower",
            "Who drives: nobody, our follower, or a running Nav2 controller_server.",
            *("none", "follower", "nav2"),
        ),
        argument("robot_radius_m", "", "Radius of the robot's body." + unset),
        argument("base_frame", "", "The robot's own frame." + unset),
        argument("scan_topics", "", "LaserScan topics, separated by spaces, or none." + unset),
        argument("cmd_vel_topic", "cmd_vel", "Where the base listens for velocity commands."),
        argument("record", "", "A new folder, for a bag that `astar-planner check` can read."),
        *tf_arguments(),
        argument("use_sim_time", "", "Whether time comes from /clock." + unset),
        argument("rviz", "false", "Whether to open RViz."),
    ]
    return description(declared, nodes)


def nodes(arguments: Arguments) -> list[Action]:
    namespace, controller = arguments["namespace"], arguments["controller"]
    planner, follower = robot_parameters(arguments["params_file"], namespace, overrides(arguments))
    if arguments["robot_radius_m"] and planner.get("footprint"):
        raise InputError("robot_radius_m has no effect while params_file gives a footprint.")
    # Whatever the file says, there must never be two controllers.
    action = planner.get("follow_path_action") or "follow_path"
    planner["follow_path_action"] = action if controller == "nav2" else ""

    base_frame = checked(PlainNodeSettings, planner).base_frame
    shared_tf = shares_tf(arguments, base_frame)
    if shared_tf:  # the odometry's frame then has the same prefix
        planner.setdefault("odom_frame", posixpath.join(posixpath.dirname(base_frame), "odom"))

    robot = Robot(planner, arguments["params_file"], namespace, shared_tf)
    cmd_vel = cmd_vel_topic(arguments)

    actions: list[Action] = [node("planner_node", planner, namespace, shared_tf=shared_tf)]
    if controller == "follower":
        rules = [("cmd_vel", cmd_vel)] if cmd_vel != "cmd_vel" else []
        actions.append(
            node("follower_node", follower, namespace, remappings=rules, shared_tf=shared_tf)
        )
    start = start_pose(arguments["start"]) if arguments["start"] else None
    if start and arguments["localization"] != "amcl":
        raise InputError("start:= tells AMCL where the robot is, so it needs localization:=amcl.")
    if arguments["localization"] != "none":
        actions += localization(arguments["localization"], robot, start)
    if arguments["record"]:
        actions.append(recorder(arguments["record"], robot, cmd_vel))
    if is_true(arguments, "rviz"):
        frame = robot.settings.first_frame
        actions.append(rviz(robot.use_sim_time, namespace, frame, shared_tf=shared_tf))
    return actions


def cmd_vel_topic(arguments: Arguments) -> str:
    topic = arguments["cmd_vel_topic"]
    try:
        validate_topic_name(topic)
    except InvalidTopicNameException:
        raise InputError(f"cmd_vel_topic must be a topic's name, not {topic!r}.") from None
    return topic


def overrides(arguments: Arguments) -> Values:
    """The parameters that the command line gives."""
    values: Values = {}
    if arguments["map"]:
        values["map_file"] = str(Path(arguments["map"]).expanduser().absolute())
    if arguments["robot_radius_m"]:
        values["robot_radius_m"] = number(arguments, "robot_radius_m")
    if arguments["base_frame"]:
        values["base_frame"] = arguments["base_frame"]
    if topics := arguments["scan_topics"]:
        values["scan_topics"] = "" if topics == "none" else topics  # `scan_topics:=` is refused
    for name in ("use_map", "use_sim_time"):
        if arguments[name]:
            values[name] = is_true(arguments, name)
    return values
