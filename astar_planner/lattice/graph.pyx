"""The lattice as a graph: what each primitive costs from a cell, and whether it is clear there."""

from libc.math cimport ceil

from astar_planner.lattice.body cimport Body, is_solid, weight_of
from astar_planner.search.moves cimport DIAGONAL, INFINITE, STRAIGHT, passable, step_cost


cdef class Graph:
    """An edge costs its effort times the mean weight of a chain of grid moves beside it, or more.

    So the grid's cost between two cells is at most `overestimate` times the lattice's. The
    factor is above 1 because eight directions make a slanting line longer than it is.
    """

    def __init__(self, SearchSpace space not None, Body body not None, primitives, feeler_cells):
        self.space, self.moves, self.highest_solid = space, space.moves, body.highest_solid
        self.moves.count = 8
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
        for at, primitive in enumerate(primitives):
            edge.first_layer = primitive.first_layer
            edge.dy, edge.dx, edge.last_layer = primitive.end
            edge.offset = edge.dy * stride + edge.dx
            steps = [move_by_step[step] for step in primitive.steps]
            edge.effort = primitive.effort * STRAIGHT
            edge.grid_length = sum([STRAIGHT if move < 4 else DIAGONAL for move in steps])
            tops, lefts, bottoms, rights = zip(*primitive.boxes)
            edge.bounds = Box(min(tops), min(lefts), max(bottoms), max(rights))
            self.edges.push_back(edge)
            self.steps.push_back(steps)
            self.under_origin.push_back([row * stride + col for row, col in primitive.under_origin])
            self.boxes.resize(at + 1)
            for top, left, bottom, right in primitive.boxes:
                self.boxes[at].push_back(Box(top, left, bottom, right))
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

    cdef bint is_on_map(self, int edge, int x, int y) noexcept nogil:
        """Whether the edge's whole sweep is, from column x and row y. The next two rely on it."""
        cdef const Box* box = &self.edges[edge].bounds
        return (
            (x + box.left >= 0) & (x + box.right <= self.space.grid.width)
            & (y + box.top >= 0) & (y + box.bottom <= self.space.grid.height)
        )

    cdef int64_t cost(self, int edge, int cell) noexcept nogil:
        cdef const Edge* it = &self.edges[edge]
        cdef int64_t on_grid = 0
        cdef int end = cell, move
        for move in self.steps[edge]:
            on_grid += step_cost(&self.moves, end, move)
            if on_grid >= INFINITE:
                return INFINITE
            end += self.moves.offset[move]
        cdef double weight = (
            on_grid / it.grid_length if on_grid else weight_of(&self.moves, self.moves.costs[cell])
        )
        weight += (self._excess(cell, it.first_layer) + self._excess(end, it.last_layer)) / 2
        return <int64_t>ceil(it.effort * weight)

    cdef bint is_clear(self, int edge, int cell) noexcept nogil:
        cdef int offset
        for offset in self.under_origin[edge]:
            if not passable(&self.moves, cell + offset):
                return False
        if self._is_empty(&self.edges[edge].bounds, cell):
            return True
        cdef size_t at
        for at in range(self.boxes[edge].size()):
            if not self._is_empty(&self.boxes[edge][at], cell):
                return False
        return True

    cdef double _excess(self, int cell, int layer) noexcept nogil:
        """How much more the worst feeler's cell weighs than the origin's."""
        cdef int own = self.moves.costs[cell], worst = own, offset
        for offset in self.feelers[layer]:
            worst = max(worst, <int>self.moves.costs[cell + offset])
        return weight_of(&self.moves, worst) - weight_of(&self.moves, own)

    cdef bint _is_empty(self, const Box* box, int cell) noexcept nogil:
        cdef const uint32_t* top = &self.solid_before[cell + box.top * self.moves.stride]
        cdef const uint32_t* bottom = &self.solid_before[cell + box.bottom * self.moves.stride]
        return bottom[box.right] - bottom[box.left] == top[box.right] - top[box.left]
