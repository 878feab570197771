"""Breadth-first search (Moore, 1959): Dijkstra's algorithm where every step costs the same."""

import math
from dataclasses import replace

from astar_planner.search.base cimport Search
from astar_planner.search.space cimport SearchSpace

from astar_planner.maps.grid import centres_of
from astar_planner.search.dijkstra import Dijkstra


cdef class BreadthFirst(Search):
    honours_costs = False

    cdef object by_steps

    def __init__(self, SearchSpace space):
        super().__init__(space)
        cdef SearchSpace steps = SearchSpace(space.grid, replace(space.settings, cost_weight=0))
        steps.moves.share[1] = steps.moves.share[0]
        self.by_steps = Dijkstra(steps)

    def find(self, start, goal, stop):
        route = self.by_steps.find(start, goal, stop)._replace(method="breadth-first")
        if len(route.cells) == 0:
            return route
        return route._replace(cost=self.path_cost(centres_of(route.cells)), bound=math.inf)

    def touched(self):
        return self.by_steps.touched()
