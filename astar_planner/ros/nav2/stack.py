"""Which of Nav2's servers to start for a parameter file, and how to wire them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from astar_planner.common.reading import reading
from astar_planner.errors import InputError
from astar_planner.ros.bringup.parameter_files import ParameterFile, Values, absolute, flat
from astar_planner.ros.nav2.translation import Translation, translate

PLANNER = "planner_server"
# Package and executable by node name, in the order of activation.
_NAVIGATION = {
    "controller_server": ("nav2_controller", "controller_server"),
    "smoother_server": ("nav2_smoother", "smoother_server"),
    PLANNER: ("astar_planner", "planner_server"),
    "route_server": ("nav2_route", "route_server"),
    "behavior_server": ("nav2_behaviors", "behavior_server"),
    "velocity_smoother": ("nav2_velocity_smoother", "velocity_smoother"),
    "collision_monitor": ("nav2_collision_monitor", "collision_monitor"),
    "bt_navigator": ("nav2_bt_navigator", "bt_navigator"),
    "waypoint_follower": ("nav2_waypoint_follower", "waypoint_follower"),
    "docking_server": ("opennav_docking", "opennav_docking"),
}
# Nav2's launch file starts these too when they have no section, and its trees count on that.
_RUN_ON_DEFAULTS = (
    "controller_server",
    "smoother_server",
    "behavior_server",
    "bt_navigator",
    "waypoint_follower",
)
_LOCAL_COSTMAP = "local_costmap/local_costmap"
_LOCALIZATION = {"map_server": ("nav2_map_server", "map_server"), "amcl": ("nav2_amcl", "amcl")}
# A tree fails any server that takes longer to acknowledge. Nav2's 20 ms suits only C++.
LEAST_SERVER_TIMEOUT_MS, LEAST_SERVICE_WAIT_MS = 500, 5000


class Server(NamedTuple):
    name: str
    package: str
    executable: str
    remappings: list[tuple[str, str]]


@dataclass
class Stack:
    planner: Translation
    # A parameter file's content, for every server but ours.
    parameters: dict[str, Any] = field(default_factory=dict)
    # By the lifecycle manager's name.
    servers: dict[str, list[Server]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def plan_stack(
    params_file: Path,
    is_installed: Callable[[str], bool],
    namespace: str = "",
    use_sim_time: bool = False,
    map_file: str = "",
    expand: Callable[[str], Any] = lambda text: text,
) -> Stack:
    """`expand` fills in the placeholders of each text in the file."""
    nodes = _Nodes(ParameterFile(params_file), namespace, expand)
    costmap = nodes.values("global_costmap/global_costmap")
    with reading(params_file):
        if not nodes.has("global_costmap/global_costmap"):
            raise InputError("It has no global_costmap section. Give Nav2's parameter file.")
        stack = Stack(translate(costmap, nodes.values(PLANNER)))
    stack.warnings += stack.planner.warnings

    def available(
        table: Mapping[str, tuple[str, str]], needed: str, implied: Sequence[str] = ()
    ) -> list[str]:
        wanted = [name for name in table if name in (needed, *implied) or nodes.has(name)]
        absent = [name for name in wanted if name != PLANNER and not is_installed(table[name][0])]
        if needed in absent:
            raise InputError(f"{needed} needs the package {table[needed][0]}. Install it.")
        stack.warnings += [f"Skipped {name}: {table[name][0]} is not installed." for name in absent]
        return [name for name in wanted if name not in absent]

    drives = nodes.has("controller_server") or nodes.has("bt_navigator")
    names = available(_NAVIGATION, PLANNER, _RUN_ON_DEFAULTS if drives else ())
    values = {name: nodes.values(name) for name in names}
    values[_LOCAL_COSTMAP] = _with_absolute_topics(nodes.values(_LOCAL_COSTMAP), namespace)
    wiring = _velocity_wiring(values)
    map_topic = stack.planner.map_topic
    wiring[PLANNER] = [("map", map_topic), ("map_updates", f"{map_topic}_updates")]
    stack.servers["lifecycle_manager_navigation"] = [
        Server(name, *_NAVIGATION[name], wiring.get(name, [])) for name in names
    ]
    if (tree := values.get("bt_navigator")) is not None:
        _raise_to(tree, "default_server_timeout", LEAST_SERVER_TIMEOUT_MS)
        _raise_to(tree, "wait_for_service_timeout", LEAST_SERVICE_WAIT_MS)
    if map_file:
        names = available(_LOCALIZATION, "map_server")
        values |= {name: nodes.values(name) for name in names}
        values["map_server"]["yaml_filename"] = map_file
        servers = [Server(name, *_LOCALIZATION[name], []) for name in names]
        stack.servers["lifecycle_manager_localization"] = servers

    del values[PLANNER]
    stack.planner.parameters["use_sim_time"] = use_sim_time
    # The wildcard reaches the helper nodes that the servers make for themselves.
    stack.parameters["/**"] = {"ros__parameters": {"use_sim_time": use_sim_time}}
    for name, each in values.items():
        full_name = absolute(name, namespace)
        stack.parameters[full_name] = {"ros__parameters": each | {"use_sim_time": use_sim_time}}
    return stack


class _Nodes(NamedTuple):
    file: ParameterFile
    namespace: str
    expand: Callable[[str], Any]

    def has(self, name: str) -> bool:
        """A section for every node, /**, does not ask for this one."""
        sections = self.file.sections_for(self.namespace, name)
        return any(pattern.endswith("/" + name.rpartition("/")[2]) for pattern, _ in sections)

    def values(self, name: str) -> Values:
        return {
            key: self._expanded(value)
            for _, values in self.file.sections_for(self.namespace, name)
            for key, value in flat(values)
        }

    def _expanded(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._expanded(each) for each in value]
        return self.expand(value) if isinstance(value, str) else value


def _with_absolute_topics(costmap: Values, namespace: str) -> Values:
    """A layer's topics are the robot's, as from Kilted on. Earlier releases would listen for
    `scan` on local_costmap/scan, where nothing comes, unless a launch file remaps it."""

    def resolved(topic: Any) -> Any:
        if isinstance(topic, list):
            return [resolved(each) for each in topic]
        is_relative = isinstance(topic, str) and topic[:1].isidentifier()
        return absolute(topic, namespace) if is_relative else topic

    named_after_source = {
        f"{key.removesuffix('observation_sources')}{source}.topic": source
        for key, sources in costmap.items()
        if key.endswith(".observation_sources")
        for source in str(sources).split()
    }
    return {
        key: resolved(value) if key.endswith(("topic", "topics")) else value
        for key, value in (named_after_source | costmap).items()
    }


def _velocity_wiring(values: dict[str, Values]) -> dict[str, list[tuple[str, str]]]:
    """Commands pass through whichever of the smoother and the monitor run, and end on cmd_vel."""
    wiring, onward = {}, "cmd_vel"
    if "collision_monitor" in values:
        onward = values["collision_monitor"].setdefault("cmd_vel_in_topic", "cmd_vel_smoothed")
    if "velocity_smoother" in values:
        inward = "cmd_vel_nav" if onward.strip("/") != "cmd_vel_nav" else "cmd_vel_unsmoothed"
        wiring["velocity_smoother"] = [("cmd_vel", inward), ("cmd_vel_smoothed", onward)]
        onward = inward
    return wiring | {
        name: [("cmd_vel", onward)] for name in ("controller_server", "behavior_server")
    }


def _raise_to(values: Values, name: str, least: int) -> None:
    if isinstance(given := values.get(name, 0), int):  # Nav2 itself refuses anything else
        values[name] = max(given, least)
