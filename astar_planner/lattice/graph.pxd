from libc.stdint cimport int64_t, uint32_t
from libcpp.vector cimport vector

from astar_planner.costmap.cost_grid cimport Box
from astar_planner.search.core.moves cimport Moves
from astar_planner.search.core.space cimport SearchSpace


cdef struct Edge:
    # A primitive. Offsets and boxes are relative to the cell that it starts from.
    int first_layer, last_layer, dx, dy, offset
    double effort, grid_length  # both in the units of `step_cost`
    Box bounds, halo_bounds
    bint is_drift
    Box surroundings


cdef class LatticeGraph:
    cdef SearchSpace space
    cdef Moves moves
    cdef int layers, highest_solid
    cdef double crowding
    cdef readonly double overestimate
    cdef vector[Edge] edges
    cdef vector[vector[Box]] boxes, halos  # by edge, as are the next two
    cdef vector[vector[int]] steps, under_origin
    cdef vector[vector[int]] leaving, arriving, feelers  # by layer

    # For each tile of the map, a summed-area table (Crow, 1984) of the solid cells within `reach`
    # of it, and the costmap's revision that it was made at.
    cdef vector[vector[uint32_t]] tables
    cdef vector[int64_t] revisions
    cdef int reach, tile_shift, tiles_across, table_stride

    cdef const uint32_t* _sums_at(self, int x, int y) noexcept nogil
    cdef void _sum_up(self, int tile, int left, int top) noexcept nogil
    cdef bint is_on_map(self, const Box* box, int x, int y) noexcept nogil
    cdef int64_t cost(self, int edge, int x, int y, int64_t limit) noexcept nogil
    cdef double _weight(self, int edge, int cell) noexcept nogil
    cdef double _excess(self, int cell, int layer) noexcept nogil
    cdef bint _is_clear(
        self, const Box* bounds, const vector[Box]& boxes, const uint32_t* sums
    ) noexcept nogil
    cdef bint _is_empty(self, const Box* box, const uint32_t* sums) noexcept nogil
