"""Turning named nodes, and edges between them, into numbered ones."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from astar_planner.common.arrays import Floats
from astar_planner.errors import InputError
from astar_planner.graph.edges import checked_positions

_EDGE_FORMS = "(source, target) or (source, target, weight)"


def numbered(names: Iterable[Hashable]) -> dict[Hashable, int]:
    numbers: dict[Hashable, int] = {}
    try:
        for number, name in enumerate(names):
            if numbers.setdefault(name, number) != number:
                raise InputError(f"There are two nodes named {name!r}.")
    except TypeError:
        raise InputError("Nodes must be a list of names, such as numbers or text.") from None
    return numbers


def from_named(
    nodes: Mapping[Any, Sequence[float]] | Iterable[Hashable] | None, edges: Iterable[Sequence[Any]]
) -> tuple[list[Hashable], Floats | None, tuple[list[int], list[int], list[Any]]]:
    """The names in order, any positions, and the edges' tails, heads and weights."""
    # Going through a dict would give its keys, and quietly drop the weights.
    if isinstance(edges, Mapping) or not isinstance(edges, Iterable):
        raise InputError(f"Edges are a list of {_EDGE_FORMS}, not a {type(edges).__name__}.")
    numbers = {} if nodes is None else numbered(nodes)
    positions = checked_positions([*nodes.values()]) if isinstance(nodes, Mapping) else None
    tails, heads, weights = [], [], []
    for edge in edges:
        source, target, *weight = _fields_of(edge)
        for name in (source, target):
            if nodes is not None and name not in numbers:
                raise InputError(f"The edge {edge!r} ends at {name!r}, which is no node.")
        tail, head = (numbers.setdefault(name, len(numbers)) for name in (source, target))
        if not weight:
            weight = [1.0 if positions is None else math.dist(positions[tail], positions[head])]
        tails.append(tail)
        heads.append(head)
        weights.append(weight[0])
    return [*numbers], positions, (tails, heads, weights)


def _fields_of(edge: Any) -> tuple:
    fields = tuple(edge) if isinstance(edge, Iterable) and not isinstance(edge, str) else ()
    if len(fields) not in (2, 3) or not all(isinstance(name, Hashable) for name in fields[:2]):
        raise InputError(f"An edge is {_EDGE_FORMS}, not {edge!r}.")
    return fields
