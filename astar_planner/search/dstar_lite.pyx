"""D* Lite (Koenig and Likhachev, 2002), in its optimised form, on a tree that A* grew.

We depart from the paper in three ways. The first search is not ours: see `inherit`. The queue
keeps stale entries instead of removing them. And among equal first keys, under-consistent cells
go first and then those nearest the start, so that one of many equal routes is followed to its end.
"""

cimport cython
from libc.stdint cimport INT32_MAX
from libc.stdlib cimport free, malloc
from libcpp.algorithm cimport sort

from astar_planner.search.core.labels cimport g_of, is_closed, is_touched, set_label
from astar_planner.search.core.moves cimport INFINITE, step_cost
from astar_planner.search.core.queues cimport precedes
from astar_planner.search.core.stop cimport EXHAUSTED, FOUND, PAUSED, POLL_EVERY
from astar_planner.search.heuristics.metrics cimport OCTILE, estimate, heuristic_to

cdef enum:
    UNDER_CONSISTENT = -1


@cython.final
cdef class DStarLite:
    """g lives in A*'s labels, where closed now means consistent. Only the other cells store rhs."""

    def __init__(self, SearchSpace space not None):
        self.space, self.queue = space, Heap()
        self.inconsistent_rhs = <int64_t*>malloc(<size_t>space.size * sizeof(int64_t))
        if self.inconsistent_rhs == NULL:
            raise MemoryError()

    def __dealloc__(self):
        free(self.inconsistent_rhs)

    cdef void inherit(self, AStar search, int start) noexcept nogil:
        """Take over a search from the goal, in time proportional to its tree's edge.

        Its closed cells are consistent as they stand, and the cells next to them need an rhs.
        Some of those are not in its open list, because it skips all but one of equal routes, but
        a walk along the edge leads to each from one that is.
        """
        cdef const Moves* moves = search.moves
        cdef vector[int] edge
        cdef size_t at = 0
        cdef int cell, move, neighbour
        self.labels, self.moves = search.store.labels, moves
        self.goal, self.start = search.source, start
        self.h, self.km = heuristic_to(self.space, start, OCTILE), 0
        self.landmark_revision = self.space.landmark_revision
        self.queue.entries.clear()
        while search.buckets.size:
            cell = search.buckets.pop()
            if not is_closed(self.labels, cell):
                self.update_vertex(cell, INFINITE, INFINITE)
                edge.push_back(cell)
        while at < edge.size():
            cell = edge[at]
            at += 1
            if cell != self.goal and not borders_tree(self.labels, moves, cell):
                continue
            self.update_vertex(cell, INFINITE, self.lookahead(cell))
            for move in range(moves.count):
                neighbour = cell + moves.offset[move]
                if not is_touched(self.labels, neighbour) and self.space.is_on_map(neighbour):
                    self.update_vertex(neighbour, INFINITE, INFINITE)
                    edge.push_back(neighbour)
        self.tidy_size = self.queue.entries.size()

    cdef void move_start(self, int start) noexcept nogil:
        cdef int stride = self.moves.stride
        cdef bint same_heuristic = self.landmark_revision == self.space.landmark_revision
        if same_heuristic:
            self.km += estimate(&self.h, start, start % stride, start // stride)
        self.start, self.h = start, heuristic_to(self.space, start, OCTILE)
        if not same_heuristic:
            self.rekey()

    cdef void costs_changed(self, Box box) noexcept nogil:
        cdef int row, cell
        cdef int64_t rhs
        box = self.space.grid.around(box)
        for row in range(box.top, box.bottom):
            for cell in range(self.space.index(row, box.left), self.space.index(row, box.right)):
                rhs = self.lookahead(cell)
                if rhs != self.rhs(cell):
                    self.update_vertex(cell, g_of(self.labels, cell), rhs)

    cdef Outcome compute_shortest_path(
        self, Stop stop, int64_t margin, int64_t budget
    ) noexcept nogil:
        """Work until `is_finished`, unless `stop` comes first or `budget` entries have come up."""
        cdef Entry old, new
        cdef int64_t g, rhs, count = 0
        if self.queue.entries.size() > 2 * self.tidy_size + 1024:
            self.rekey()
        while not self.is_finished(margin):
            if count == budget:
                return PAUSED
            if count % POLL_EVERY == 0 and stop.is_due():
                return stop.reason()
            count += 1
            old = self.queue.pop()
            if is_closed(self.labels, old.cell):
                continue
            new = self.calculate_key(old.cell)
            if precedes(old, new):
                self.queue.push(new)
                continue
            self.expanded.push_back(old.cell)
            g, rhs = g_of(self.labels, old.cell), self.rhs(old.cell)
            if g > rhs:
                self.settle(old.cell, rhs)
            else:
                self.unsettle(old.cell, g)
        return FOUND if self.rhs(self.start) < INFINITE else EXHAUSTED

    cdef bint is_finished(self, int64_t margin) noexcept nogil:
        """Whether rhs(start) is the least cost, and so is g on routes up to `margin` dearer."""
        cdef int64_t cost = self.rhs(self.start)
        return self.queue.entries.empty() or (
            cost < INFINITE
            and not precedes(self.queue.entries[0], Entry(cost + margin + self.km, 0, 0))
        )

    cdef int64_t horizon(self) noexcept nogil:
        """g is the least cost wherever g + h lies below this."""
        return 2 * INFINITE if self.queue.entries.empty() else self.queue.entries[0].key - self.km

    cdef void settle(self, int cell, int64_t g) noexcept nogil:
        """Lower g to rhs, and offer the neighbours the cheaper way."""
        cdef const Moves* moves = self.moves
        cdef int move, neighbour
        cdef int64_t offer
        self.update_vertex(cell, g, g)
        for move in range(moves.count):
            neighbour, offer = cell + moves.offset[move], g + step_cost(moves, cell, move)
            if offer < self.rhs(neighbour):
                self.update_vertex(neighbour, g_of(self.labels, neighbour), offer)

    cdef void unsettle(self, int cell, int64_t old_g) noexcept nogil:
        """Raise g to infinity, and let the neighbours that relied on it look again."""
        cdef const Moves* moves = self.moves
        cdef int move, neighbour
        cdef int64_t offer
        self.update_vertex(cell, INFINITE, self.rhs(cell))
        for move in range(moves.count):
            neighbour, offer = cell + moves.offset[move], old_g + step_cost(moves, cell, move)
            if offer < INFINITE and offer == self.rhs(neighbour):
                offer = self.lookahead(neighbour)
                if offer != self.rhs(neighbour):
                    self.update_vertex(neighbour, g_of(self.labels, neighbour), offer)

    cdef void update_vertex(self, int cell, int64_t g, int64_t rhs) noexcept nogil:
        """Store both values. Afterwards the cell is queued under its current key if g != rhs."""
        set_label(self.labels, cell, g, g == rhs)
        if g != rhs:
            self.inconsistent_rhs[cell] = rhs
            self.queue.push(self.calculate_key(cell))

    cdef int64_t rhs(self, int cell) noexcept nogil:
        if self.labels.words[cell] & 1 or not is_touched(self.labels, cell):
            return g_of(self.labels, cell)
        return self.inconsistent_rhs[cell]

    cdef int64_t lookahead(self, int cell) noexcept nogil:
        """What rhs should be: the least of a neighbour's g plus the step to it."""
        cdef const Moves* moves = self.moves
        cdef int64_t g, least = INFINITE
        cdef int move
        if cell == self.goal:
            return 0
        for move in range(moves.count):
            g = g_of(self.labels, cell + moves.offset[move])
            if g < least:
                least = min(least, g + step_cost(moves, cell, move))
        return least

    cdef Entry calculate_key(self, int cell) noexcept nogil:
        cdef int stride = self.moves.stride
        cdef int64_t g = g_of(self.labels, cell), rhs = self.rhs(cell)
        cdef int64_t h = estimate(&self.h, cell, cell % stride, cell // stride)
        if g < rhs:
            return Entry(g + h + self.km, UNDER_CONSISTENT, cell)
        return Entry(rhs + h + self.km, min(h, <int64_t>INT32_MAX), cell)

    cdef void rekey(self) noexcept nogil:
        """Queue each inconsistent cell once, under the present heuristic."""
        cdef vector[int] cells
        cdef size_t at
        for at in range(self.queue.entries.size()):
            if not is_closed(self.labels, self.queue.entries[at].cell):
                cells.push_back(self.queue.entries[at].cell)
        sort(cells.begin(), cells.end())
        self.queue.entries.clear()
        self.km, self.landmark_revision = 0, self.space.landmark_revision
        for at in range(cells.size()):
            if at == 0 or cells[at] != cells[at - 1]:
                self.queue.push(self.calculate_key(cells[at]))
        self.tidy_size = self.queue.entries.size()


cdef inline bint borders_tree(Labels labels, const Moves* moves, int cell) noexcept nogil:
    """Blocked or not: costs may have changed since the tree grew."""
    cdef int move
    for move in range(moves.count):
        if g_of(labels, cell + moves.offset[move]) < INFINITE:
            return True
    return False
