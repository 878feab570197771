"""A directed, weighted graph, and the choice of search on it."""

from __future__ import annotations

import math
import time
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from astar_planner.errors import InputError
from astar_planner.graph import heuristics
from astar_planner.graph.edges import MAX_NODES, Edges, checked_ends, checked_positions, weighted
from astar_planner.graph.hierarchy import ContractionHierarchy, contracted
from astar_planner.graph.names import from_named, numbered
from astar_planner.graph.result import GraphRoute
from astar_planner.graph.searches import Adjacency, Heuristic, Workspace
from astar_planner.search import Stop
from astar_planner.status import Status

ALGORITHMS = ("astar", "dijkstra", "bidirectional", "alt", "ch")
_NEVER = Stop()


class Graph:
    """Edges from `sources[i]` to `targets[i]`, between nodes numbered from 0.

    Without `weights` an edge costs its length, or 1 if there are no `positions` either. `nodes`
    is how many there are, or their names in order. A graph never changes, and any number of
    threads may search it at once.
    """

    def __init__(
        self,
        sources: ArrayLike,
        targets: ArrayLike,
        weights: ArrayLike | None = None,
        *,
        positions: ArrayLike | None = None,
        nodes: int | Sequence[Hashable] | None = None,
        directed: bool = True,
    ) -> None:
        tails, heads = checked_ends(sources, targets)
        self.positions = None if positions is None else checked_positions(positions)
        needed = int(max(tails.max(initial=-1), heads.max(initial=-1))) + 1
        if nodes is None:
            nodes = needed if self.positions is None else len(self.positions)
        if isinstance(nodes, int | np.integer):
            self._numbers, self._names, count = None, None, int(nodes)
        else:
            self._numbers = numbered(nodes)
            self._names, count = tuple(self._numbers), len(self._numbers)
            if all(type(name) is int and name == number for name, number in self._numbers.items()):
                self._numbers = self._names = None  # nothing to translate in each route
        if not max(needed, 1) <= count <= MAX_NODES:
            raise InputError(
                f"The graph has {count:,} nodes, but needs {max(needed, 1):,} to {MAX_NODES:,}."
            )
        if self.positions is not None and len(self.positions) != count:
            raise InputError(f"There are {count} nodes but {len(self.positions)} positions.")
        self.nodes: Sequence[Any] = self._names or range(count)

        edges = Edges(tails, heads, np.ones(len(tails)))
        if weights is None:
            weights = edges.weights if self.positions is None else edges.lengths(self.positions)
        edges = weighted(edges, weights, self.nodes)
        self.edges = edges if directed else edges.both_ways()
        for array in self.edges:
            array.flags.writeable = False
        self._forward = Adjacency(count, *self.edges)
        self._landmarks: Heuristic | None = None
        self._hierarchy: ContractionHierarchy | None = None
        self._spare_workspaces: list[Workspace] = []

    @classmethod
    def from_sparse(
        cls, matrix: Any, *, positions: ArrayLike | None = None, directed: bool = True
    ) -> Graph:
        """From a square SciPy matrix of weights by [source, target]. A stored zero is an edge."""
        shape: Any = getattr(matrix, "shape", ())
        if not (hasattr(matrix, "tocsr") and len(shape) == 2 and shape[0] == shape[1]):
            raise InputError(
                f"This needs a square SciPy sparse matrix, not {type(matrix).__name__} of shape "
                f"{shape}."
            )
        if shape[0] > MAX_NODES:
            raise InputError(f"The matrix has {shape[0]:,} rows, over the limit of {MAX_NODES:,}.")
        cells = matrix.tocsr().tocoo()  # repeated entries of a COO matrix add up, as in SciPy
        return cls(
            cells.row, cells.col, cells.data, positions=positions, nodes=shape[0], directed=directed
        )

    @classmethod
    def from_lists(
        cls,
        nodes: Mapping[Any, Sequence[float]] | Iterable[Hashable] | None,
        edges: Iterable[Sequence[Any]],
        *,
        directed: bool = True,
    ) -> Graph:
        """From edges (source, target) or (source, target, weight) between named nodes.

        `nodes` lists the names, or maps each to its position. None takes them from the edges.
        """
        names, positions, (tails, heads, weights) = from_named(nodes, edges)
        return cls(tails, heads, weights, positions=positions, nodes=names, directed=directed)

    def __repr__(self) -> str:
        return f"<Graph of {len(self.nodes):,} nodes and {len(self.edges.tails):,} directed edges>"

    def number_of(self, node: Hashable) -> int:
        """The node's place in `nodes` and `positions`."""
        if self._numbers is None:
            if isinstance(node, int | np.integer) and 0 <= node < len(self.nodes):
                return int(node)
        elif isinstance(node, Hashable) and node in self._numbers:
            return self._numbers[node]
        some = ", ".join(map(repr, self.nodes[:3]))
        raise InputError(f"The graph has no node {node!r}. Its nodes begin {some}.")

    def prepare(self, algorithm: str, stop: Stop = _NEVER) -> bool:
        """Build now what the first "alt" or "ch" route would. Returns False if it was stopped."""
        if algorithm == "ch":
            self._hierarchy = self._hierarchy or contracted(self._forward, stop)
            return self._hierarchy is not None
        if algorithm == "alt":
            self._landmarks = self._landmarks or heuristics.landmarks(
                self._forward, self._backward, len(self.nodes), self._hub, stop
            )
            return self._landmarks is not None
        if algorithm not in ALGORITHMS:
            raise InputError(
                f"algorithm must be one of {', '.join(ALGORITHMS)}, not {algorithm!r}."
            )
        return True

    def route(
        self,
        start: Hashable,
        goal: Hashable,
        algorithm: str = "astar",
        *,
        heuristic: heuristics.Estimate | None = None,
        stop: Stop = _NEVER,
    ) -> GraphRoute:
        """The cheapest route. That holds with any `heuristic(node, goal)` that never
        overestimates, consistent or not."""
        began = time.perf_counter()
        source, target = self.number_of(start), self.number_of(goal)
        if heuristic is not None and algorithm != "astar":
            raise InputError(f"Only astar takes a heuristic, not {algorithm!r}.")
        if self.prepare(algorithm, stop):
            status, nodes, cost, expansions = self._search(
                source, target, algorithm, heuristic, stop
            )
        else:
            status, nodes, cost, expansions = stop.status or Status.CANCELLED, [], math.inf, 0
        seconds = time.perf_counter() - began
        return GraphRoute(status, start, goal, nodes, cost, expansions, seconds, algorithm)

    def _search(
        self,
        source: int,
        target: int,
        algorithm: str,
        estimate: heuristics.Estimate | None,
        stop: Stop,
    ) -> tuple[Status, list, float, int]:
        try:
            workspace = self._spare_workspaces.pop()
        except IndexError:
            workspace = Workspace(len(self.nodes), self._names)
        if algorithm == "ch" and self._hierarchy:
            answer = self._hierarchy.route(workspace, source, target, stop)
        elif algorithm == "bidirectional":
            answer = workspace.bidirectional(self._forward, self._backward, source, target, stop)
        else:
            guide = self._heuristic(algorithm, estimate)
            answer = workspace.astar(self._forward, source, target, guide, stop)
        self._spare_workspaces.append(workspace)
        return answer

    def _heuristic(self, algorithm: str, estimate: heuristics.Estimate | None) -> Heuristic:
        if estimate is not None:
            return heuristics.asking(estimate, self.nodes)
        if algorithm == "alt" and self._landmarks:
            return self._landmarks
        return self._straight_line if algorithm == "astar" else Heuristic()

    @cached_property
    def _straight_line(self) -> Heuristic:
        return heuristics.straight_line(self.edges, self.positions)

    @cached_property
    def _backward(self) -> Adjacency:
        return Adjacency(len(self.nodes), self.edges.heads, self.edges.tails, self.edges.weights)

    @property
    def _hub(self) -> int:
        """The node with the most edges, which is unlikely to lie on an island."""
        return int(np.bincount(self.edges.tails, minlength=1).argmax())
