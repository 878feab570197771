"""Searches on adjacency lists: route graphs, roads and navigation meshes."""

from astar_planner.graph.files import load_graph
from astar_planner.graph.graph import ALGORITHMS, Graph
from astar_planner.graph.result import GraphRoute

__all__ = ["ALGORITHMS", "Graph", "GraphRoute", "load_graph"]
