cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from astar_planner.graph.keys cimport cost_of, key_of
from astar_planner.search.core.queues cimport Entry, Heap
from astar_planner.search.core.stop cimport Outcome


cdef struct Arc:
    double weight
    int head
    int shortcut  # in a hierarchy, the shortcut that this stands for; else -1


@cython.final
cdef class Adjacency:
    cdef vector[size_t] first  # node n's arcs are first[n] up to first[n + 1]
    cdef vector[Arc] arcs

    cdef inline int node_count(self) noexcept nogil:
        return self.first.size() - 1


cdef struct Label:
    double g
    double h  # negative until it is estimated
    int parent  # -1 at the root
    int shortcut  # of the arc from the parent


@cython.final
cdef class Tree:
    cdef vector[Label] labels
    cdef vector[int] reached
    cdef Heap open

    cdef void restart(self, int root) noexcept nogil
    cdef vector[int] branch(self, int node) noexcept nogil

    cdef inline void offer(self, int parent, Arc arc, double h) noexcept nogil:
        """Queue the arc's head if this is the cheapest way to it yet, even if it was expanded."""
        cdef double g = self.labels[parent].g + arc.weight
        if g < self.labels[arc.head].g:
            if self.labels[arc.head].g == INFINITY:
                self.reached.push_back(arc.head)
            self.labels[arc.head] = Label(g, h, parent, arc.shortcut)
            self.open.push(Entry(key_of(g + h), 0, arc.head))

    cdef inline double least(self) noexcept nogil:
        """The lowest g + h in the queue, or infinity. Call it before each `pop`."""
        cdef Entry first
        while not self.open.entries.empty():
            first = self.open.entries[0]
            if first.key == key_of(self.labels[first.cell].g + self.labels[first.cell].h):
                return cost_of(first.key)
            self.open.pop()
        return INFINITY

    cdef inline int pop(self) noexcept nogil:
        return self.open.pop().cell


cdef class Workspace:
    cdef Tree ahead, behind
    cdef tuple names
    cdef int64_t expansions
    cdef double cost
    cdef int meeting

    cdef int begin(self, Adjacency arcs, int source, int target) except -1
    cdef tuple answer(self, Outcome outcome, const vector[int]& nodes)

    cdef inline void meet_at(self, int node) noexcept nogil:
        cdef double cost = self.ahead.labels[node].g + self.behind.labels[node].g
        if cost < self.cost:
            self.cost, self.meeting = cost, node
