from libc.stdint cimport int64_t, uint8_t
from libcpp.vector cimport vector

from astar_planner.search.core.space cimport SearchSpace


cdef struct Waypoint:
    int cell
    uint8_t cost  # of the cell, when the route was found
    int64_t to_go


cdef class LastRoute:
    cdef SearchSpace space
    cdef vector[Waypoint] waypoints  # from the goal back, since it is the robot's end that changes
    cdef size_t intact  # how many of them no change has touched
    cdef int64_t revision
    cdef object cells  # from the robot on

    cdef int hold(self, vector[int] route) except -1
    cdef void drop(self) noexcept
    cdef void review(self) noexcept
    cdef Py_ssize_t place_of(self, int cell) noexcept
    cdef bint advance_to(self, int start) except -1
    cdef int splice(self, size_t kept, const vector[int]& head) except -1
