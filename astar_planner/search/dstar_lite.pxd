cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from astar_planner.costmap.cost_grid cimport Box
from astar_planner.search.astar cimport AStar
from astar_planner.search.core.labels cimport Labels
from astar_planner.search.core.moves cimport Moves
from astar_planner.search.core.queues cimport Entry, Heap
from astar_planner.search.core.space cimport SearchSpace
from astar_planner.search.core.stop cimport Outcome, Stop
from astar_planner.search.heuristics.metrics cimport Heuristic


@cython.final
cdef class DStarLite:
    cdef SearchSpace space
    cdef const Moves* moves  # over the costs that the tree stands on
    cdef Labels labels
    cdef int64_t* inconsistent_rhs
    cdef Heap queue
    cdef size_t tidy_size
    cdef Heuristic h
    cdef int64_t km, landmark_revision
    cdef int start, goal
    cdef vector[int] expanded  # until the owner clears it

    cdef void inherit(self, AStar search, int start) noexcept nogil
    cdef void move_start(self, int start) noexcept nogil
    cdef void costs_changed(self, Box box) noexcept nogil
    cdef Outcome compute_shortest_path(
        self, Stop stop, int64_t margin, int64_t budget
    ) noexcept nogil
    cdef bint is_finished(self, int64_t margin) noexcept nogil
    cdef int64_t horizon(self) noexcept nogil

    cdef int64_t rhs(self, int cell) noexcept nogil
    cdef int64_t lookahead(self, int cell) noexcept nogil
    cdef Entry calculate_key(self, int cell) noexcept nogil
    cdef void update_vertex(self, int cell, int64_t g, int64_t rhs) noexcept nogil
    cdef void settle(self, int cell, int64_t g) noexcept nogil
    cdef void unsettle(self, int cell, int64_t old_g) noexcept nogil
    cdef void rekey(self) noexcept nogil
