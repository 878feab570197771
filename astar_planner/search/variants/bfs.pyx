"""Breadth-first search (Moore, 1959): the fewest steps, with a diagonal counting as one."""

from libc.math cimport INFINITY
from libcpp.vector cimport vector

from astar_planner.search.core.kernel cimport Kernel
from astar_planner.search.core.labels cimport Labels, LabelStore, is_touched, set_label
from astar_planner.search.core.moves cimport INFINITE, step_cost
from astar_planner.search.core.space cimport SearchSpace
from astar_planner.search.core.stop cimport EXHAUSTED, FOUND, POLL_EVERY, Outcome, Stop


cdef class BreadthFirst(Kernel):
    method = "breadth-first"
    honours_costs = False

    cdef vector[int] queue  # every cell found, in order; `expansions` indexes the next

    def __init__(self, SearchSpace space):
        super().__init__(space)
        self.store = LabelStore(space.size)
        self.keep_parents(space.size)

    cdef Outcome run(self, Stop stop) noexcept nogil:
        cdef Labels labels = self.store.labels
        cdef int cell, move, neighbour
        self.queue.assign(1, self.start)
        set_label(labels, self.start, 0, True)
        while not is_touched(labels, self.goal):
            if <size_t>self.expansions == self.queue.size():
                return EXHAUSTED
            if self.expansions % POLL_EVERY == 0 and stop.is_due():
                return stop.reason()
            cell = self.queue[self.expansions]
            self.expansions += 1
            for move in range(self.moves.count):
                neighbour = cell + self.moves.offset[move]
                if is_touched(labels, neighbour) or step_cost(self.moves, cell, move) == INFINITE:
                    continue
                set_label(labels, neighbour, 0, True)
                self.parents[neighbour] = cell
                self.queue.push_back(neighbour)
        self.trace_parents()
        return FOUND

    cdef object answer(self, Outcome outcome):
        return self.found_by_steps(INFINITY) if outcome == FOUND else Kernel.answer(self, outcome)
