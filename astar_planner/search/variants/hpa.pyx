"""HPA* (Botea, Müller and Schaeffer, 2004): search between the entrances of square clusters.

A cluster is measured when a search first needs it, and again only after its costs change. The
route is refined a few clusters at a time, free of the entrances between them, and pulled straight.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t
from libc.stdlib cimport abs
from libcpp.vector cimport vector

from astar_planner.costmap.cost_grid cimport Box
from astar_planner.search.heuristics.metrics cimport OCTILE, Heuristic, heuristic_to
from astar_planner.search.core.kernel cimport Kernel, cell_under, centre_of, estimate_at
from astar_planner.search.core.labels cimport LabelStore, g_of, improves, is_closed, set_label
from astar_planner.search.core.line_of_sight cimport Point, pulled
from astar_planner.search.core.moves cimport INFINITE, step_cost
from astar_planner.search.core.queues cimport Entry, Heap
from astar_planner.search.core.space cimport SearchSpace
from astar_planner.search.core.stop cimport EXHAUSTED, FOUND, Outcome, Stop
from astar_planner.search.core.window cimport NO_TARGET, Window

cdef enum:
    SIZE = 32  # a cluster's side, in cells
    WIDEST_ENTRANCE = 16
    PER_SIDE = SIZE // 2  # the most entrances that fit on a side
    SLOTS = 4 * PER_SIDE
    REFINED_SPAN = 2 * SIZE  # the side of the largest window that refinement searches
    POLL_EVERY = 8  # one expansion may have to measure a cluster
    LONGEST_PULL = 16384  # steps straightened between polls
    NO_NODE = -1


cdef struct Entrance:
    int32_t cell
    uint8_t side  # the straight move that leaves the cluster
    uint8_t rank  # among those on its side: the entrance across the border has the same


cdef cppclass Cluster:
    bint is_measured
    uint8_t first_on[4]  # by side: the index of its first entrance
    vector[Entrance] entrances
    vector[int32_t] costs  # between each two entrances; INT32_MAX if there is no way inside


@cython.final
cdef class HierarchicalAStar(Kernel):
    """Node `cluster * SLOTS + side * PER_SIDE + rank` is an entrance, and the last is the goal."""

    method = "HPA*"

    cdef vector[Cluster] clusters
    cdef int columns, goal_node
    cdef int64_t revision
    cdef readonly int64_t measurements  # how many times a cluster has been measured
    cdef Window window
    cdef Heap open
    cdef Heuristic h
    cdef vector[int64_t] to_goal  # from each entrance of the goal's cluster
    cdef vector[int] expanded  # the entrances' cells

    def __init__(self, SearchSpace space):
        super().__init__(space)
        self.columns = (space.grid.width + SIZE - 1) // SIZE
        self.clusters.resize(self.columns * ((space.grid.height + SIZE - 1) // SIZE))
        self.goal_node, self.revision = self.clusters.size() * SLOTS, space.grid.revision
        self.store, self.open = LabelStore(self.goal_node + 1), Heap()
        self.keep_parents(self.goal_node + 1)
        self.window = Window(space, REFINED_SPAN)

    def prepare(self):
        """Measure every cluster that is out of date."""
        cdef size_t index
        self.note_changes()
        with nogil:
            for index in range(self.clusters.size()):
                self.measured(index)

    def touched(self):
        return self.space.cells_of(self.expanded)

    cdef int begin(self) except -1:
        self.note_changes()
        self.expanded.clear()
        return Kernel.begin(self)

    cdef int note_changes(self) except -1:
        cdef Box box
        cdef int row, col
        for top, left, bottom, right in self.space.grid.changes_since(self.revision):
            box = self.space.grid.around(Box(top, left, bottom, right))  # entrances span borders
            for row in range(box.top // SIZE, (box.bottom - 1) // SIZE + 1):
                for col in range(box.left // SIZE, (box.right - 1) // SIZE + 1):
                    self.clusters[row * self.columns + col].is_measured = False
        self.revision = self.space.grid.revision
        return 0

    cdef Outcome run(self, Stop stop) noexcept nogil:
        cdef int node
        self.h = heuristic_to(self.space, self.goal, OCTILE)
        self.open.entries.clear()
        self.window.expansions = 0
        self.connect_ends()
        while self.open.entries.size():
            node = self.open.pop().cell
            if node == self.goal_node:
                return self.refine(stop)
            if is_closed(self.store.labels, node):
                continue
            self.expansions += 1
            if self.expansions % POLL_EVERY == 0 and stop.is_due():
                return stop.reason()
            self.expand(node)
        return EXHAUSTED

    cdef object answer(self, Outcome outcome):
        self.expansions += self.window.expansions
        if outcome == FOUND:
            return self.found_at_any_angle(INFINITY)
        return Kernel.answer(self, outcome)

    cdef void connect_ends(self) noexcept nogil:
        cdef int first = self.cluster_of(self.start), last = self.cluster_of(self.goal)
        cdef Entrance entrance
        self.measured(first)
        self.measured(last)
        self.window.search(self.box_of(last), self.goal, NO_TARGET)
        self.to_goal.clear()
        for entrance in self.clusters[last].entrances:
            self.to_goal.push_back(self.window.cost_to(entrance.cell))
        self.window.search(self.box_of(first), self.start, NO_TARGET)
        for entrance in self.clusters[first].entrances:
            self.reach(
                node_of(first, entrance), entrance.cell, NO_NODE, self.window.cost_to(entrance.cell)
            )
        if first == last:
            self.reach(self.goal_node, self.goal, NO_NODE, self.window.cost_to(self.goal))

    cdef void expand(self, int node) noexcept nogil:
        cdef int index = node // SLOTS
        cdef Cluster* cluster = self.measured(index)
        cdef size_t other, at = self.position_of(node), count = cluster.entrances.size()
        cdef Entrance entrance, here = cluster.entrances[at]
        cdef int64_t cost, g = g_of(self.store.labels, node)
        set_label(self.store.labels, node, g, True)
        self.expanded.push_back(here.cell)
        for other in range(count):
            entrance, cost = cluster.entrances[other], cluster.costs[at * count + other]
            if cost < INT32_MAX:
                self.reach(node_of(index, entrance), entrance.cell, node, g + cost)
        if index == self.cluster_of(self.goal):
            self.reach(self.goal_node, self.goal, node, g + self.to_goal[at])
        entrance = Entrance(here.cell + self.moves.offset[here.side], here.side ^ 1, here.rank)
        cost = step_cost(self.moves, here.cell, here.side)
        self.reach(node_of(self.cluster_of(entrance.cell), entrance), entrance.cell, node, g + cost)

    cdef inline void reach(self, int node, int cell, int parent, int64_t g) noexcept nogil:
        cdef int64_t h
        if g < INFINITE and improves(self.store.labels, node, g):
            set_label(self.store.labels, node, g, False)
            self.parents[node], h = parent, estimate_at(&self.h, self.moves, cell)
            self.open.push(Entry(g + h, min(h, <int64_t>INT32_MAX), node))

    cdef Outcome refine(self, Stop stop) noexcept nogil:
        cdef vector[int] waypoints = vector[int](1, self.goal)
        cdef int cell = self.goal, node = self.parents[self.goal_node]
        while node != NO_NODE:
            waypoints.push_back(self.clusters[node // SLOTS].entrances[self.position_of(node)].cell)
            node = self.parents[node]
        cdef Box box, wider
        self.route.push_back(self.start)
        while waypoints.size():
            if stop.is_due():
                return stop.reason()
            box = self.box_of(self.cluster_of(self.route.back()))
            while waypoints.size():  # the first always fits: it is in this cluster or the next
                wider = joined(box, self.box_of(self.cluster_of(waypoints.back())))
                if max(wider.bottom - wider.top, wider.right - wider.left) > REFINED_SPAN:
                    break
                box, cell = wider, waypoints.back()
                waypoints.pop_back()
            self.window.search(box, cell, self.route.back())
            self.window.extend(self.route)
        return self.straighten(stop)

    cdef Outcome straighten(self, Stop stop) noexcept nogil:
        """Keep only the route's corners."""
        cdef vector[int] steps
        cdef vector[Point] stretch
        cdef size_t at, first = 0
        steps.swap(self.route)
        self.route.push_back(self.start)
        while first + 1 < steps.size():
            if stop.is_due():
                return stop.reason()
            stretch.clear()
            for at in range(first, min(first + LONGEST_PULL + 1, steps.size())):
                stretch.push_back(centre_of(self.moves, steps[at]))
            self.route.pop_back()  # it is this stretch's first corner
            for corner in pulled(self.moves, stretch):
                self.route.push_back(cell_under(self.moves, corner))
            first += LONGEST_PULL
        return FOUND

    cdef Cluster* measured(self, int index) noexcept nogil:
        cdef Cluster* cluster = &self.clusters[index]
        if cluster.is_measured:
            return cluster
        cdef Box box = self.box_of(index)
        cdef int side
        cluster.entrances.clear()
        for side in range(4):
            cluster.first_on[side] = cluster.entrances.size()
            self.find_entrances(box, side, cluster.entrances)
        cdef size_t source, target, count = cluster.entrances.size()
        cdef int64_t cost, expansions = self.window.expansions
        cluster.costs.assign(count * count, 0)
        for source in range(1, count):
            self.window.search(box, cluster.entrances[source].cell, NO_TARGET)
            for target in range(source):
                cost = min(self.window.cost_to(cluster.entrances[target].cell), <int64_t>INT32_MAX)
                cluster.costs[source * count + target] = cost
                cluster.costs[target * count + source] = cost
        self.window.expansions = expansions  # measuring belongs to no one query
        cluster.is_measured = True
        self.measurements += 1
        return cluster

    cdef void find_entrances(self, Box box, int side, vector[Entrance]& found) noexcept nogil:
        """One for each stretch of open border: its cheapest crossing, and of those the middle."""
        cdef int first = self.space.index(
            box.bottom - 1 if side == 2 else box.top, box.right - 1 if side == 0 else box.left
        )
        cdef int along = self.moves.stride if side < 2 else 1
        cdef int length = box.bottom - box.top if side < 2 else box.right - box.left
        cdef int at, best = 0, end, begin = 0, rank = 0
        cdef int64_t score, least
        while begin < length:
            end = begin
            while end < min(length, begin + WIDEST_ENTRANCE):
                if step_cost(self.moves, first + end * along, side) == INFINITE:
                    break
                end += 1
            least = INFINITE
            for at in range(begin, end):
                score = step_cost(self.moves, first + at * along, side) * 2 * SIZE
                score += abs(2 * at + 1 - begin - end)
                if score < least:
                    least, best = score, at
            if end > begin:
                found.push_back(Entrance(first + best * along, side, rank))
                rank += 1
            begin = max(end, begin + 1)

    cdef inline size_t position_of(self, int node) noexcept nogil:
        """Among its cluster's entrances."""
        return self.clusters[node // SLOTS].first_on[node % SLOTS // PER_SIDE] + node % PER_SIDE

    cdef inline int cluster_of(self, int cell) noexcept nogil:
        cdef int row = cell // self.moves.stride - 1, col = cell % self.moves.stride - 1
        return row // SIZE * self.columns + col // SIZE

    cdef inline Box box_of(self, int index) noexcept nogil:
        cdef int top = index // self.columns * SIZE, left = index % self.columns * SIZE
        cdef int height = self.space.grid.height, width = self.space.grid.width
        return Box(top, left, min(top + SIZE, height), min(left + SIZE, width))


cdef inline int node_of(int cluster, Entrance entrance) noexcept nogil:
    return cluster * SLOTS + entrance.side * PER_SIDE + entrance.rank


cdef inline Box joined(Box a, Box b) noexcept nogil:
    return Box(
        min(a.top, b.top), min(a.left, b.left), max(a.bottom, b.bottom), max(a.right, b.right)
    )
