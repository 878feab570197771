cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t
from libcpp cimport bool
from libcpp.vector cimport vector

from astar_planner.costmap.cost_grid cimport Box
from astar_planner.search.core.moves cimport Moves
from astar_planner.search.core.space cimport SearchSpace
from astar_planner.search.core.stop cimport Stop

cdef enum:
    START = 0  # the point that stands for wherever a search begins
    UNSCANNED = -1


cdef struct Lanes:
    # The padded grid as one bit a cell, set if passable, and laid out along one straight move.
    uint8_t* bits
    int64_t origin, per_x, per_y  # (x, y) is bit origin + x * per_x + y * per_y
    int64_t beside  # from a bit to the one beside it in the next lane


cdef struct JumpPoint:
    int32_t cell, x, y
    int32_t move  # the straight jump that ends here
    int32_t sibling  # the point on the same cell that another move reaches, or START
    int32_t first_edge, edge_count
    Box seen  # holds every (y, x) that its scan passed, bottom and right included


cdef struct Edge:
    int64_t cost
    int32_t cell, point


@cython.final
cdef class JumpGraph:
    cdef SearchSpace space
    cdef const Moves* moves
    cdef vector[JumpPoint] points
    cdef vector[Edge] edges
    cdef int32_t* newest_at  # by cell; to be believed only if that point is on the cell
    cdef Box seen

    cdef vector[uint8_t] bitmaps
    cdef Lanes lanes[4]  # by straight move
    cdef vector[bool] is_weighted  # by cell: passable, at a weight above 1
    cdef int64_t weighted_cells, revision
    cdef vector[Box] stale  # where the bitmaps lag behind the costs

    cdef int note_changes(self) except -1
    cdef bint refresh(self, Stop stop) noexcept nogil
    cdef void place_start(self, int cell) noexcept nogil
    cdef void scan(self, int index) noexcept nogil
    cdef void scan_all(self) noexcept nogil
