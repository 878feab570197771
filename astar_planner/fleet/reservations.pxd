cimport cython
from libc.stdint cimport int64_t
from libcpp.unordered_map cimport unordered_map
from libcpp.vector cimport vector

from astar_planner.fleet.contact cimport Move, Span


@cython.final
cdef class Reservations:
    cdef unordered_map[int64_t, vector[Move]] buckets
    cdef double largest_radius, bucket_size
    cdef bint tolerate_delays

    cdef void blocked(self, Move mine, Span window, vector[Span]& spans) noexcept nogil
