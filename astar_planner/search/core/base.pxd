from astar_planner.search.core.space cimport SearchSpace


cdef class Search:
    cdef readonly SearchSpace space
