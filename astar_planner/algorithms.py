"""The searches that `Settings.algorithm` can name. A new one is one file and one line here."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from astar_planner.search import Search

# By name, so that a search is imported only when it is used.
ALGORITHMS = {
    "astar": "search.repairing.RepairingAStar",
    "navmesh": "graph.navmesh.NavMeshSearch",
    "lattice": "lattice.search.LatticeSearch",
}


def search_class(algorithm: str) -> type[Search]:
    module, _, name = ALGORITHMS[algorithm].rpartition(".")
    return getattr(import_module(f"astar_planner.{module}"), name)
