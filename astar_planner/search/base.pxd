from astar_planner.search.space cimport SearchSpace


cdef class Search:
    cdef readonly SearchSpace space
