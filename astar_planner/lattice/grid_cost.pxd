cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from astar_planner.search.heuristics.metrics cimport Heuristic
from astar_planner.search.core.labels cimport LabelStore
from astar_planner.search.core.queues cimport Buckets
from astar_planner.search.core.space cimport SearchSpace
from astar_planner.search.core.stop cimport Stop


cdef struct Seed:
    # A state that is joined to one end of the query, at a cost of g.
    int cell, layer
    int64_t g


@cython.final
cdef class GridCost:
    cdef SearchSpace space
    cdef LabelStore store
    cdef Buckets buckets
    cdef Heuristic h
    cdef int64_t expansions
    cdef bint interrupted

    cdef int begin(self, vector[Seed] seeds, int towards) except -1
    cdef int64_t at(self, int cell, Stop stop) noexcept nogil
