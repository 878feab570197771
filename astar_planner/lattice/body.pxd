from libcpp.vector cimport vector

from astar_planner.costmap.cost_grid cimport INSCRIBED, LETHAL
from astar_planner.lattice.poses cimport Pose
from astar_planner.search.core.line_of_sight cimport Point
from astar_planner.search.core.moves cimport STRAIGHT, Moves
from astar_planner.search.core.space cimport SearchSpace


cdef struct Span:
    double left, right


cdef class Body:
    cdef SearchSpace space
    cdef vector[vector[Point]] pieces
    cdef readonly double reach, max_turn
    cdef int highest_solid

    # What `_cover` found last: one span for each row from `first_row` on.
    cdef vector[Span] spans
    cdef int first_row
    cdef vector[Point] before, after

    cdef bint step_is_clear(self, Pose a, Pose b, double margin) noexcept nogil
    cdef bint can_turn_at(self, Pose pose) noexcept nogil
    cdef bint _row_is_clear(self, int row, double left, double right) noexcept nogil
    cdef void _cover(self, size_t piece, Pose a, Pose b, double margin) noexcept nogil
    cdef void _cover_line(self, Point a, Point b, double margin) noexcept nogil


cdef inline bint is_solid(int cost, int highest_solid) noexcept nogil:
    """Whether a body may not overlap a cell: lethal, or unknown where that is not allowed."""
    return (cost >= LETHAL) & (cost <= highest_solid)


cdef inline double weight_of(const Moves* moves, int cost) noexcept nogil:
    """Of a cell under the body. Whether the body fits is for the sweep to say."""
    return 2.0 / STRAIGHT * moves.share[0][min(cost, INSCRIBED - 1)]
