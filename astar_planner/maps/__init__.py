"""Occupancy grids, and the files that hold them."""

from astar_planner.maps.files import load_map
from astar_planner.maps.grid import Cell, Grid, Spot

__all__ = ["Cell", "Grid", "Spot", "load_map"]
