"""The route that a search last gave, and a quick test of whether it still costs the same."""

from libc.limits cimport INT_MAX
from libc.stdlib cimport abs

from astar_planner.costmap.cost_grid cimport Box, CostGrid
from astar_planner.search.moves cimport Moves, passable


cdef class LastRoute:
    """While no cost falls, the rest of a cheapest route stays cheapest unless its own cost rose."""

    def __init__(self, SearchSpace space not None):
        self.space = space

    cdef int hold(self, const vector[int]& route, int64_t cost) except -1:
        cdef size_t at
        self.route, self.cost, self.first = route, cost, 0
        self.revision = self.space.grid.revision
        self.costs.resize(route.size())
        for at in range(route.size()):
            self.costs[at] = self.space.moves.costs[route[at]]
        self.cells = self.space.cells_of(route)
        self.cells.setflags(False)  # later answers are views of it
        return 0

    cdef void drop(self) noexcept:
        self.route.clear()

    cdef bint advance_to(self, int start) except -1:
        """If `start` lies ahead on the route and the rest is unchanged, cut it there."""
        cdef const Moves* moves = &self.space.moves
        cdef int64_t cost = self.cost
        cdef size_t at = self.first
        cdef bint diagonal
        while at + 1 < self.route.size() and self.route[at] != start:
            diagonal = is_diagonal(moves, self.route[at + 1] - self.route[at])
            cost -= moves.share[diagonal][self.costs[at]]
            cost -= moves.share[diagonal][self.costs[at + 1]]
            at += 1
        if at >= self.route.size() or self.route[at] != start or self._has_changed(at):
            return False
        self.cells = self.cells[at - self.first:]
        self.first, self.cost, self.revision = at, cost, self.space.grid.revision
        return True

    cdef bint _has_changed(self, size_t first) noexcept:
        cdef const Moves* moves = &self.space.moves
        cdef CostGrid grid = self.space.grid
        cdef int cell, step, across, lowest = INT_MAX, highest = 0
        cdef int64_t revision
        cdef size_t at
        cdef Box box
        for revision in range(self.revision, grid.revision):
            box = grid.around(grid.change(revision))
            lowest = min(lowest, self.space.index(box.top, box.left))
            highest = max(highest, self.space.index(box.bottom - 1, box.right))
        for at in range(first, self.route.size() - 1):
            cell = self.route[at]
            if not lowest <= cell < highest:  # spares a cache miss for most of the route
                continue
            step = self.route[at + 1] - cell
            if moves.costs[cell] != self.costs[at]:
                return True
            if moves.costs[cell + step] != self.costs[at + 1]:
                return True
            across = moves.stride if step > 0 else -moves.stride
            if is_diagonal(moves, step) and not (
                passable(moves, cell + across) and passable(moves, cell + step - across)
            ):
                return True
        return False


cdef inline bint is_diagonal(const Moves* moves, int step) noexcept:
    return abs(step) != 1 and abs(step) != moves.stride
