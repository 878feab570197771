"""The lower bounds that guide A* on a graph."""

import math
from collections.abc import Callable, Hashable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.errors import InputError
from astar_planner.graph.edges import Edges
from astar_planner.graph.searches import (
    Adjacency,
    Callback,
    Heuristic,
    Landmarks,
    StraightLine,
    Workspace,
)
from astar_planner.search import Stop

Estimate = Callable[[Any, Any], float]

LANDMARK_COUNT = 8


def straight_line(edges: Edges, positions: Floats | None) -> Heuristic:
    """Distance times the least cost per unit length of any edge, so it never overestimates."""
    if positions is None:
        return Heuristic()
    lengths = edges.lengths(positions)
    apart = lengths > 0
    if not apart.any():
        return Heuristic()
    scale = (edges.weights[apart] / np.maximum(lengths[apart], 1e-30)).min()
    return StraightLine((positions - positions[0]) * scale)  # centred, to round less


def asking(estimate: Estimate, nodes: Sequence[Hashable]) -> Heuristic:
    """A user's `estimate(node, goal)`, which takes nodes by name."""
    if not callable(estimate):
        raise InputError(f"A heuristic is a function of (node, goal), not {estimate!r}.")

    def checked(node: int, goal: int) -> float:
        value = estimate(nodes[node], nodes[goal])
        if not isinstance(value, Real) or math.isnan(value):
            raise InputError(f"The heuristic gave {value!r} for node {nodes[node]!r}: no number.")
        return max(float(value), 0.0)

    return Callback(checked)


def landmarks(
    forward: Adjacency, backward: Adjacency, node_count: int, first: int, stop: Stop
) -> Heuristic | None:
    """Each landmark is the node farthest from the others, starting from node `first`.

    None if it was stopped.
    """
    workspace = Workspace(node_count)
    table = np.empty((LANDMARK_COUNT + 1, 2, node_count))
    nearest, landmark = np.full(node_count, np.inf), first
    for number, (costs_to, costs_from) in enumerate(table):
        if not (
            workspace.costs_from(backward, landmark, costs_to, stop)
            and workspace.costs_from(forward, landmark, costs_from, stop)
        ):
            return None
        apart = np.minimum(costs_to, costs_from)
        nearest = apart if number <= 1 else np.minimum(nearest, apart)  # `first` is no landmark
        landmark = int(np.where(nearest < np.inf, nearest, -1).argmax())
    table[:, 1] *= -1
    return Landmarks(np.ascontiguousarray(table[1:].reshape(-1, node_count).T))
