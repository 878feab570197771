"""Searching a small rectangle of the map, thousands of times over, without the GIL."""

cimport cython
from libc.stdint cimport INT32_MAX
from libc.string cimport memcpy, memset

from astar_planner.costmap.cost_grid cimport LETHAL
from astar_planner.search.heuristics.metrics cimport OCTILE, ZERO, Heuristic, heuristic_to
from astar_planner.search.core.kernel cimport estimate_at
from astar_planner.search.core.moves cimport INFINITE, step_cost

cdef enum:
    CLOSED = 8  # added to the move in `came_by`


@cython.final
cdef class Window:
    """A* on a walled copy of the rectangle, which fits the processor's nearest cache.

    Callers name cells by their index in the whole grid.
    """

    def __init__(self, SearchSpace space not None, int side):
        """Rectangles may be up to `side` cells each way. Up to 128, g fits 32 bits."""
        cdef int move, size = (side + 2) * (side + 2)
        self.space, self.open = space, Buckets(2 * space.dearest_step)
        self.costs.resize(size)
        self.came_by.resize(size)
        self.moves = space.moves
        self.moves.costs, self.moves.stride = self.costs.data(), side + 2
        for move in range(8):
            self.moves.offset[move] = self.moves.dy[move] * self.moves.stride + self.moves.dx[move]

    cdef void search(self, Box box, int source, int target) noexcept nogil:
        """With NO_TARGET it labels all that it can reach."""
        cdef const Moves* moves = &self.moves
        cdef int move, neighbour, cell
        cdef int64_t offer
        self.load(box)
        cdef Heuristic h = heuristic_to(self.space, source, ZERO if target == NO_TARGET else OCTILE)
        source, h.landmark_count = self.inside(source), 0
        if target != NO_TARGET:
            target = self.inside(target)
            h.x, h.y = target % moves.stride, target // moves.stride
        cdef int32_t* g = self.g.data()
        g[source], self.came_by[source] = 0, 0
        self.open.clear(estimate_at(&h, moves, source))
        self.open.push(self.open.key, source)
        while self.open.size:
            cell = self.open.pop()
            if cell == target:
                return
            if self.came_by[cell] & CLOSED:
                continue
            self.came_by[cell] |= CLOSED
            self.expansions += 1
            for move in range(moves.count):
                neighbour = cell + moves.offset[move]
                if g[neighbour] <= g[cell]:
                    continue
                offer = g[cell] + step_cost(moves, cell, move)
                if offer < g[neighbour]:
                    g[neighbour], self.came_by[neighbour] = offer, move
                    self.open.push(offer + estimate_at(&h, moves, neighbour), neighbour)

    cdef int64_t cost_to(self, int cell) noexcept nogil:
        cdef int32_t g = self.g[self.inside(cell)]
        return INFINITE if g == INT32_MAX else g

    cdef void extend(self, vector[int]& route) noexcept nogil:
        """Continue a route that ends on a labelled cell, as far as the source."""
        cdef int move, cell = self.inside(route.back())
        while self.g[cell] > 0:
            move = self.came_by[cell] & ~CLOSED
            cell -= self.moves.offset[move]
            route.push_back(route.back() - self.space.moves.offset[move])

    cdef void load(self, Box box) noexcept nogil:
        cdef int row, first, size = (box.bottom - box.top + 2) * self.moves.stride
        cdef int width = box.right - box.left
        self.box = box
        self.g.assign(size, INT32_MAX)
        memset(self.costs.data(), LETHAL, size)
        for row in range(box.top, box.bottom):
            first = self.space.index(row, box.left)
            memcpy(&self.costs[self.inside(first)], self.space.moves.costs + first, width)

    cdef int inside(self, int cell) noexcept nogil:
        cdef int stride = self.space.moves.stride
        return (cell // stride - self.box.top) * self.moves.stride + cell % stride - self.box.left
