"""Theta* (Daniel, Nash, Koenig and Felner, 2010): a cell's parent may be any cell in its sight.

A line costs its length times the weight of each cell it crosses. A cell takes the cheaper of the
line and the plain step, so no route costs more than the cheapest one on the grid.
"""

from libc.stdint cimport INT32_MAX, int64_t

from astar_planner.search.heuristic cimport EUCLIDEAN, Heuristic, heuristic_to
from astar_planner.search.kernel cimport Kernel, centre_of, estimate_at
from astar_planner.search.labels cimport Labels, LabelStore, g_of, is_closed, set_label
from astar_planner.search.line cimport MARGIN, Point, distance, is_clear, line_cost
from astar_planner.search.moves cimport INFINITE, STRAIGHT, step_cost
from astar_planner.search.queues cimport Entry, Heap
from astar_planner.search.space cimport SearchSpace
from astar_planner.search.stop cimport EXHAUSTED, FOUND, Outcome, Stop

cdef enum:
    POLL_EVERY = 16  # one expansion may trace eight lines across the map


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
        cdef Point a = centre_of(self.moves, parent), b = centre_of(self.moves, cell)
        cdef double g = g_of(self.store.labels, parent) + 0.5  # so that truncation rounds
        cdef int worst = 255
        if g + STRAIGHT * distance(a, b) >= at_most + 1:
            return INFINITE
        g += STRAIGHT * line_cost(self.moves, a, b, &worst)
        return <int64_t>g if g < at_most + 1 and is_clear(self.moves, a, b, MARGIN) else INFINITE

    cdef void adopt(self, int cell, int parent, int64_t g) noexcept nogil:
        cdef int64_t h = estimate_at(&self.h, self.moves, cell)
        set_label(self.store.labels, cell, g, False)
        self.parents[cell] = parent
        self.open.push(Entry(g + h, min(h, <int64_t>INT32_MAX), cell))
