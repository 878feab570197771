"""One flood from the goal that then serves any number of starts."""

import numpy as np

from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from astar_planner.search.core.labels cimport descend, g_of
from astar_planner.search.core.space cimport SearchSpace
from astar_planner.search.flood cimport Flood

from astar_planner.errors import InputError
from astar_planner.search.core.route import Route
from astar_planner.status import Status


cdef class FlowField(Flood):
    """The field stands until the goal or a cost changes, so `forget` leaves it alone.

    A flood that runs out of time goes on at the next call.
    """

    method = "flow field"

    cdef object goal_cell
    cdef int64_t revision
    cdef bint is_complete

    def __init__(self, SearchSpace space):
        super().__init__(space, "zero")

    def find(self, start, goal, stop):
        cdef vector[int] route
        cdef bint reused = goal.cell == self.goal_cell and self.revision == self.space.grid.revision
        if not reused:
            self.begin_flood(goal.cell)
            self.goal_cell, self.revision = goal.cell, self.space.grid.revision
            self.is_complete = False
        before = self.expansions
        while not self.is_complete:
            if (status := stop.status) is not None:
                return Route(status, self.method, self.expansions - before)
            self.is_complete = self.flood(stop)
        answer = Route(Status.NO_PATH, self.method, self.expansions - before, repaired=reused)
        cost = float(self.labels_at(np.array([start.cell], np.intp))[0])
        if cost == np.inf:
            return answer
        cdef int cell = self.space.index_of(start.cell)
        descend(self.store.labels, self.moves, cell, g_of(self.store.labels, cell), route)
        return answer._replace(status=Status.OK, cells=self.space.cells_of(route), cost=cost)

    def costs_to_goal(self):
        """By [row, col], the least cost to the goal in weighted metres; infinite if cut off."""
        if not self.is_complete or self.revision != self.space.grid.revision:
            raise InputError("There is no flow field for the present map: call plan or replan.")
        shape = self.space.grid.costs.shape
        cells = np.indices(shape, np.intp).reshape(2, -1).T
        return self.labels_at(cells).reshape(shape) * self.space.resolution_m
