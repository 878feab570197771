from astar_planner.search.astar cimport AStar
from astar_planner.search.guide cimport Guide, Tree
from astar_planner.search.core.labels cimport LabelStore
from astar_planner.search.last_route cimport LastRoute
from astar_planner.search.core.stop cimport Stop


cdef class Detours:
    cdef AStar search
    cdef LabelStore spare  # holds the lesson, if there is one
    cdef Guide guide
    cdef int goal
    cdef bint can_learn  # from the search that `search` last made

    cdef void stand_on(self, Tree tree, int goal) noexcept
    cdef int find(self, int start, LastRoute last, Stop stop) except -1
    cdef void learn(self) noexcept
    cdef void look_along(self, LastRoute last) noexcept nogil
