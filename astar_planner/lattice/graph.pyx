"""The lattice as a graph: what each primitive costs from a cell, and whether it is clear there."""

from libc.math cimport INFINITY, ceil

from astar_planner.lattice.body cimport Body, is_solid, weight_of
from astar_planner.search.core.moves cimport DIAGONAL, INFINITE, STRAIGHT, passable, step_cost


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
        self.revision, self.overestimate = -1, 1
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
            self.edges.push_back(edge)
            self.steps.push_back(steps)
            self.under_origin.push_back([row * stride + col for row, col in primitive.under_origin])
            self.leaving[edge.first_layer].push_back(at)
            self.arriving[edge.last_layer].push_back(at)
            self.overestimate = max(self.overestimate, edge.grid_length / edge.effort)

    cdef void refresh(self) noexcept nogil:
        """Count, for each cell, the solid ones that are both above it and to its left."""
        if self.revision == self.space.grid.revision:
            return
        self.revision = self.space.grid.revision
        cdef int stride = self.moves.stride, row, first, cell
        self.solid_before.resize((self.space.grid.height + 2) * stride)
        cdef uint32_t* table = self.solid_before.data()
        cdef uint32_t in_row
        for row in range(self.space.grid.height):
            first, in_row = self.space.index(row, 0), 0
            for cell in range(first, first + self.space.grid.width):
                in_row += is_solid(self.moves.costs[cell], self.highest_solid)
                table[cell + stride + 1] = table[cell + 1] + in_row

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
        if it.is_drift and self._is_open(&it.surroundings, x, y):
            return INFINITE  # they are long, and open floor has no need of them
        cdef double cost = it.effort * self._weight(edge, cell)
        if cost >= limit:
            return INFINITE
        for offset in self.under_origin[edge]:
            if not passable(&self.moves, cell + offset):
                return INFINITE
        if not (
            self.is_on_map(&it.halo_bounds, x, y)
            and self._is_clear(&it.halo_bounds, self.halos[edge], cell)
        ):
            if not self._is_clear(&it.bounds, self.boxes[edge], cell):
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

    cdef bint _is_open(self, const Box* box, int x, int y) noexcept nogil:
        return self.is_on_map(box, x, y) and self._is_empty(box, self.space.index(y, x))

    cdef bint _is_clear(self, const Box* bounds, const vector[Box]& boxes, int cell) noexcept nogil:
        if self._is_empty(bounds, cell):
            return True
        cdef size_t at
        for at in range(boxes.size()):
            if not self._is_empty(&boxes.const_data()[at], cell):
                return False
        return True

    cdef bint _is_empty(self, const Box* box, int cell) noexcept nogil:
        cdef const uint32_t* top = &self.solid_before[cell + box.top * self.moves.stride]
        cdef const uint32_t* bottom = &self.solid_before[cell + box.bottom * self.moves.stride]
        return bottom[box.right] - bottom[box.left] == top[box.right] - top[box.left]


cdef Box _stored(boxes, vector[vector[Box]]& store) except *:
    """Append a list of boxes to `store`, and return the box that holds them all."""
    store.resize(store.size() + 1)
    for top, left, bottom, right in boxes:
        store.back().push_back(Box(top, left, bottom, right))
    tops, lefts, bottoms, rights = zip(*boxes)
    return Box(min(tops), min(lefts), max(bottoms), max(rights))
