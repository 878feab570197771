cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t
from libcpp.vector cimport vector

from astar_planner.costmap.cost_grid cimport Box
from astar_planner.search.core.moves cimport Moves
from astar_planner.search.core.queues cimport Buckets
from astar_planner.search.core.space cimport SearchSpace

cdef enum:
    NO_TARGET = -1


@cython.final
cdef class Window:
    cdef SearchSpace space
    cdef Box box
    cdef Moves moves  # over `costs`
    cdef vector[uint8_t] costs, came_by
    cdef vector[int32_t] g
    cdef Buckets open
    cdef int64_t expansions

    cdef void search(self, Box box, int source, int target) noexcept nogil
    cdef int64_t cost_to(self, int cell) noexcept nogil
    cdef void extend(self, vector[int]& route) noexcept nogil
    cdef void load(self, Box box) noexcept nogil
    cdef int inside(self, int cell) noexcept nogil
