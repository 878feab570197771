from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from astar_planner.search.core.base cimport Search
from astar_planner.search.core.labels cimport Labels, LabelStore
from astar_planner.search.core.moves cimport Moves
from astar_planner.search.core.queues cimport Buckets, Heap
from astar_planner.search.core.stop cimport Outcome, Stop
from astar_planner.search.heuristics.metrics cimport Heuristic, Metric
from astar_planner.search.heuristics.tree_bound cimport TreeBound

cdef enum:
    NO_TARGET = -1


cdef class AStar(Search):
    cdef const Moves* moves  # the space's, unless the owner has other costs
    cdef LabelStore store
    cdef Buckets buckets
    cdef Heap heap
    cdef Metric metric
    cdef int64_t g_weight, h_weight
    cdef bint monotone  # keys never fall, so the buckets serve
    cdef readonly double bound

    cdef Heuristic h
    cdef const TreeBound* tree  # a sharper heuristic for a monotone search, or NULL
    cdef int source, target
    cdef readonly int64_t expansions

    cdef object search(self, int start, int goal, Stop stop)
    cdef int begin(self, int source, int target) except -1
    cdef Outcome resume(self, Stop stop, int64_t limit) noexcept nogil
    cdef void trace(self, int cell, vector[int]& route) noexcept nogil


cdef object found(method, int64_t expansions, cells, double cost, bint repaired, double bound)
