"""Dijkstra's algorithm (1959): A* with no heuristic."""

from astar_planner.search.astar import AStar
from astar_planner.search.core.space import SearchSpace


class Dijkstra(AStar):
    method = "Dijkstra"

    def __init__(self, space: SearchSpace) -> None:
        super().__init__(space, "zero", 1)
