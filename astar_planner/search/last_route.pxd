from libc.stdint cimport int64_t, uint8_t
from libcpp.vector cimport vector

from astar_planner.search.space cimport SearchSpace


cdef class LastRoute:
    cdef SearchSpace space
    cdef vector[int] route
    cdef vector[uint8_t] costs  # of its cells, when it was found
    cdef size_t first  # how much of it lies behind the robot
    cdef int64_t revision
    cdef object cells
    cdef int64_t cost

    cdef int hold(self, const vector[int]& route, int64_t cost) except -1
    cdef void drop(self) noexcept
    cdef bint advance_to(self, int start) except -1
    cdef bint _has_changed(self, size_t first) noexcept
