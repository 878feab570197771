from libc.stdint cimport int64_t
from libc.string cimport memcpy


cdef inline int64_t key_of(double cost) noexcept nogil:
    """A heap key for a cost of 0 or more: such doubles sort as their bits do."""
    cdef int64_t key
    memcpy(&key, &cost, sizeof(key))
    return key


cdef inline double cost_of(int64_t key) noexcept nogil:
    cdef double cost
    memcpy(&cost, &key, sizeof(cost))
    return cost
