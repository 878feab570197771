from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from astar_planner.search.core.base cimport Search
from astar_planner.search.core.labels cimport Labels, LabelStore
from astar_planner.search.core.moves cimport Moves
from astar_planner.search.core.open_list cimport OpenList
from astar_planner.search.core.queues cimport Buckets, Heap
from astar_planner.search.core.stop cimport Outcome, Stop
from astar_planner.search.heuristics.guide cimport Guide
from astar_planner.search.heuristics.metrics cimport Metric

cdef extern from *:
    ctypedef void void_inlining_all_calls "__attribute__((flatten, noinline)) void"

cdef enum:
    NO_TARGET = -1


cdef struct State:
    OpenList open
    Labels labels  # each cell's g, and whether it is closed
    const Moves* moves
    const Guide* guide
    int target
    int64_t expansions_left


cdef class AStar(Search):
    cdef const Moves* moves  # the space's, unless the owner has other costs
    cdef LabelStore store
    cdef Buckets buckets
    cdef Heap heap
    cdef OpenList open  # one of those two
    cdef Metric metric
    cdef readonly double bound  # a route costs at most this many times the least

    cdef Guide guide
    cdef int source, target
    cdef readonly int64_t expansions

    cdef int begin(self, int source, int target) except -1
    cdef Outcome resume(self, Stop stop, int64_t limit) noexcept nogil
    cdef object finish(self, Stop stop)
