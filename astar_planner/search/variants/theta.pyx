"""Theta* (Daniel, Nash, Koenig and Felner, 2010): a cell's parent may be any cell in its sight.

A line costs its length times the weight of each cell it crosses. A cell takes the cheaper of the
line and the plain step, so no route costs more than the cheapest one on the grid.
"""

from libc.stdint cimport INT32_MAX, INT64_MAX, int64_t
from libc.stdlib cimport abs

from astar_planner.search.heuristics.metrics cimport EUCLIDEAN, Heuristic, heuristic_to
from astar_planner.search.core.kernel cimport Kernel, centre_of, estimate_at
from astar_planner.search.core.labels cimport Labels, LabelStore, g_of, is_closed, set_label
from astar_planner.search.core.line_of_sight cimport distance
from astar_planner.search.core.moves cimport INFINITE, STRAIGHT, Moves, passable, step_cost
from astar_planner.search.core.queues cimport Entry, Heap
from astar_planner.search.core.space cimport SearchSpace
from astar_planner.search.core.stop cimport EXHAUSTED, FOUND, Outcome, Stop

cdef enum:
    POLL_EVERY = 128  # one expansion may trace eight lines across the map


cdef class Theta(Kernel):
    method = "Theta*"

    cdef Heap open
    cdef Heuristic h

    def __init__(self, SearchSpace space):
        super().__init__(space)
        self.store, self.open = LabelStore(space.size), Heap()
        self.keep_parents(space.size)

    cdef Outcome run(self, Stop stop) noexcept nogil:
        cdef Labels labels = self.store.labels
        cdef int cell, move
        self.h = heuristic_to(self.space, self.goal, EUCLIDEAN)
        self.open.entries.clear()
        self.adopt(self.start, self.start, 0)
        while self.open.entries.size():
            cell = self.open.pop().cell
            if cell == self.goal:
                self.trace_parents()
                return FOUND
            if is_closed(labels, cell):
                continue
            if self.expansions % POLL_EVERY == 0 and stop.is_due():
                return stop.reason()
            set_label(labels, cell, g_of(labels, cell), True)
            self.expansions += 1
            for move in range(self.moves.count):
                self.update_vertex(cell, move)
        return EXHAUSTED

    cdef object answer(self, Outcome outcome):
        return self.found_at_any_angle(1) if outcome == FOUND else Kernel.answer(self, outcome)

    cdef void update_vertex(self, int cell, int move) noexcept nogil:
        cdef Labels labels = self.store.labels
        cdef int neighbour = cell + self.moves.offset[move], parent = self.parents[cell]
        cdef int64_t by_step = g_of(labels, cell) + step_cost(self.moves, cell, move)
        if by_step >= INFINITE or is_closed(labels, neighbour):
            return
        cdef int64_t by_line = INFINITE, known = g_of(labels, neighbour)
        if known == INFINITE or self.parents[neighbour] != parent:
            # Each cost is rounded, so a line one unit dearer is a tie, and has fewer corners.
            by_line = self.by_line(parent, neighbour, min(known - 1, by_step + 1))
        if by_line < INFINITE:
            self.adopt(neighbour, parent, min(by_line, by_step))
        elif by_step < known:
            self.adopt(neighbour, cell, by_step)

    cdef int64_t by_line(self, int parent, int cell, int64_t at_most) noexcept nogil:
        """The cell's g straight from `parent`; INFINITE if that is too dear or out of sight."""
        cdef int64_t g = g_of(self.store.labels, parent)
        cdef double length = distance(centre_of(self.moves, parent), centre_of(self.moves, cell))
        if g + <int64_t>(STRAIGHT * length) > at_most:
            return INFINITE
        cdef double mean = mean_share(self.moves, parent, cell)
        g += <int64_t>(2 * mean * length + 0.5)
        return g if mean > 0 and g <= at_most else INFINITE

    cdef void adopt(self, int cell, int parent, int64_t g) noexcept nogil:
        cdef int64_t h = estimate_at(&self.h, self.moves, cell)
        set_label(self.store.labels, cell, g, False)
        self.parents[cell] = parent
        self.open.push(Entry(g + h, min(h, <int64_t>INT32_MAX), cell))


cdef double mean_share(const Moves* moves, int cell, int end) noexcept nogil:
    """Of a straight step, along the line between two cells' centres; 0 if it touches a blocked one.

    Places along the line are whole numbers, so a touch at a corner is found exactly.
    """
    cdef int stride = moves.stride
    cdef int dx = end % stride - cell % stride, dy = end // stride - cell // stride
    cdef int across = 1 if dx > 0 else -1, along = stride if dy > 0 else -stride
    cdef int64_t per_col = 2 * max(abs(dy), 1), per_row = 2 * max(abs(dx), 1)
    cdef int64_t next_col = per_col // 2 if dx else INT64_MAX
    cdef int64_t next_row = per_row // 2 if dy else INT64_MAX
    cdef int64_t share, until, done = 0, total = 0, whole = per_col * per_row // 2
    while cell != end:
        share, until = moves.share[0][moves.costs[cell]], min(next_col, next_row)
        if share == 0:
            return 0
        if next_col == next_row:
            if not (passable(moves, cell + across) and passable(moves, cell + along)):
                return 0
        total, done = total + (until - done) * share, until
        cell += across * (next_col == until) + along * (next_row == until)
        next_col += per_col * (next_col == until)
        next_row += per_row * (next_row == until)
    return (total + (whole - done) * moves.share[0][moves.costs[end]]) / <double>whole
