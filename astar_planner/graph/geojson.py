"""Route graphs in the GeoJSON of Nav2's route server, with the costs of its default scorer."""

import json
import math
from collections.abc import Hashable
from typing import Any

from astar_planner.errors import InputError
from astar_planner.geometry.pose import checked_coordinates
from astar_planner.graph.graph import Graph

_EDGE_KINDS = ("LineString", "MultiLineString")


def parse_geojson(text: str, directed: bool) -> Graph:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not JSON: {error}.") from None
    features = _member(document, "features")
    if not isinstance(features, list):
        raise InputError('a route graph is a FeatureCollection with a list of "features".')

    positions: dict[Hashable, tuple[float, ...]] = {}
    frames, lines = set(), []
    for feature in features:
        kind = _member(feature, "geometry", "type")
        if kind == "Point":
            node = _name(feature, "id")
            if node in positions:
                raise InputError(f"two nodes have the id {node!r}.")
            point = _member(feature, "geometry", "coordinates")
            positions[node] = checked_coordinates(f"position of node {node!r}", point)[:2]
            frames.add(str(_member(feature, "properties", "frame") or ""))
        elif kind in _EDGE_KINDS:
            lines.append(feature)
    if not positions:
        raise InputError("it has no nodes. Each is a Point feature with an id.")
    if len(frames - {""}) > 1:
        raise InputError(
            f"its nodes lie in the frames {sorted(frames - {''})}. Put them all in one frame."
        )

    edges = []
    for line in lines:
        start, end = _name(line, "startid"), _name(line, "endid")
        label = f"the edge from {start!r} to {end!r}"
        if start not in positions or end not in positions:
            raise InputError(f"{label} names a node that has no Point feature.")
        length = math.dist(positions[start], positions[end])
        edges.append((start, end, _cost(line["properties"], length, label)))
    return Graph.from_lists(positions, edges, directed=directed)


def _cost(properties: dict[str, Any], length: float, label: str) -> float:
    overridable = properties.get("overridable")
    if overridable not in (None, True, False):
        raise InputError(f'"overridable" on {label} must be true or false, not {overridable!r}.')
    if overridable is not None and not overridable:
        return _positive(properties.get("cost"), f'{label} is not overridable, so its "cost"')
    limit = _member(properties, "metadata", "speed_limit")
    if limit is None:
        return length
    limit = _positive(limit, f'"speed_limit" on {label}')
    # Nav2's scorer divides by the limit as a fraction, while its manual gives it in percent.
    return length / (limit if limit <= 1 else limit / 100)


def _positive(value: Any, label: str) -> float:
    if type(value) not in (int, float) or not 0 < value < 1e300:
        raise InputError(f"{label} must be a number above 0, not {value!r}.")
    return float(value)


def _name(feature: Any, key: str) -> Hashable:
    name = _member(feature, "properties", key)
    if isinstance(name, float) and name.is_integer():
        return int(name)
    if type(name) not in (int, str):
        kind = feature["geometry"]["type"]
        raise InputError(f'each {kind} needs a whole number as its "{key}" property, not {name!r}.')
    return name


def _member(value: Any, *keys: str) -> Any:
    """`value[key][key]...`, or None wherever that leads nowhere."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
