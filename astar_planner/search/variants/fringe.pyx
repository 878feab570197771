"""Fringe search (Björnsson, Enzenberger, Holte and Schaeffer, 2005): A* without a sorted queue.

The paper raises the limit to the lowest f left, which on graded costs means a pass over the whole
fringe for every few cells. We raise it a step's cost further, visit the cells of a pass in the
order they were found, and go on until no cell could improve on the route in hand.
"""

from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from astar_planner.search.heuristics.metrics cimport OCTILE, Heuristic, heuristic_to
from astar_planner.search.core.kernel cimport Kernel, estimate_at
from astar_planner.search.core.labels cimport (
    Labels, LabelStore, descend, g_of, improves, is_closed, set_label,
)
from astar_planner.search.core.moves cimport INFINITE, STRAIGHT, step_cost
from astar_planner.search.core.queues cimport Entry
from astar_planner.search.core.space cimport SearchSpace
from astar_planner.search.core.stop cimport EXHAUSTED, FOUND, POLL_EVERY, Outcome, Stop


cdef class Fringe(Kernel):
    """Searches from the goal. A cell is closed while its neighbours know its present g."""

    method = "fringe search"
    uses_landmarks = True

    cdef vector[Entry] now, later
    cdef Heuristic h

    def __init__(self, SearchSpace space):
        super().__init__(space)
        self.store = LabelStore(space.size)

    cdef Outcome run(self, Stop stop) noexcept nogil:
        cdef Labels labels = self.store.labels
        cdef Entry entry
        cdef int64_t limit, least, visits = 0
        cdef size_t at
        self.h = heuristic_to(self.space, self.start, OCTILE)
        least = estimate_at(&self.h, self.moves, self.goal)
        set_label(labels, self.goal, 0, False)
        self.later.clear()
        self.later.push_back(Entry(least, 0, self.goal))
        while least < g_of(labels, self.start):
            self.now.swap(self.later)
            self.later.clear()
            limit, least, at = least + STRAIGHT, INFINITE, 0
            while at < self.now.size():
                entry, at, visits = self.now[at], at + 1, visits + 1
                if visits % POLL_EVERY == 0 and stop.is_due():
                    return stop.reason()
                if is_closed(labels, entry.cell) or entry.key >= g_of(labels, self.start):
                    continue
                if entry.key <= limit:
                    self.expand(entry.cell)
                else:
                    self.later.push_back(entry)
                    least = min(least, entry.key)
        if g_of(labels, self.start) == INFINITE:
            return EXHAUSTED
        descend(labels, self.moves, self.start, g_of(labels, self.start), self.route)
        return FOUND

    cdef void expand(self, int cell) noexcept nogil:
        cdef Labels labels = self.store.labels
        cdef int64_t offer, f, g = g_of(labels, cell)
        cdef int move, neighbour
        set_label(labels, cell, g, True)
        self.expansions += 1
        for move in range(self.moves.count):
            neighbour, offer = cell + self.moves.offset[move], g + step_cost(self.moves, cell, move)
            if offer < INFINITE and improves(labels, neighbour, offer):
                set_label(labels, neighbour, offer, False)
                f = offer + estimate_at(&self.h, self.moves, neighbour)
                self.now.push_back(Entry(f, 0, neighbour))
