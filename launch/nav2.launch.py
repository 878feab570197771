"""Nav2, from your own parameter file, with this planner as its planner_server. See docs/nav2.md."""

import tempfile
from functools import partial
from pathlib import Path

import yaml
from ament_index_python import get_packages_with_prefixes
from launch.action import Action
from launch.actions import LogInfo, OpaqueFunction, RegisterEventHandler
from launch.event_handlers import OnShutdown
from launch.frontend.parse_substitution import parse_substitution
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch.logging import get_logger
from launch.utilities import perform_substitutions
from launch_ros.actions import Node

from astar_planner.errors import InputError
from astar_planner.maps import load_map
from astar_planner.ros.bringup.launching import (
    argument,
    is_true,
    node,
    only,
    shares_tf,
    shipped,
    tf_arguments,
)
from astar_planner.ros.nav2.stack import PLANNER, Server, Stack, plan_stack

MANAGER_PACKAGE = "nav2_lifecycle_manager"
# Words that stand for a launch argument in the parameter file that Kilted ships.
SWITCHES = {"KEEPOUT_ZONE_ENABLED": "use_keepout_zones", "SPEED_ZONE_ENABLED": "use_speed_zones"}


def generate_launch_description() -> LaunchDescription:
    declared = [
        argument("params_file", str(shipped("config/nav2.yaml")), "Your Nav2 parameter file."),
        argument("map", "", "A map's YAML file, to start map_server and the file's amcl too."),
        *tf_arguments(),
        argument("use_sim_time", "false", "Whether time comes from /clock."),
        argument("autostart", "true", "Whether to configure and activate the servers."),
        *(argument(name, "false", f"Stands for {word}.") for word, name in SWITCHES.items()),
    ]
    return LaunchDescription([*only(declared), OpaqueFunction(function=nodes)])


def nodes(context: LaunchContext) -> list[Action]:
    arguments, installed = context.launch_configurations, get_packages_with_prefixes()
    if MANAGER_PACKAGE not in installed:
        raise InputError("Nav2 is not installed. Install it, or use planner.launch.py.")
    namespace, map_file = arguments["namespace"], arguments["map"]
    if map_file:
        map_file = str(Path(map_file).expanduser().absolute())
        load_map(map_file)  # so that a bad one stops the launch, with the reason
    stack = plan_stack(
        Path(arguments["params_file"]).expanduser(),
        installed.__contains__,
        namespace,
        is_true(arguments, "use_sim_time"),
        map_file,
        partial(expanded, context),
    )
    with tempfile.NamedTemporaryFile("w", suffix=".yaml", delete=False) as file:
        yaml.safe_dump(stack.parameters, file, sort_keys=False)
    rewritten = Path(file.name)

    shared_tf = shares_tf(arguments, stack.planner.parameters["base_frame"])
    actions = [
        RegisterEventHandler(OnShutdown(on_shutdown=lambda *_: rewritten.unlink(missing_ok=True))),
        *report(stack),
    ]
    for manager, servers in stack.servers.items():
        actions += [
            server_node(server, stack, rewritten, namespace, shared_tf) for server in servers
        ]
        names = [server.name for server in servers]
        values = {"node_names": names, "autostart": is_true(arguments, "autostart")}
        actions.append(node("lifecycle_manager", values, namespace, MANAGER_PACKAGE, name=manager))
    return actions


def expanded(context: LaunchContext, text: str) -> str | bool:
    """What Nav2's own launch files would make of a text in the parameter file."""
    arguments = context.launch_configurations
    if text in SWITCHES:
        return is_true(arguments, SWITCHES[text])
    text = text.replace("<robot_namespace>", f"/{arguments['namespace'].strip('/')}".rstrip("/"))
    return perform_substitutions(context, parse_substitution(text)) if "$(" in text else text


def report(stack: Stack) -> list[Action]:
    for warning in stack.warnings:
        get_logger("astar_planner").warning(warning)
    taken = ", ".join(f"{name}={value!r}" for name, value in stack.planner.parameters.items())
    return [
        LogInfo(msg=f"astar_planner takes: {taken}"),
        LogInfo(msg=f"astar_planner ignores: {', '.join(stack.planner.ignored) or 'nothing'}"),
    ]


def server_node(
    server: Server, stack: Stack, parameters: Path, namespace: str, shared_tf: bool
) -> Node:
    """Unnamed, since a name would be forced on each costmap node in the process too."""
    is_ours = server.name == PLANNER
    return node(
        server.executable,
        stack.planner.parameters if is_ours else {},
        namespace,
        server.package,
        remappings=server.remappings,
        shared_tf=shared_tf,
        parameters=[] if is_ours else [str(parameters)],
    )
