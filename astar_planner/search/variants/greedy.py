"""Greedy best-first search (Doran and Michie, 1966): A* that gives the cost so far no weight."""

from astar_planner.search.astar import AStar
from astar_planner.search.core.space import SearchSpace


class Greedy(AStar):
    method = "greedy best-first"
    honours_costs = False

    def __init__(self, space: SearchSpace) -> None:
        super().__init__(space, h_weight=1, g_weight=0)
