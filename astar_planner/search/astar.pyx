"""A* (Hart, Nilsson and Raphael, 1968), with the heuristic and the weights as settings."""

import numpy as np

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport INT32_MAX, INT64_MAX, int32_t, uint8_t

from astar_planner.search.heuristic cimport (
    CHEBYSHEV, EUCLIDEAN, MANHATTAN, OCTILE, ZERO, estimate, heuristic_to,
)
from astar_planner.search.labels cimport descend, g_of, improves, is_closed, set_label
from astar_planner.search.moves cimport INFINITE, STRAIGHT, Moves, passable
from astar_planner.search.queues cimport Entry
from astar_planner.search.space cimport SearchSpace
from astar_planner.search.stop cimport EXHAUSTED, FOUND, PAUSED, POLL_EVERY, status_of

from astar_planner.search.route import Route

cdef enum:
    WEIGHT_SCALE = 1024
    NO_TARGET = -1

METRICS = {
    "zero": ZERO,
    "octile": OCTILE,
    "euclidean": EUCLIDEAN,
    "manhattan": MANHATTAN,
    "chebyshev": CHEBYSHEV,
}


cdef class AStar(Search):
    """Expands cells in order of g_weight * g + h_weight * h, and never reopens one.

    The heuristic and its weight come from the settings unless given. `find` searches from the
    goal to the start, so that the tree it leaves stays rooted while the robot moves.
    """

    method = "A*"

    def __init__(self, SearchSpace space, heuristic=None, h_weight=None, double g_weight=1):
        super().__init__(space)
        self.metric = METRICS[heuristic or space.settings.heuristic]
        if h_weight is None:
            h_weight = space.settings.heuristic_weight
        self.g_weight, self.h_weight = int(g_weight * WEIGHT_SCALE), int(h_weight * WEIGHT_SCALE)
        self.bound = max(h_weight / g_weight, 1) if g_weight else INFINITY
        if self.metric == MANHATTAN and space.moves.count == 8:
            self.bound *= sqrt(2)  # what it overrates a diagonal by
        self.monotone = self.bound == 1 and self.g_weight == self.h_weight
        self.store = LabelStore(space.size)
        # A step raises g by its cost, and a consistent h by no more than that.
        self.buckets = Buckets(2 * space.dearest_step)
        self.heap = Heap()

    @property
    def uses_landmarks(self):
        return self.metric == OCTILE

    def find(self, start, goal, Stop stop not None):
        cdef vector[int] route
        cdef Outcome outcome
        self.begin(self.space.index_of(goal.cell), self.space.index_of(start.cell), NULL)
        with nogil:
            outcome = self.resume(stop, INT64_MAX)
        if outcome != FOUND:
            return Route(status_of(outcome), self.method, self.expansions)
        self.trace(self.reached, route)
        cost = g_of(self.store.labels, self.reached) / <double>STRAIGHT
        cells = self.space.cells_of(route)
        return Route(status_of(FOUND), self.method, self.expansions, cells, cost, False, self.bound)

    cdef int begin(self, int source, int target, const Tree* guide) except -1:
        """Start a search. With NO_TARGET and the zero heuristic it floods all that it can reach."""
        cdef int stride = self.space.moves.stride
        self.store.forget()
        self.h = heuristic_to(self.space, source if target == NO_TARGET else target, self.metric)
        self.source, self.target, self.guide, self.expansions = source, target, guide, 0
        cdef int64_t h = guided_estimate(&self.h, guide, source, source % stride, source // stride)
        self.buckets.clear(h)
        self.heap.entries.clear()
        if passable(&self.space.moves, source):
            set_label(self.store.labels, source, 0, False)
            push(self, source, 0, h)
        return 0

    cdef Outcome resume(self, Stop stop, int64_t limit) noexcept nogil:
        """Expand cells until the target comes up, or `expansions` reaches `limit`."""
        cdef Labels labels = self.store.labels
        cdef int cell
        cdef int64_t g
        while self.buckets.size or self.heap.entries.size():
            if self.expansions >= limit:
                return PAUSED
            if self.expansions % POLL_EVERY == 0 and stop.is_due():
                return stop.reason()
            cell = self.buckets.pop() if self.monotone else self.heap.pop().cell
            if labels.words[cell] & 1:  # closed by a cheaper entry
                continue
            g = g_of(labels, cell)
            if cell == self.target or self.guide and joins(self.guide, &self.space.moves, cell):
                # It stays open, since its neighbours have not heard of it.
                push(self, cell, g, self.buckets.key - g)
                self.reached = cell
                return FOUND
            set_label(labels, cell, g, True)
            self.expansions += 1
            expand(self, labels, cell, g)
        return EXHAUSTED

    cdef void trace(self, int cell, vector[int]& route) noexcept nogil:
        """Append the route from a labelled cell back to the source."""
        descend(self.store.labels, &self.space.moves, cell, g_of(self.store.labels, cell), route)

    def begin_flood(self, cell):
        """Start to label every cell that can be reached from (row, col)."""
        self.begin(self.space.index_of(cell), NO_TARGET, NULL)

    def flood(self, Stop stop not None, int64_t expansions=INT64_MAX):
        """Go on for up to `expansions` more. Returns whether nothing is left to label."""
        cdef Outcome outcome
        with nogil:
            outcome = self.resume(stop, self.expansions + min(expansions, INFINITE))
        return outcome == EXHAUSTED

    def labels_at(self, const Py_ssize_t[:, :] cells):
        """The g of N x 2 cells, in weighted cells; infinite where the search has not been."""
        result = np.empty(cells.shape[0])
        cdef double[::1] costs = result
        cdef Py_ssize_t at
        cdef int64_t g
        for at in range(cells.shape[0]):
            g = g_of(self.store.labels, self.space.index_of((cells[at, 0], cells[at, 1])))
            costs[at] = g / <double>STRAIGHT if g < INFINITE else INFINITY
        return result

    def copy_labels(self, size_t first, int32_t[:] out):
        """Copy the g of padded cells from `first` on, capped to fit 32 bits."""
        cdef Py_ssize_t at
        if first + out.shape[0] > self.store.size:
            raise IndexError("The range runs off the grid.")
        with nogil:
            for at in range(out.shape[0]):
                out[at] = min(g_of(self.store.labels, first + at), <int64_t>INT32_MAX)

    def touched(self):
        return self.space.cells_of(self.store.touched(&self.space.moves, self.source))


cdef inline void expand(AStar search, Labels labels, int cell, int64_t g) noexcept nogil:
    """`step_cost` to each neighbour, written out so that each cost is read only once."""
    cdef const Moves* moves = &search.space.moves
    cdef const uint8_t* costs = moves.costs
    cdef int x = cell % moves.stride, y = cell // moves.stride
    cdef int above = cell + moves.stride, below = cell - moves.stride
    cdef const int32_t* share = moves.share[0]
    cdef int32_t east = share[costs[cell + 1]], west = share[costs[cell - 1]]
    cdef int32_t north = share[costs[above]], south = share[costs[below]]
    cdef int64_t leaving = g + share[costs[cell]]
    relax(search, labels, cell + 1, x + 1, y, leaving, east)
    relax(search, labels, cell - 1, x - 1, y, leaving, west)
    relax(search, labels, above, x, y + 1, leaving, north)
    relax(search, labels, below, x, y - 1, leaving, south)
    if moves.count == 4:
        return
    share = moves.share[1]
    leaving = g + share[costs[cell]]
    if north and east:
        relax(search, labels, above + 1, x + 1, y + 1, leaving, share[costs[above + 1]])
    if north and west:
        relax(search, labels, above - 1, x - 1, y + 1, leaving, share[costs[above - 1]])
    if south and east:
        relax(search, labels, below + 1, x + 1, y - 1, leaving, share[costs[below + 1]])
    if south and west:
        relax(search, labels, below - 1, x - 1, y - 1, leaving, share[costs[below - 1]])


cdef inline void relax(
    AStar search, Labels labels, int cell, int x, int y, int64_t leaving, int32_t entering
) noexcept nogil:
    if entering and improves(labels, cell, leaving + entering):
        open_cell(search, labels, cell, x, y, leaving + entering)


cdef void open_cell(AStar search, Labels labels, int cell, int x, int y, int64_t g) noexcept nogil:
    if search.monotone or not is_closed(labels, cell):
        set_label(labels, cell, g, False)
        push(search, cell, g, guided_estimate(&search.h, search.guide, cell, x, y))


cdef inline void push(AStar search, int cell, int64_t g, int64_t h) noexcept nogil:
    if search.monotone:
        search.buckets.push(g + h, cell)
    else:
        search.heap.push(
            Entry(search.g_weight * g + search.h_weight * h, min(h, <int64_t>INT32_MAX), cell)
        )


cdef inline int64_t guided_estimate(
    const Heuristic* h, const Tree* tree, int cell, int x, int y
) noexcept nogil:
    """The heuristic, sharpened by an earlier tree as in Adaptive A* (Koenig and Likhachev, 2005).

    That tree holds the exact distance of every cell whose key lay below its horizon. Any other
    cell's key is at least the horizon. Both stay lower bounds while costs only rise.
    """
    if tree == NULL:
        return estimate(h, cell, x, y)
    cdef int64_t known = g_of(tree.labels, cell)
    cdef int64_t at_least = tree.horizon - estimate(&tree.h, cell, x, y)
    return known if known <= at_least else max(at_least, estimate(h, cell, x, y))


cdef inline bint joins(const Tree* tree, const Moves* moves, int cell) noexcept nogil:
    """Whether the tree's branch from this cell is exact and intact, so the search may end on it."""
    cdef int64_t known = g_of(tree.labels, cell)
    return known < tree.intact_below and (
        known + estimate(&tree.h, cell, cell % moves.stride, cell // moves.stride) <= tree.horizon
    )
