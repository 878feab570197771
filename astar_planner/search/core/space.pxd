from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector

from astar_planner.costmap.cost_grid cimport CostGrid
from astar_planner.search.core.moves cimport Moves


cdef class SearchSpace:
    cdef readonly CostGrid grid
    cdef readonly object settings
    cdef readonly double resolution_m
    cdef readonly object is_passable
    cdef Moves moves
    cdef int dearest_step

    # By cell, then by landmark. `landmark_revision` changes whenever the table does.
    cdef readonly object landmarks
    cdef const int32_t* landmark_distances
    cdef int landmark_count
    cdef int64_t landmark_revision

    cdef int index_of(self, cell) except -1
    cdef int index_at(self, spot) except -1
    cdef object cells_of(self, const vector[int]& indices)

    cdef inline int index(self, int row, int col) noexcept nogil:
        return (row + 1) * self.moves.stride + col + 1

    cdef inline bint is_on_map(self, int cell) noexcept nogil:
        """Whether a cell of the padded grid is not in its border."""
        cdef int row = cell // self.moves.stride, col = cell % self.moves.stride
        return 0 < row <= self.grid.height and 0 < col <= self.grid.width
