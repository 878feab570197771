cimport cython
from libcpp.vector cimport vector

from astar_planner.graph.searches cimport Adjacency, Arc
from astar_planner.search.core.line_of_sight cimport Point
from astar_planner.search.core.space cimport SearchSpace


@cython.final
cdef class Roadmap:
    cdef SearchSpace space
    cdef int stride, columns, rows
    cdef double margin  # in cells, between a lane and a blocked cell
    cdef vector[Point] points  # by block; x is negative where the block has no passable cell
    cdef Adjacency lanes  # weights are lengths, times what the cells on the way cost

    cdef vector[Arc] links(self, Point point) noexcept nogil
    cdef Point _best_in(self, int top, int left) noexcept nogil
    cdef void _link(self, Point point, int row, int column, vector[Arc]& arcs) noexcept nogil
