cimport cython
from libc.stdint cimport int64_t, uint8_t
from libcpp.vector cimport vector

from astar_planner.costmap.cost_grid cimport Box
from astar_planner.search.core.moves cimport Moves
from astar_planner.search.core.space cimport SearchSpace

cdef enum Changes:
    FALLS
    SETTLED  # falls, and the rises that stood through the period, which then ends
    ALL


@cython.final
cdef class SettledCosts:
    cdef SearchSpace space
    cdef Moves moves  # the space's, over `costs`
    cdef vector[uint8_t] costs
    cdef uint8_t* least  # each cell's least cost in this period, if it began above `costs`
    # Revisions of the live costs. Cells that no change since `oldest` has touched agree with them.
    cdef int64_t oldest, period_began, reviewed
    cdef vector[Box] fallen  # these hold every cell that is cheaper than `costs` says

    cdef void copy_all(self) noexcept nogil
    cdef void review(self) noexcept nogil
    cdef vector[Box] take(self, Changes changes) noexcept nogil
    cdef bint take_box(self, Box box, Changes changes) noexcept nogil
