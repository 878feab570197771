from astar_planner.search.astar cimport AStar


cdef class Flood(AStar):
    pass
