"""From a Nav2 file's global_costmap and planner_server to this planner's parameters.

Where the file is silent about the robot or its sensors, Nav2's own default applies.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from astar_planner.common.reading import reading
from astar_planner.errors import InputError
from astar_planner.geometry.footprint import parse_footprint
from astar_planner.ros.bringup.parameter_files import Values
from astar_planner.ros.nav2.section import Section
from astar_planner.ros.nav2.settings import PlannerServerSettings

_DEFAULT_LAYERS = {
    "static_layer": "StaticLayer",
    "obstacle_layer": "ObstacleLayer",
    "inflation_layer": "InflationLayer",
}
_SENSOR_LAYERS = ("ObstacleLayer", "VoxelLayer")  # endings, so the spatio-temporal one counts too
_TOPICS_BY_TYPE = {"LaserScan": "scan_topics", "PointCloud2": "cloud_topics"}
_TOLERANCE_M = {"NavfnPlanner": 0.5, "SmacPlanner2D": 0.125}
_MOTION_MODELS = {"ackermann": "car", "diff": "differential", "omni": "omnidirectional"}


@dataclass
class Translation:
    parameters: Values = field(default_factory=dict)
    map_topic: str = "map"
    ignored: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def translate(global_costmap: Values, planner_server: Values) -> Translation:
    """Both have dotted names. Parameters of ours in `planner_server` outrank what is derived."""
    costmap = Section("global_costmap", global_costmap)
    server = Section("planner_server", planner_server)
    result = Translation()
    _body(costmap, result)
    _layers(costmap, result)
    _planner(server, result)
    if not costmap.take("track_unknown_space", False):  # unknown cells are then floor to Nav2
        result.parameters["allow_unknown"] = True
    for spec in PlannerServerSettings.specs():
        if spec.name in server:
            result.parameters[spec.name] = spec.checked(server.peek(spec.name))
            server.take(spec.name, server.peek(spec.name))

    settings = PlannerServerSettings(**result.parameters)
    if settings.outline and not settings.sweeps_body:
        result.warnings.append(
            f"Planning for the {settings.enclosing_radius_m:.2f} m disc that encloses the "
            "footprint. For tighter gaps, set 'algorithm: astar' under planner_server."
        )
    unused = costmap.unused() + server.unused()
    result.ignored = [name for name in unused if not name.endswith(".use_sim_time")]
    return result


def _body(costmap: Section, result: Translation) -> None:
    # Our own padding is for the grid's coarseness, so a margin that the user asks for adds to it.
    margin_m = costmap.take("footprint_padding", 0.0)
    result.parameters["base_frame"] = costmap.take("robot_base_frame", "base_link")
    if outline := parse_footprint(costmap.take("footprint", "[]")):
        corners = outline.corners + margin_m * np.sign(outline.corners)
        result.parameters["footprint"] = str(corners.round(6).tolist())
        return
    if "robot_radius" not in costmap:
        result.warnings.append("global_costmap has no robot_radius or footprint: taking 0.1 m.")
    result.parameters["robot_radius_m"] = round(costmap.take("robot_radius", 0.1) + margin_m, 6)


def _layers(costmap: Section, result: Translation) -> None:
    parameters, sources, has_map = result.parameters, [], False
    parameters["inflation_radius_m"] = 0.0
    if "lethal_cost_threshold" in costmap:
        parameters["occupied_threshold"] = costmap.take("lethal_cost_threshold", 100.0)
    for kind, layer in _enabled_layers(costmap):
        if kind == "StaticLayer" and not has_map:
            result.map_topic = layer.take("map_topic", "") or costmap.take("map_topic", "map")
            layer.take("map_subscribe_transient_local", True)  # both kinds are heard
            has_map = True
        elif kind == "InflationLayer":
            parameters["inflation_radius_m"] = layer.take("inflation_radius", 0.55)
            parameters["cost_scaling"] = layer.take("cost_scaling_factor", 10.0)
        elif kind.endswith(_SENSOR_LAYERS):
            sources += [(layer, name) for name in layer.take("observation_sources", "").split()]
        elif kind == "KeepoutFilter":
            if not (topic := layer.take("filter_info_topic", "")):
                raise InputError(f"{layer.title} needs a filter_info_topic.")
            others = parameters.get("keepout_info_topic", "")
            parameters["keepout_info_topic"] = f"{others} {topic}".lstrip()
        else:
            cure = " Move it to local_costmap, where it works too." * kind.endswith("Filter")
            result.warnings.append(f"{layer.title} ({kind}) has no effect here.{cure}")
    if not has_map:
        raise InputError(
            "global_costmap has no static layer, but this planner needs a map. Add one, fed by a "
            "map server or by SLAM."
        )
    _sensors(sources, result)


def _enabled_layers(costmap: Section) -> Iterator[tuple[str, Section]]:
    for name in costmap.take("plugins", list(_DEFAULT_LAYERS)) + costmap.take("filters", []):
        layer = costmap.under(name)
        kind = _class_name(layer.take("plugin", _DEFAULT_LAYERS.get(name, "")))
        if not kind:
            raise InputError(f"{layer.title} is listed, but has no 'plugin' to say what it is.")
        if layer.take("enabled", True):
            yield kind, layer


def _sensors(sources: list[tuple[Section, str]], result: Translation) -> None:
    """One range and one height band serve all sensors, so the widest is taken."""
    topics: dict[str, list[str]] = {name: [] for name in _TOPICS_BY_TYPE.values()}

    def widen(name: str, value: float, widest: Callable[[float, float], float] = max) -> None:
        result.parameters[name] = widest(value, result.parameters.get(name, value))

    clouds, required = [], set()
    for layer, name in sources:
        source = layer.under(name)
        if not (source.take("marking", True) and source.take("enabled", True)):
            continue
        kind = source.take("data_type", "LaserScan")
        if kind not in _TOPICS_BY_TYPE:
            raise InputError(f"{source.title}.data_type is {kind!r}, not LaserScan or PointCloud2.")
        topic = source.take("topic", name)
        topics[_TOPICS_BY_TYPE[kind]].append(topic)
        widen("mark_range_m", source.take("obstacle_max_range", 2.5))
        widen("clear_range_m", source.take("raytrace_max_range", 3.0))
        if source.peek("clearing"):  # every sensor clears here, so only a false one is ignored
            source.take("clearing", True)
        if period_s := source.take("expected_update_rate", 0.0):  # in seconds, despite its name
            required.add(topic)  # Nav2 waits for no other source
            widen("scan_timeout_s", max(period_s, PlannerServerSettings.scan_timeout_s))
        if kind == "PointCloud2":  # a point must pass both the source's band and the layer's
            clouds.append(source)
            result.parameters["cloud_heights_in_map"] = True
            low = max(part.take("min_obstacle_height", 0.0) for part in (source, layer))
            top = layer.take("max_obstacle_height", 2.0)
            widen("min_obstacle_height_m", low, min)
            widen("max_obstacle_height_m", min(top, source.take("max_obstacle_height", float(top))))
    if len(clouds) == 1 and "sensor_frame" in clouds[0]:
        result.parameters["cloud_sensor_frame"] = clouds[0].take("sensor_frame", "")
    topics["optional_topics"] = [each for each in chain(*topics.values()) if each not in required]
    result.parameters |= {name: " ".join(dict.fromkeys(each)) for name, each in topics.items()}


def _planner(server: Section, result: Translation) -> None:
    parameters, names = result.parameters, server.take("planner_plugins", []) or ["GridBased"]
    chosen = "GridBased" if "GridBased" in names else names[0]
    if len(names) > 1:
        result.warnings.append(f"Every planner_id plans with the settings of {chosen}.")
    plugin = server.under(chosen)
    kind = _class_name(plugin.take("plugin", "NavfnPlanner"))
    parameters["planner_ids"] = " ".join(names)
    parameters["input_wait_s"] = server.take("costmap_update_timeout", 1.0)
    parameters["allow_unknown"] = plugin.take("allow_unknown", True)
    parameters["goal_tolerance_m"] = plugin.take("tolerance", _TOLERANCE_M.get(kind, 0.25))
    for theirs, ours in (
        ("max_planning_time", "time_limit_s"),
        ("cost_travel_multiplier", "cost_weight"),
        ("cost_penalty", "cost_weight"),
    ):
        if theirs in plugin:
            parameters[ours] = plugin.take(theirs, 0.0)
    if kind == "SmacPlannerHybrid":
        parameters |= {
            "algorithm": "lattice",
            "motion_model": "car",
            "min_turning_radius_m": plugin.take("minimum_turning_radius", 0.4),
            "allow_reversing": plugin.take("motion_model_for_search", "DUBIN") == "REEDS_SHEPP",
        }
    elif kind == "SmacPlannerLattice":
        parameters["algorithm"] = "lattice"
        parameters["allow_reversing"] = plugin.take("allow_reverse_expansion", False)
        parameters |= _kinematics(plugin.take("lattice_filepath", ""))


def _kinematics(primitives_file: str) -> Values:
    """What a Smac control set was made for. Without one, Nav2 takes a car's."""
    if not primitives_file:
        return {"motion_model": "car", "min_turning_radius_m": 0.5}
    with reading(primitives_file) as file:
        try:
            about = json.loads(file.read_bytes())["lattice_metadata"]
            model, radius_m = _MOTION_MODELS[about["motion_model"]], about["turning_radius"]
        except (ValueError, KeyError, TypeError):
            raise InputError("This is not a control set for Smac's lattice planner.") from None
    return {"motion_model": model, "min_turning_radius_m": radius_m}


def _class_name(plugin: str) -> str:
    """Plugins are named package/Class or package::Class."""
    return plugin.replace("/", ":").rpartition(":")[2]
