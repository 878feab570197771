"""The searches that `Settings.algorithm` can name. A new one is one file and one line here."""

from functools import cache
from importlib import import_module

from astar_planner.search.core.base import Search

# By name, so that a search is imported only when it is used.
ALGORITHMS: dict[str, str] = {
    "astar": "search.replanner.Replanner",
    "dijkstra": "search.variants.dijkstra.Dijkstra",
    "bfs": "search.variants.bfs.BreadthFirst",
    "greedy": "search.variants.greedy.Greedy",
    "bidirectional": "search.variants.bidirectional.Bidirectional",
    "fringe": "search.variants.fringe.Fringe",
    "lpa": "search.variants.lpa.LifelongAStar",
    "anytime": "search.variants.anytime.Anytime",
    "jps": "search.variants.jps.JumpPoints",
    "theta": "search.variants.theta.Theta",
    "hpa": "search.variants.hpa.HierarchicalAStar",
    "ida": "search.variants.ida.IterativeDeepening",
    "sma": "search.variants.sma.MemoryBounded",
    "flow_field": "search.variants.flow_field.FlowField",
    "navmesh": "graph.navmesh.NavMeshSearch",
    "lattice": "lattice.search.LatticeSearch",
}


@cache
def search_class(algorithm: str) -> type[Search]:
    module, _, name = ALGORITHMS[algorithm].rpartition(".")
    return getattr(import_module(f"astar_planner.{module}"), name)
