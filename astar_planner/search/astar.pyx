"""A* (Hart, Nilsson and Raphael, 1968), with the heuristic and the weights as settings.

Open floor holds many equal routes to each cell. There we follow only the one that takes its
diagonal steps first: the canonical ordering of Sturtevant and Rabin (2016). Every expanded cell
still gets its least g, but is queued about once, and most have one successor instead of eight.
"""

import numpy as np

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport INT32_MAX, INT64_MAX, int32_t

from astar_planner.search.core.labels cimport descend, g_of, improves, is_closed, set_label
from astar_planner.search.core.moves cimport (
    DIAGONAL, EAST, INFINITE, NORTH, SOUTH, STRAIGHT, WEST, is_open_floor, passable,
)
from astar_planner.search.core.queues cimport Entry, __builtin_ctzll
from astar_planner.search.core.space cimport SearchSpace
from astar_planner.search.core.stop cimport EXHAUSTED, FOUND, PAUSED, POLL_EVERY, status_of
from astar_planner.search.heuristics.metrics cimport (
    CHEBYSHEV, EUCLIDEAN, MANHATTAN, OCTILE, ZERO, estimate, heuristic_to, prefetch_estimate,
    start_loading,
)
from astar_planner.search.heuristics.tree_bound cimport estimate_by_tree

from astar_planner.search.core.route import Route

cdef extern from *:
    ctypedef void void_inlining_all_calls "__attribute__((flatten, noinline)) void"

cdef enum:
    WEIGHT_SCALE = 1024
    ANY_MOVE = 8  # in place of the move that reached a cell, to have all its neighbours tried
    PREFETCH_STEPS = 4

cdef tuple OTHER_FIELDS = Route(status_of(FOUND), "")[Route._fields.index("bound") + 1:]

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
        self.moves = &space.moves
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
        return self.search(self.space.index_at(start), self.space.index_at(goal), stop)

    def finish(self, Stop stop not None):
        """Go on with the last `find`, and return its Route."""
        return finish(self, stop)

    cdef object search(self, int start, int goal, Stop stop):
        self.begin(goal, start)
        return finish(self, stop)

    cdef int begin(self, int source, int target) except -1:
        """Start a search. With NO_TARGET it floods all that it can reach."""
        self.store.forget()
        if target == NO_TARGET:
            self.h = heuristic_to(self.space, source, ZERO)
        else:
            self.h = heuristic_to(self.space, target, self.metric)
        self.source, self.target, self.expansions = source, target, 0
        cdef Node node = Node(source, source % self.moves.stride, source // self.moves.stride, 0)
        cdef int64_t h = h_of(context_of(self), node, 0)
        self.buckets.clear(h)
        self.heap.entries.clear()
        if passable(self.moves, source) and h < INFINITE:
            set_label(self.store.labels, source, 0, False)
            push(self, source, 0, h, ANY_MOVE)
        return 0

    cdef Outcome resume(self, Stop stop, int64_t limit) noexcept nogil:
        """Expand cells until the target comes up, or `expansions` reaches `limit`."""
        cdef Outcome outcome = PAUSED
        while outcome == PAUSED and self.expansions < limit:
            if stop.is_due():
                return stop.reason()
            advance(self, min(limit - self.expansions, <int64_t>POLL_EVERY), &outcome)
        return outcome

    cdef void trace(self, int cell, vector[int]& route) noexcept nogil:
        """Append the route from a labelled cell back to the source."""
        descend(self.store.labels, self.moves, cell, g_of(self.store.labels, cell), route)

    def begin_flood(self, cell, until=None):
        """Start to label every cell that (row, col) can reach, or to search for `until`."""
        cdef int target = NO_TARGET if until is None else self.space.index_of(until)
        self.begin(self.space.index_of(cell), target)

    def flood(self, Stop stop not None, int64_t expansions=INT64_MAX):
        """Go on for up to `expansions` more. Returns whether the search has ended."""
        cdef Outcome outcome
        with nogil:
            outcome = self.resume(stop, self.expansions + min(expansions, INFINITE))
        return outcome == EXHAUSTED or outcome == FOUND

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
        return self.space.cells_of(self.store.touched(self.moves, self.source))


cdef object finish(AStar search, Stop stop):
    cdef vector[int] route
    cdef Outcome outcome
    with nogil:
        outcome = search.resume(stop, INT64_MAX)
    if outcome != FOUND:
        return Route(status_of(outcome), search.method, search.expansions)
    search.trace(search.target, route)
    cost = g_of(search.store.labels, search.target) / <double>STRAIGHT
    cells = search.space.cells_of(route)
    return found(search.method, search.expansions, cells, cost, False, search.bound)


cdef object found(method, int64_t expansions, cells, double cost, bint repaired, double bound):
    """A successful Route, without its constructor, which takes longer than a short search."""
    fields = (status_of(FOUND), method, expansions, cells, cost, repaired, bound)
    return tuple.__new__(Route, fields + OTHER_FIELDS)


cdef struct Node:
    int cell, x, y
    int64_t g


cdef struct Context:
    # What every expansion reads. As a local copy it can stay in registers.
    Labels labels
    const Moves* moves
    const Heuristic* h
    const TreeBound* tree
    int target
    bint monotone


cdef inline Context context_of(AStar search) noexcept nogil:
    return Context(
        search.store.labels, search.moves, &search.h, search.tree, search.target, search.monotone
    )


cdef void_inlining_all_calls advance(
    AStar search, int64_t allowed, Outcome* outcome
) noexcept nogil:
    """The main loop, for at most `allowed` expansions."""
    cdef Context c = context_of(search)
    cdef const Moves* moves = c.moves
    cdef bint canonical = c.monotone and moves.count == 8
    cdef int64_t left = allowed
    cdef int cell, arrival
    cdef Node node
    while left:
        if not (search.buckets.size if c.monotone else search.heap.entries.size()):
            outcome[0] = EXHAUSTED
            break
        cell = search.buckets.pop() if c.monotone else search.heap.pop().cell
        if c.labels.words[cell] & 1:  # closed by a cheaper entry
            continue
        node = Node(cell, cell % moves.stride, cell // moves.stride, g_of(c.labels, cell))
        if cell == c.target:
            # It stays open, since its neighbours have not heard of it.
            push(search, cell, node.g, search.buckets.key - node.g, ANY_MOVE)
            outcome[0] = FOUND
            break
        set_label(c.labels, node.cell, node.g, True)
        left -= 1
        arrival = search.buckets.note
        if not (canonical and arrival != ANY_MOVE and is_open_floor(moves, cell)):
            expand(search, c, node)
        elif arrival < 4:
            left -= run_straight(search, c, node, arrival, left)
        else:
            relax(search, c, node, EAST if moves.dx[arrival] > 0 else WEST, STRAIGHT)
            relax(search, c, node, NORTH if moves.dy[arrival] > 0 else SOUTH, STRAIGHT)
            relax(search, c, node, arrival, DIAGONAL)
    search.expansions += allowed - left


cdef inline void expand(AStar search, Context c, Node node) noexcept nogil:
    """Relax every neighbour. `step_cost` is written out, so that no branch depends on the map."""
    cdef const Moves* moves = c.moves
    cdef int32_t steps[8]
    cdef int32_t entering
    cdef unsigned int passes = 0, gains = 0
    cdef int move, cell
    for move in range(8):
        cell = node.cell + moves.offset[move]
        entering = moves.share[move >= 4][moves.costs[cell]]
        steps[move] = moves.share[move >= 4][moves.costs[node.cell]] + entering
        passes |= (entering != 0) << move
        gains |= improves(c.labels, cell, node.g + steps[move]) << move
    gains &= passes & moves.allowed[passes & 15]
    while gains:
        move = __builtin_ctzll(gains)
        gains &= gains - 1
        relax(search, c, node, move, steps[move])


cdef inline int64_t run_straight(
    AStar search, Context c, Node node, int move, int64_t allowed
) noexcept nogil:
    """Relax a cell's only successor, and expand it at once if it would come up next anyway.

    Returns how many cells were expanded so.
    """
    cdef int offset = c.moves.offset[move], dx = c.moves.dx[move], dy = c.moves.dy[move]
    cdef int64_t h, count = 0, key = search.buckets.key
    while True:
        node = Node(node.cell + offset, node.x + dx, node.y + dy, node.g + STRAIGHT)
        if not improves(c.labels, node.cell, node.g):
            return count
        h = h_of(c, node, offset)
        if (
            node.g + h > key
            or count == allowed
            or node.cell == c.target
            or not is_open_floor(c.moves, node.cell)
        ):
            set_label(c.labels, node.cell, node.g, False)
            search.buckets.push_with(node.g + h, node.cell, move)
            return count
        set_label(c.labels, node.cell, node.g, True)
        count += 1


cdef inline void relax(AStar search, Context c, Node node, int move, int step) noexcept nogil:
    cdef int offset = c.moves.offset[move], dx = c.moves.dx[move], dy = c.moves.dy[move]
    cdef int64_t h
    node = Node(node.cell + offset, node.x + dx, node.y + dy, node.g + step)
    if improves(c.labels, node.cell, node.g) and (c.monotone or not is_closed(c.labels, node.cell)):
        set_label(c.labels, node.cell, node.g, False)
        h = h_of(c, node, offset)
        if c.monotone:
            search.buckets.push_with(node.g + h, node.cell, move)
        else:
            push(search, node.cell, node.g, h, move)


cdef inline int64_t h_of(Context c, Node node, int offset) noexcept nogil:
    """Also starts to load what lies some steps ahead, which is harmless if that is off the grid."""
    cdef int64_t ahead = node.cell + PREFETCH_STEPS * <int64_t>offset
    start_loading(c.labels.words + ahead)
    if c.tree:
        start_loading(c.tree.labels.words + ahead)
        return estimate_by_tree(c.tree, c.h, node.cell, node.x, node.y, node.g)
    prefetch_estimate(c.h, ahead)
    return estimate(c.h, node.cell, node.x, node.y)


cdef inline void push(AStar search, int cell, int64_t g, int64_t h, int move) noexcept nogil:
    if search.monotone:
        search.buckets.push_with(g + h, cell, move)
    else:
        search.heap.push(
            Entry(search.g_weight * g + search.h_weight * h, min(h, <int64_t>INT32_MAX), cell)
        )
