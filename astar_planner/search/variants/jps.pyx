"""Jump point search (Harabor and Grastien, 2011): A* that stops only where a route may turn."""

cimport cython
from libc.stdint cimport INT32_MAX, int64_t
from libc.stdlib cimport abs
from libcpp.algorithm cimport reverse
from libcpp.vector cimport vector

from astar_planner.search.heuristics.metrics cimport OCTILE, Heuristic, estimate, heuristic_to
from astar_planner.search.variants.jump_graph cimport START, UNSCANNED, Edge, JumpGraph, JumpPoint
from astar_planner.search.core.kernel cimport Kernel
from astar_planner.search.core.labels cimport (
    Labels, LabelStore, g_of, improves, is_closed, set_label
)
from astar_planner.search.core.moves cimport INFINITE, STRAIGHT, Moves, passable
from astar_planner.search.core.queues cimport Entry, Heap
from astar_planner.search.core.space cimport SearchSpace
from astar_planner.search.core.stop cimport EXHAUSTED, FOUND, POLL_EVERY, Outcome, Stop

cdef enum:
    SCAN_WORK = POLL_EVERY // 16  # in expansions, for polling: a scan may cover much of the map

NOTE = (
    "JPS needs uniform costs, so it ignores inflation and terrain: this is the shortest route, "
    "not the cheapest. Use astar to weigh them, or set cost_weight to 0."
)


@cython.final
cdef class JumpPoints(Kernel):
    """The queue's entries name jump points. Labels and parents belong to their cells."""

    method = "JPS"
    honours_costs = False

    cdef JumpGraph graph
    cdef Heap open
    cdef Heuristic h

    def __init__(self, SearchSpace space):
        super().__init__(space)
        self.graph, self.store, self.open = JumpGraph(space), LabelStore(space.size), Heap()
        self.keep_parents(space.size)

    def prepare(self):
        cdef Stop never = Stop()
        self.graph.note_changes()
        with nogil:
            self.graph.refresh(never)
            self.graph.scan_all()

    cdef int begin(self) except -1:
        self.graph.note_changes()
        return Kernel.begin(self)

    cdef Outcome run(self, Stop stop) noexcept nogil:
        cdef Labels labels = self.store.labels
        cdef int index, work = 0
        if not self.graph.refresh(stop):
            return stop.reason()
        self.h = heuristic_to(self.space, self.goal, OCTILE)
        self.h.landmark_count = 0  # they are measured on the weights
        self.graph.place_start(self.start)
        set_label(labels, self.start, 0, False)
        self.open.entries.clear()
        self.open.push(Entry(0, 0, START))
        while self.open.entries.size() and self.open.entries[0].key < g_of(labels, self.goal):
            index = self.open.pop().cell
            if is_closed(labels, self.graph.points[index].cell):
                continue
            work += 1
            if self.graph.points[index].edge_count == UNSCANNED:
                self.graph.scan(index)
                work += SCAN_WORK
            self.expand(&self.graph.points[index])
            if index == START:
                self.graph.edges.resize(self.graph.points[START].first_edge)  # of no further use
            if work >= POLL_EVERY:
                if stop.is_due():
                    return stop.reason()
                work = 0
        if g_of(labels, self.goal) == INFINITE:
            return EXHAUSTED
        self.trace()
        return FOUND

    cdef object answer(self, Outcome outcome):
        if outcome != FOUND or self.graph.weighted_cells == 0:
            return Kernel.answer(self, outcome)
        route = self.found_by_steps(1)
        # No route costs less than the shortest one's length.
        length = g_of(self.store.labels, self.goal) / <double>STRAIGHT
        return route._replace(bound=route.cost / length if length else 1.0, note=NOTE)

    cdef inline void expand(self, const JumpPoint* point) noexcept nogil:
        cdef Labels labels = self.store.labels
        cdef int64_t h, g = g_of(labels, point.cell)
        cdef const JumpPoint* successor
        cdef Edge edge
        cdef int at
        set_label(labels, point.cell, g, True)
        self.expansions += 1
        if self.may_see_goal(point):
            self.try_goal(point, g)
        for at in range(point.first_edge, point.first_edge + point.edge_count):
            edge = self.graph.edges[at]
            if not improves(labels, edge.cell, g + edge.cost):
                continue
            set_label(labels, edge.cell, g + edge.cost, False)
            self.parents[edge.cell], successor = point.cell, &self.graph.points[edge.point]
            if successor.edge_count != 0 or self.may_see_goal(successor):  # else a dead end
                h = estimate(&self.h, edge.cell, successor.x, successor.y)
                self.open.push(Entry(g + edge.cost + h, min(h, <int64_t>INT32_MAX), edge.point))

    cdef inline bint may_see_goal(self, const JumpPoint* point) noexcept nogil:
        return (
            (point.seen.left <= self.h.x) & (self.h.x <= point.seen.right)
            & (point.seen.top <= self.h.y) & (self.h.y <= point.seen.bottom)
        )

    cdef void try_goal(self, const JumpPoint* point, int64_t g) noexcept nogil:
        cdef Labels labels = self.store.labels
        g += estimate(&self.h, point.cell, point.x, point.y)
        self.route.assign(1, self.goal)
        if improves(labels, self.goal, g) and step_back(self.moves, self.route, point.cell):
            set_label(labels, self.goal, g, False)
            self.parents[self.goal] = point.cell

    cdef void trace(self) noexcept nogil:
        self.route.assign(1, self.goal)
        while self.route.back() != self.start:
            step_back(self.moves, self.route, self.parents[self.route.back()])
        reverse(self.route.begin(), self.route.end())


cdef bint step_back(const Moves* moves, vector[int]& route, int parent) noexcept nogil:
    """Extend the route to `parent` as a scan from there would come: the jump, then the walk.

    Returns False if that way is blocked.
    """
    cdef int stride = moves.stride, cell = route.back()
    cdef int dx = parent % stride - cell % stride, dy = parent // stride - cell // stride
    cdef int across = (dx > 0) - (dx < 0), along = stride * ((dy > 0) - (dy < 0))
    cdef int jump = abs(dx) if moves.count == 4 else abs(abs(dx) - abs(dy))
    cdef int step = across if moves.count == 4 or abs(dx) > abs(dy) else along
    for _ in range(jump):
        cell += step
        if not passable(moves, cell):
            return False
        route.push_back(cell)
    if moves.count == 4:
        across = 0
    while cell != parent:
        if not (passable(moves, cell + across) and passable(moves, cell + along)):
            return False
        cell += across + along
        if not passable(moves, cell):
            return False
        route.push_back(cell)
    return True
