"""The searches that `Settings.algorithm` can name. A new one is one file and one line here."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from astar_planner.search import Search

# By name, so that a search is imported only when it is used.
ALGORITHMS = {
    "astar": "search.repairing.RepairingAStar",
    "dijkstra": "search.dijkstra.Dijkstra",
    "bfs": "search.bfs.BreadthFirst",
    "greedy": "search.greedy.Greedy",
    "bidirectional": "search.bidirectional.Bidirectional",
    "fringe": "search.fringe.Fringe",
    "lpa": "search.lpa.LifelongAStar",
    "anytime": "search.anytime.Anytime",
    "jps": "search.jps.JumpPoints",
    "theta": "search.theta.Theta",
    "hpa": "search.hpa.Hierarchy",
    "ida": "search.ida.IterativeDeepening",
    "sma": "search.sma.MemoryBounded",
    "flow_field": "search.flow_field.FlowField",
    "navmesh": "graph.navmesh.NavMeshSearch",
    "lattice": "lattice.search.LatticeSearch",
}


def search_class(algorithm: str) -> type[Search]:
    module, _, name = ALGORITHMS[algorithm].rpartition(".")
    return getattr(import_module(f"astar_planner.{module}"), name)
