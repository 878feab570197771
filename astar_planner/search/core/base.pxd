from libc.stdint cimport int64_t

from astar_planner.search.core.space cimport SearchSpace


cdef class Search:
    cdef readonly SearchSpace space


cdef object found(method, int64_t expansions, cells, double cost, bint repaired, double bound)
