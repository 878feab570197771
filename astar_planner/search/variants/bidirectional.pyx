"""Bidirectional A*, in the form called NBA* (Pijls and Post, 2009)."""

import numpy as np

from libc.stdint cimport int64_t
from libcpp.algorithm cimport reverse

from astar_planner.search.heuristics.metrics cimport OCTILE, Heuristic, heuristic_to
from astar_planner.search.core.kernel cimport Kernel, estimate_at
from astar_planner.search.core.labels cimport (
    LabelStore, descend, g_of, improves, is_closed, set_label
)
from astar_planner.search.core.moves cimport INFINITE, step_cost
from astar_planner.search.core.queues cimport Buckets
from astar_planner.search.core.space cimport SearchSpace
from astar_planner.search.core.stop cimport EXHAUSTED, FOUND, POLL_EVERY, Outcome, Stop


cdef class Side:
    """The search from one end."""

    cdef LabelStore store
    cdef Buckets queue
    cdef Heuristic h

    def __init__(self, SearchSpace space):
        self.store, self.queue = LabelStore(space.size), Buckets(2 * space.dearest_step)

    cdef int begin(self, SearchSpace space, int source, int target) except -1:
        self.store.forget()
        self.h = heuristic_to(space, target, OCTILE)
        self.queue.clear(estimate_at(&self.h, &space.moves, source))
        self.queue.push(self.queue.key, source)
        set_label(self.store.labels, source, 0, False)
        return 0


cdef class Bidirectional(Kernel):
    """Each side skips the cells that cannot beat the best meeting, until one side has none left."""

    method = "bidirectional A*"
    uses_landmarks = True

    cdef Side forward, backward
    cdef int64_t best  # the paper's L
    cdef int meeting

    def __init__(self, SearchSpace space):
        super().__init__(space)
        self.forward, self.backward = Side(space), Side(space)

    def touched(self):
        return np.vstack([
            self.space.cells_of(self.forward.store.touched(self.moves, self.start)),
            self.space.cells_of(self.backward.store.touched(self.moves, self.goal)),
        ])

    cdef int begin(self) except -1:
        self.forward.begin(self.space, self.start, self.goal)
        self.backward.begin(self.space, self.goal, self.start)
        self.best, self.meeting = 0 if self.start == self.goal else INFINITE, self.start
        return Kernel.begin(self)

    cdef Outcome run(self, Stop stop) noexcept nogil:
        cdef int64_t turns = 0
        while self.forward.queue.size and self.backward.queue.size:
            if max(self.forward.queue.key, self.backward.queue.key) >= self.best:
                break
            turns += 1
            if turns % POLL_EVERY == 0 and stop.is_due():
                return stop.reason()
            if self.forward.queue.size <= self.backward.queue.size:
                self.advance(self.forward, self.backward)
            else:
                self.advance(self.backward, self.forward)
        if self.best == INFINITE:
            return EXHAUSTED
        self.trace(self.forward)
        reverse(self.route.begin(), self.route.end())
        self.route.pop_back()
        self.trace(self.backward)
        return FOUND

    cdef void advance(self, Side side, Side other) noexcept nogil:
        cdef int move, neighbour, cell = side.queue.pop()
        if is_closed(side.store.labels, cell) or is_closed(other.store.labels, cell):
            return
        cdef int64_t offer, g = g_of(side.store.labels, cell)
        set_label(side.store.labels, cell, g, True)
        # The rest of the way costs at least the other side's lowest key, less its estimate here.
        if g + other.queue.key - estimate_at(&other.h, self.moves, cell) >= self.best:
            return
        self.expansions += 1
        for move in range(self.moves.count):
            neighbour, offer = cell + self.moves.offset[move], g + step_cost(self.moves, cell, move)
            if offer >= INFINITE or not improves(side.store.labels, neighbour, offer):
                continue
            if is_closed(side.store.labels, neighbour) or is_closed(other.store.labels, neighbour):
                continue
            set_label(side.store.labels, neighbour, offer, False)
            side.queue.push(offer + estimate_at(&side.h, self.moves, neighbour), neighbour)
            if offer + g_of(other.store.labels, neighbour) < self.best:
                self.best, self.meeting = offer + g_of(other.store.labels, neighbour), neighbour

    cdef void trace(self, Side side) noexcept nogil:
        cdef int64_t g = g_of(side.store.labels, self.meeting)
        descend(side.store.labels, self.moves, self.meeting, g, self.route)
