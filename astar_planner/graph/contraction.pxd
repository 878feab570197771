cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from astar_planner.graph.searches cimport Adjacency, Arc, Tree
from astar_planner.graph.shortcuts cimport Shortcuts
from astar_planner.search.core.queues cimport Entry, Heap
from astar_planner.search.core.stop cimport Stop


@cython.final
cdef class Contractor:
    cdef vector[vector[Arc]] out, into
    cdef Shortcuts shortcuts
    cdef vector[int] taken_out
    cdef vector[int] level  # by node: the longest chain of nodes taken out below it
    cdef Adjacency arcs
    cdef Tree witnesses
    cdef Heap order
    cdef Stop stop

    cdef bint contract_all(self) noexcept nogil
    cdef Entry _importance(self, int node) noexcept nogil
    cdef void _take_out(self, int node) noexcept nogil
    cdef int _bypass(self, int node, bint adds, int64_t* hops) noexcept nogil
    cdef void _find_witnesses(self, int source, int avoided, double limit) noexcept nogil
    cdef void _add(self, int tail, Arc arc) noexcept nogil
