"""What the launch files share. Parameters are settled and checked before any node starts."""

from __future__ import annotations

import difflib
import json
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from ament_index_python import get_package_share_path, get_packages_with_prefixes
from launch.action import Action
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.events.process import ProcessExited
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node

from astar_planner.common.tunable import Tunable
from astar_planner.errors import InputError
from astar_planner.maps import load_map
from astar_planner.ros.bringup.parameter_files import ParameterFile, Values, flat
from astar_planner.ros.common.run import CANNOT_START
from astar_planner.ros.follower.settings import FollowerNodeSettings
from astar_planner.ros.planner.settings import PlainNodeSettings

PACKAGE = "astar_planner"
Arguments = Mapping[str, str]
# What holds for both simulated robots, whatever a parameter file says of the real one.
AS_SIMULATED: Values = {
    "base_frame": "base_link",
    "odom_topic": "",
    "scan_topics": "scan",
    "cloud_topics": "",
    "follow_path_action": "",
}
# The planner must know these of the follower, in whichever section they are written.
_OF_DRIVING = ("max_speed_m_s", "arrival_tolerance_m", "arrival_tolerance_rad")
OWN_TF = (("/tf", "tf"), ("/tf_static", "tf_static"))
# The launch library reads these itself.
_LAUNCHS_OWN = ("launch-prefix", "emulate_tty", "sigterm_timeout", "sigkill_timeout")


@dataclass(frozen=True)
class Robot:
    """What the programs that are started beside the planner need to know."""

    planner: Values
    params_file: str
    namespace: str = ""
    shared_tf: bool = False

    @property
    def settings(self) -> PlainNodeSettings:
        return checked(PlainNodeSettings, self.planner)

    @property
    def use_sim_time(self) -> bool:
        return self.planner.get("use_sim_time", False)

    def section(self, node_name: str) -> Values:
        """What the parameter file says to another package's node, by name."""
        if not self.params_file:
            return {}
        file = ParameterFile(_parameter_path(self.params_file))
        return {
            name: value
            for pattern, values in file.sections_for(self.namespace, node_name)
            if pattern.endswith(f"/{node_name}")
            for name, value in flat(values)
            if name != "use_sim_time"
        }


def require(*packages: str) -> None:
    if missing := [name for name in packages if name not in get_packages_with_prefixes()]:
        names = " ".join(f"ros-$ROS_DISTRO-{name.replace('_', '-')}" for name in missing)
        raise InputError(f"Install {' and '.join(missing)}: sudo apt install {names}")


def shipped(name: str) -> Path:
    """A file that is installed with the package, such as config/planner.yaml."""
    return get_package_share_path(PACKAGE) / name


def argument(name: str, default: str, description: str, *choices: str) -> DeclareLaunchArgument:
    return DeclareLaunchArgument(
        name, default_value=default, description=description, choices=list(choices) or None
    )


def description(
    declared: list[DeclareLaunchArgument], actions: Callable[[Arguments], list[Action]]
) -> LaunchDescription:
    """`actions` gets the value of each declared argument, as text."""

    def start(context: LaunchContext) -> list[Action]:
        return actions({each.name: context.launch_configurations[each.name] for each in declared})

    return LaunchDescription([*only(declared), OpaqueFunction(function=start)])


def only(declared: list[DeclareLaunchArgument]) -> list[Action]:
    """These arguments and no others: launch would let a misspelt radius pass for the default."""
    known = [each.name for each in declared]

    def check(context: LaunchContext) -> None:
        file = Path(context.get_locals_as_dict().get("current_launch_file_path", "")).name
        if (PACKAGE, file) not in pairwise(sys.argv):
            return  # the command line belongs to a file that includes ours
        for name in (word.partition(":=")[0] for word in context.argv):
            if name not in known and not name.startswith(_LAUNCHS_OWN):
                nearest = difflib.get_close_matches(name, known, n=1)
                hint = f"Did you mean {nearest[0]}?" if nearest else f"It has {', '.join(known)}."
                raise InputError(f"{file} has no argument {name!r}. {hint}")

    return [OpaqueFunction(function=check), *declared]


def is_true(arguments: Arguments, name: str) -> bool:
    text = arguments[name].lower()
    if text not in ("true", "false", "1", "0"):
        raise InputError(f"{name} must be true or false, not {arguments[name]!r}.")
    return text in ("true", "1")


def number(arguments: Arguments, name: str, kind: type = float) -> Any:
    try:
        return kind(arguments[name])
    except ValueError:
        words = "a whole number" if kind is int else "a number"
        raise InputError(f"{name} must be {words}, not {arguments[name]!r}.") from None


def tf_arguments() -> list[DeclareLaunchArgument]:
    return [
        argument("namespace", "", "For every node and topic."),
        argument(
            "shared_tf",
            "",
            "Whether transforms are on /tf, and not in the namespace. Left empty, they are if the "
            "robot's frame starts with the namespace, as in tb3/base_link.",
        ),
    ]


def shares_tf(arguments: Arguments, base_frame: str) -> bool:
    """Robots keep their transforms apart either by topic or by a prefix on their frames."""
    if arguments["shared_tf"]:
        return is_true(arguments, "shared_tf")
    return base_frame.lstrip("/").startswith(f"{arguments['namespace'].strip('/')}/")


def node(
    executable: str,
    values: Values,
    namespace: str = "",
    package: str = PACKAGE,
    remappings: Sequence[tuple[str, str]] = (),
    shared_tf: bool = False,
    **options: Any,
) -> Node:
    """Values go as JSON: launch_ros would turn text such as 'y' or '1e3' into something else."""
    rules = [f"{name}:={json.dumps(value, ensure_ascii=False)}" for name, value in flat(values)]
    return Node(
        package=package,
        executable=executable,
        namespace=namespace or None,
        ros_arguments=[word for rule in rules for word in ("-p", rule)],
        remappings=[*(() if shared_tf else OWN_TF), *remappings],
        output="screen",
        on_exit=_end_if_refused if package == PACKAGE else None,
        **options,
    )


def _end_if_refused(event: ProcessExited, _: LaunchContext) -> None:
    """The other nodes would wait for ever, and bury the reason under their own complaints."""
    if event.returncode == CANNOT_START:
        raise InputError(f"{event.process_name} cannot start. Its reason is above.")


def rviz(use_sim_time: bool, namespace: str = "", frame: str = "map", **options: Any) -> Node:
    view = ["-d", str(shipped("config/planner.rviz")), "-f", frame]
    return node(
        "rviz2", {"use_sim_time": use_sim_time}, namespace, "rviz2", arguments=view, **options
    )


def robot_parameters(params_file: str, namespace: str, overrides: Values) -> tuple[Values, Values]:
    """The planner's and the follower's. A parameter that both have passes from the first to the
    second, unless the file gives the follower another value. The top speed and the arrival
    tolerances pass the other way too. `overrides` outrank the file."""
    planner: Values = {}
    follower: Values = {}
    if params_file:
        file = ParameterFile(_parameter_path(params_file))
        planner = file.values_for(namespace, "astar_planner", PlainNodeSettings)
        follower = file.values_for(namespace, "path_follower", FollowerNodeSettings, planner)
        of_driving = {name: follower[name] for name in _OF_DRIVING if name in follower}
        planner = file.values_for(namespace, "astar_planner", PlainNodeSettings, of_driving)
        file.check_spelling("astar_planner", "planner_node")
        file.check_spelling("path_follower", "follower_node")
        is_for_others = file.names("astar_planner") and not file.mentions(
            namespace, "astar_planner"
        )
        if is_for_others or not file.mentions(namespace, "astar_planner", "path_follower"):
            raise InputError(
                f"{file.path} has no section for astar_planner in the namespace '{namespace}'. "
                "Start from config/planner.yaml, or give a Nav2 file to nav2.launch.py."
            )
    planner |= overrides
    follower |= shared_with(FollowerNodeSettings, overrides)
    if map_file := checked(PlainNodeSettings, planner).map_file:
        load_map(map_file)
    checked(FollowerNodeSettings, follower)
    if not isinstance(planner.get("use_sim_time", False), bool):
        raise InputError("use_sim_time must be true or false, with no quotes.")
    return planner, follower


def shared_with(kind: type[Tunable], values: Values) -> Values:
    """Those of `values` that a node with such settings takes too."""
    names = {"use_sim_time", *(spec.name for spec in kind.specs())}
    return {name: value for name, value in values.items() if name in names}


def checked(kind: type[Tunable], values: Values) -> Any:
    return kind(**{spec.name: values[spec.name] for spec in kind.specs() if spec.name in values})


def _parameter_path(params_file: str) -> Path:
    ours = {path.stem: path for path in shipped("config").glob("*.yaml")}
    path = ours.get(params_file) or Path(params_file).expanduser()
    if not path.exists():
        robots = ", ".join(sorted(ours.keys() - {"nav2", "planner"}))
        raise InputError(f"There is no parameter file {path}. Give a path, or one of {robots}.")
    return path
