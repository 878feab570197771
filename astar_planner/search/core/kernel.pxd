from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector

from astar_planner.search.core.base cimport Search
from astar_planner.search.heuristics.metrics cimport Heuristic, estimate
from astar_planner.search.core.labels cimport LabelStore
from astar_planner.search.core.line_of_sight cimport Point
from astar_planner.search.core.moves cimport Moves
from astar_planner.search.core.stop cimport Outcome, Stop


cdef class Kernel(Search):
    cdef const Moves* moves
    cdef int start, goal
    cdef int64_t expansions
    cdef vector[int] route  # what `run` found, from the start to the goal
    cdef LabelStore store
    cdef int32_t* parents

    cdef int keep_parents(self, size_t count) except -1
    cdef int begin(self) except -1
    cdef Outcome run(self, Stop stop) noexcept nogil
    cdef void trace_parents(self) noexcept nogil
    cdef object answer(self, Outcome outcome)
    cdef object found_by_steps(self, double bound)
    cdef object found_at_any_angle(self, double bound)
    cdef object out_of_memory(self)


cdef inline int64_t estimate_at(const Heuristic* h, const Moves* moves, int cell) noexcept nogil:
    return estimate(h, cell, cell % moves.stride, cell // moves.stride)


cdef inline Point centre_of(const Moves* moves, int cell) noexcept nogil:
    return Point(cell % moves.stride - 0.5, cell // moves.stride - 0.5)


cdef inline int cell_under(const Moves* moves, Point point) noexcept nogil:
    return (<int>point.y + 1) * moves.stride + <int>point.x + 1
