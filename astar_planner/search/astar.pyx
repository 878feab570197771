"""A* (Hart, Nilsson and Raphael, 1968). The numbered steps are the paper's.

We depart from it in three ways. The open list keeps stale entries instead of removing them. No
parents are stored, since the route can be read from g. And of the many equal routes across open
floor, only one is followed: see core/successors.pxd.
"""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport INT64_MAX

from astar_planner.search.core.base cimport found
from astar_planner.search.core.labels cimport descend, g_of, improves, is_closed, set_label
from astar_planner.search.core.moves cimport INFINITE, STRAIGHT, passable
from astar_planner.search.core.open_list cimport clear, is_empty, open_list, pop, push, put_back
from astar_planner.search.core.space cimport SearchSpace
from astar_planner.search.core.stop cimport EXHAUSTED, FOUND, PAUSED, POLL_EVERY, status_of
from astar_planner.search.core.successors cimport (
    Node, Successors, find_successors, next_successor, node_at,
)
from astar_planner.search.heuristics.guide cimport h_of
from astar_planner.search.heuristics.metrics cimport (
    CHEBYSHEV, EUCLIDEAN, MANHATTAN, OCTILE, ZERO, heuristic_to,
)
from astar_planner.search.straight_runs cimport is_on_straight_run, run_straight

from astar_planner.search.core.route import Route


cdef inline Outcome a_star(State* s) noexcept nogil:
    """Step 1 is `AStar.begin`. This goes on from there, while `expansions_left` lasts."""
    cdef Node n
    while s.expansions_left:
        # 2. Select the open node whose f = g + h is smallest.
        if is_empty(s.open):
            return EXHAUSTED
        n = pop(s.open, s.labels, s.moves)
        if is_closed(s.labels, n.cell):
            continue  # a stale entry
        # 3. If it is the target, stop.
        if n.cell == s.target:
            return FOUND
        # 4. Otherwise close it, and open its successors.
        set_label(s.labels, n.cell, n.g, closed=True)
        s.expansions_left -= 1
        expand(s, n)
    return PAUSED


cdef inline void expand(State* s, Node n) noexcept nogil:
    cdef Successors successors
    if is_on_straight_run(s, n):
        run_straight(s, n)  # the same, only quicker
        return
    find_successors(&successors, s.labels, s.moves, n)
    while successors.left:
        relax(s, next_successor(&successors, s.moves, n))


cdef inline void relax(State* s, Node m) noexcept nogil:
    """Open m if this way to it is the cheapest so far.

    An h that overestimates can close a cell too soon. It then stays closed: the cost keeps within
    `bound` all the same (Likhachev, Gordon and Thrun, 2003).
    """
    if improves(s.labels, m.cell, m.g) and (s.open.monotone or not is_closed(s.labels, m.cell)):
        set_label(s.labels, m.cell, m.g, closed=False)
        push(s.open, m, h_of(s.guide, s.labels, s.moves, m))


METRICS = {
    "zero": ZERO,
    "octile": OCTILE,
    "euclidean": EUCLIDEAN,
    "manhattan": MANHATTAN,
    "chebyshev": CHEBYSHEV,
}


cdef class AStar(Search):
    """With f = g_weight * g + h_weight * h, it is also weighted A*, Dijkstra and greedy search.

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
        self.bound = max(h_weight / g_weight, 1) if g_weight else INFINITY
        if self.metric == MANHATTAN and space.moves.count == 8:
            self.bound *= sqrt(2)  # what it overrates a diagonal by
        self.store = LabelStore(space.size)
        # A step raises g by its cost, and a consistent h by no more than that.
        self.buckets, self.heap = Buckets(2 * space.dearest_step), Heap()
        self.open = open_list(self.buckets, self.heap, g_weight, h_weight, self.bound == 1)

    @property
    def uses_landmarks(self):
        return self.metric == OCTILE

    def find(self, start, goal, Stop stop not None):
        self.begin(self.space.index_at(goal), self.space.index_at(start))
        return self.finish(stop)

    def touched(self):
        return self.space.cells_of(self.store.touched(self.moves, self.source))

    cdef int begin(self, int source, int target) except -1:
        """1. Open the source. With NO_TARGET, the search labels all that it can reach."""
        self.source, self.target, self.expansions = source, target, 0
        if target == NO_TARGET:
            self.guide.h = heuristic_to(self.space, source, ZERO)
        else:
            self.guide.h = heuristic_to(self.space, target, self.metric)
        self.store.forget()
        cdef Node n = node_at(self.moves, source, 0)
        cdef int64_t h = h_of(&self.guide, self.store.labels, self.moves, n)
        clear(self.open, h)
        if passable(self.moves, source) and h < INFINITE:
            set_label(self.store.labels, source, 0, closed=False)
            push(self.open, n, h)
        return 0

    cdef Outcome resume(self, Stop stop, int64_t limit) noexcept nogil:
        """Search until the end, or until `stop` comes first or `expansions` reaches `limit`."""
        cdef Outcome outcome = PAUSED
        while outcome == PAUSED and self.expansions < limit:
            if stop.is_due():
                return stop.reason()
            advance(self, min(limit - self.expansions, <int64_t>POLL_EVERY), &outcome)
        if outcome == FOUND:  # it was not expanded, and the search may yet go on past it
            put_back(self.open, self.target)
        return outcome

    cdef object finish(self, Stop stop):
        """Search until the end, and return the Route from the target to the source."""
        cdef vector[int] route
        cdef Outcome outcome
        with nogil:
            outcome = self.resume(stop, INT64_MAX)
        if outcome != FOUND:
            return Route(status_of(outcome), self.method, self.expansions)
        cdef int64_t g = g_of(self.store.labels, self.target)
        descend(self.store.labels, self.moves, self.target, g, route)
        cells = self.space.cells_of(route)
        return found(self.method, self.expansions, cells, g / <double>STRAIGHT, False, self.bound)


cdef void_inlining_all_calls advance(AStar search, int64_t count, Outcome* outcome) noexcept nogil:
    """`a_star` for up to `count` expansions, on a local State, which can stay in registers."""
    cdef State s = State(
        search.open, search.store.labels, search.moves, &search.guide, search.target, count
    )
    outcome[0] = a_star(&s)
    search.expansions += count - s.expansions_left
