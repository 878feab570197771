"""The places where a fleet's robots may stop or turn, and the straight lanes between them."""

cimport cython
from libc.math cimport INFINITY, fabs

from astar_planner.search.core.line_of_sight cimport is_clear, line_cost
from astar_planner.search.core.moves cimport passable
from astar_planner.search.core.stop cimport Stop


@cython.final
cdef class Roadmap:
    """One place in each block of `stride` x `stride` cells: its cheapest, so that places line up
    along the middle of a narrow door. With a stride of 1 this is the grid and its move rules."""

    def __init__(self, SearchSpace space not None, int stride, double margin):
        if not 0 <= margin < 1:
            raise ValueError("The margin must be under one cell.")
        self.margin = margin
        self.space, self.stride = space, max(stride, 1)
        self.columns = (space.grid.width - 1) // self.stride + 1
        self.rows = (space.grid.height - 1) // self.stride + 1
        self.lanes = Adjacency.__new__(Adjacency)
        self.lanes.first.push_back(0)

    def build(self, Stop stop not None):
        """Returns False if it was stopped. Another call goes on from there."""
        cdef int node, row, column, move
        with nogil:
            for node in range(self.points.size(), self.rows * self.columns):
                row, column = node // self.columns, node % self.columns
                if column == 0 and stop.is_due():
                    with gil:
                        return False
                self.points.push_back(self._best_in(row * self.stride, column * self.stride))
            for node in range(self.lanes.node_count(), self.rows * self.columns):
                row, column = node // self.columns, node % self.columns
                if column == 0 and stop.is_due():
                    with gil:
                        return False
                for move in range(self.space.moves.count if self.points[node].x >= 0 else 0):
                    self._link(
                        self.points[node], row + self.space.moves.dy[move],
                        column + self.space.moves.dx[move], self.lanes.arcs,
                    )
                self.lanes.first.push_back(self.lanes.arcs.size())
        return True

    cdef vector[Arc] links(self, Point point) noexcept nogil:
        """Lanes from a point on the map to the places round it, or just to the one it is on."""
        cdef int row = <int>point.y // self.stride, column = <int>point.x // self.stride, near
        cdef vector[Arc] arcs
        self._link(point, row, column, arcs)
        if not arcs.empty() and arcs[0].weight < 1e-6:
            arcs[0].weight = 0
            return arcs
        for near in range(9):
            if near != 4:
                self._link(point, row + near // 3 - 1, column + near % 3 - 1, arcs)
        return arcs

    cdef Point _best_in(self, int top, int left) noexcept nogil:
        cdef Point best = Point(-1, -1)
        cdef double rank, least = INFINITY, middle = (self.stride - 1) / 2.0
        cdef int row, col, cell
        for row in range(top, min(top + self.stride, self.space.grid.height)):
            for col in range(left, min(left + self.stride, self.space.grid.width)):
                cell = self.space.index(row, col)
                rank = self.space.moves.costs[cell] * 2.0 * self.stride
                rank += fabs(row - top - middle) + fabs(col - left - middle)
                if rank < least and passable(&self.space.moves, cell):
                    best, least = Point(col + 0.5, row + 0.5), rank
        return best

    cdef void _link(self, Point point, int row, int column, vector[Arc]& arcs) noexcept nogil:
        if not (0 <= row < self.rows and 0 <= column < self.columns):
            return
        cdef int node = row * self.columns + column
        cdef Point place = self.points[node]
        cdef int any_cost = 255
        if place.x >= 0 and is_clear(&self.space.moves, point, place, self.margin):
            arcs.push_back(Arc(line_cost(&self.space.moves, point, place, &any_cost), node, -1))
