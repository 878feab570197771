"""The lattice as a graph: what each primitive costs from a cell, and whether it is clear there."""

from libc.math cimport INFINITY, ceil

from astar_planner.lattice.body cimport Body, is_solid, weight_of
from astar_planner.search.core.moves cimport DIAGONAL, INFINITE, STRAIGHT, passable, step_cost

cdef int LEAST_TILE = 128  # cells. Its table takes about 0.1 ms to make.


cdef class LatticeGraph:
    """An edge costs its effort times the mean weight of a chain of grid moves beside it, or more.

    So the grid's cost between two cells is at most `overestimate` times the lattice's. The
    factor is above 1 because eight directions make a slanting line longer than it is.
    """

    def __init__(self, SearchSpace space not None, vehicle, primitives, feeler_cells):
        cdef Body body = vehicle.body
        self.space, self.moves, self.highest_solid = space, space.moves, body.highest_solid
        self.crowding = vehicle.crowding
        self.layers = max([primitive.first_layer for primitive in primitives]) + 1
        self.leaving.resize(self.layers)
        self.arriving.resize(self.layers)
        self.overestimate = 1
        stride = self.moves.stride
        for layer in range(self.layers):
            cells = feeler_cells[layer % len(feeler_cells)]
            self.feelers.push_back([row * stride + col for row, col in cells])
        move_by_step = {(self.moves.dy[move], self.moves.dx[move]): move for move in range(8)}

        cdef Edge edge
        cdef Box box
        cdef int swing = <int>ceil(body.reach / 4)  # more than a turn by one heading takes
        for at, primitive in enumerate(primitives):
            edge.first_layer = primitive.first_layer
            edge.dy, edge.dx, edge.last_layer = primitive.end
            edge.offset = edge.dy * stride + edge.dx
            steps = [move_by_step[step] for step in primitive.steps]
            edge.effort = primitive.effort * STRAIGHT
            edge.grid_length = sum([STRAIGHT if move < 4 else DIAGONAL for move in steps])
            edge.bounds = _stored(primitive.boxes, self.boxes)
            edge.halo_bounds = _stored(primitive.halo, self.halos)
            edge.is_drift, box = primitive.is_drift, edge.halo_bounds
            edge.surroundings = Box(
                box.top - swing, box.left - swing, box.bottom + swing, box.right + swing
            )
            for box in (edge.bounds, edge.surroundings):
                self.reach = max(self.reach, -box.top, -box.left, box.bottom, box.right)
            self.edges.push_back(edge)
            self.steps.push_back(steps)
            self.under_origin.push_back([row * stride + col for row, col in primitive.under_origin])
            self.leaving[edge.first_layer].push_back(at)
            self.arriving[edge.last_layer].push_back(at)
            self.overestimate = max(self.overestimate, edge.grid_length / edge.effort)

        self.tile_shift = (max(LEAST_TILE, 2 * self.reach) - 1).bit_length()
        self.tiles_across = (space.grid.width >> self.tile_shift) + 1
        self.table_stride = min((1 << self.tile_shift) + 2 * self.reach, space.grid.width) + 1
        self.tables.resize(self.tiles_across * ((space.grid.height >> self.tile_shift) + 1))
        self.revisions.assign(self.tables.size(), -1)

    cdef const uint32_t* _sums_at(self, int x, int y) noexcept nogil:
        """A cell's entry in its tile's table, which is made anew if the costs have changed."""
        cdef int shift = self.tile_shift
        cdef int tile = (y >> shift) * self.tiles_across + (x >> shift)
        cdef int left = max((x >> shift << shift) - self.reach, 0)
        cdef int top = max((y >> shift << shift) - self.reach, 0)
        if self.revisions[tile] != self.space.grid.revision:
            self._sum_up(tile, left, top)
        return self.tables[tile].data() + (y - top) * self.table_stride + x - left

    cdef void _sum_up(self, int tile, int left, int top) noexcept nogil:
        """Count, for each cell, the solid ones that are both above it and to its left."""
        cdef int stride = self.table_stride, row, col
        cdef int rows = min((1 << self.tile_shift) + 2 * self.reach, self.space.grid.height - top)
        cdef int cols = min(stride - 1, self.space.grid.width - left)
        cdef uint32_t in_row
        self.revisions[tile] = self.space.grid.revision
        self.tables[tile].resize((rows + 1) * stride)
        cdef uint32_t* sums = self.tables[tile].data() + 1
        for row in range(rows):
            costs, in_row = self.moves.costs + self.space.index(top + row, left), 0
            for col in range(cols):
                in_row += is_solid(costs[col], self.highest_solid)
                sums[stride + col] = sums[col] + in_row
            sums += stride

    cdef bint is_on_map(self, const Box* box, int x, int y) noexcept nogil:
        return (
            (x + box.left >= 0) & (x + box.right <= self.space.grid.width)
            & (y + box.top >= 0) & (y + box.bottom <= self.space.grid.height)
        )

    cdef int64_t cost(self, int edge, int x, int y, int64_t limit) noexcept nogil:
        """From column x and row y; INFINITE if it is blocked, or plainly not under `limit`.

        The edge's bounds must be on the map there, which keeps every cell read on it too.
        """
        cdef const Edge* it = &self.edges[edge]
        cdef int cell = self.space.index(y, x), offset
        cdef const uint32_t* sums = self._sums_at(x, y)
        if (
            it.is_drift
            and self.is_on_map(&it.surroundings, x, y)
            and self._is_empty(&it.surroundings, sums)
        ):
            return INFINITE  # they are long, and open floor has no need of them
        cdef double cost = it.effort * self._weight(edge, cell)
        if cost >= limit:
            return INFINITE
        for offset in self.under_origin[edge]:
            if not passable(&self.moves, cell + offset):
                return INFINITE
        if not (
            self.is_on_map(&it.halo_bounds, x, y)
            and self._is_clear(&it.halo_bounds, self.halos[edge], sums)
        ):
            if not self._is_clear(&it.bounds, self.boxes[edge], sums):
                return INFINITE
            cost += it.effort * self.crowding
        return <int64_t>ceil(cost)

    cdef double _weight(self, int edge, int cell) noexcept nogil:
        cdef const Edge* it = &self.edges[edge]
        cdef int64_t on_grid = 0
        cdef int end = cell, move
        for move in self.steps[edge]:
            on_grid += step_cost(&self.moves, end, move)
            if on_grid >= INFINITE:
                return INFINITY
            end += self.moves.offset[move]
        cdef double weight = (
            on_grid / it.grid_length if on_grid else weight_of(&self.moves, self.moves.costs[cell])
        )
        return weight + (self._excess(cell, it.first_layer) + self._excess(end, it.last_layer)) / 2

    cdef double _excess(self, int cell, int layer) noexcept nogil:
        """How much more the worst feeler's cell weighs than the origin's."""
        cdef int own = self.moves.costs[cell], worst = own, offset
        for offset in self.feelers[layer]:
            worst = max(worst, <int>self.moves.costs[cell + offset])
        return weight_of(&self.moves, worst) - weight_of(&self.moves, own)

    cdef bint _is_clear(
        self, const Box* bounds, const vector[Box]& boxes, const uint32_t* sums
    ) noexcept nogil:
        if self._is_empty(bounds, sums):
            return True
        cdef size_t at
        for at in range(boxes.size()):
            if not self._is_empty(&boxes.const_data()[at], sums):
                return False
        return True

    cdef bint _is_empty(self, const Box* box, const uint32_t* sums) noexcept nogil:
        """A box that is on the map, and within `reach` of the cell, lies in that cell's table."""
        cdef const uint32_t* top = sums + box.top * self.table_stride
        cdef const uint32_t* bottom = sums + box.bottom * self.table_stride
        return bottom[box.right] - bottom[box.left] == top[box.right] - top[box.left]


cdef Box _stored(boxes, vector[vector[Box]]& store) except *:
    """Append a list of boxes to `store`, and return the box that holds them all."""
    store.resize(store.size() + 1)
    for top, left, bottom, right in boxes:
        store.back().push_back(Box(top, left, bottom, right))
    tops, lefts, bottoms, rights = zip(*boxes)
    return Box(min(tops), min(lefts), max(bottoms), max(rights))
