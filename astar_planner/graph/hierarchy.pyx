"""Contraction Hierarchies (Geisberger, Sanders, Schultes and Delling, 2008).

Once a graph is contracted, every cheapest route has an equal that only climbs in rank and then
descends. We stop both climbs at a core of the highest nodes, and look up the rest in a table.
"""

cimport cython
from libc.math cimport INFINITY, sqrt
from libcpp.vector cimport vector

from astar_planner.graph.contraction cimport Contractor
from astar_planner.graph.searches cimport Adjacency, Arc, Label, Tree, Workspace
from astar_planner.graph.shortcuts cimport Shortcuts, unpack
from astar_planner.search.core.stop cimport EXHAUSTED, FOUND, POLL_EVERY, Stop

cdef enum:
    MAX_CORE = 1024


cdef struct Link:
    double cost
    size_t arc  # the arc at the route's lower end


def contracted(Adjacency arcs not None, Stop stop not None):
    """The graph's ContractionHierarchy, or None if it was stopped first."""
    cdef Contractor contractor = Contractor(arcs, stop)
    cdef bint finished
    with nogil:
        finished = contractor.contract_all()
    return ContractionHierarchy(contractor) if finished else None


@cython.final
cdef class ContractionHierarchy:
    """Searches run on ranks, not nodes: the few high ones that all queries meet stay in cache."""

    cdef Adjacency up, down  # each node's arcs to higher nodes, and from them
    cdef vector[int] node_by_rank, rank_by_node
    cdef Shortcuts shortcuts
    cdef int core, core_size  # the lowest rank in the core, and how many it holds
    cdef vector[Link] table  # the cheapest route between each two of them
    cdef bint may_loop

    def __init__(self, Contractor finished not None):
        cdef int rank
        self.node_by_rank = finished.taken_out
        self.shortcuts = finished.shortcuts
        self.rank_by_node.resize(self.node_by_rank.size())
        for rank in range(<int>self.node_by_rank.size()):
            self.rank_by_node[self.node_by_rank[rank]] = rank
        self.up, self.down = self._by_rank(finished.out), self._by_rank(finished.into)
        self.may_loop = has_free_arcs(finished.arcs)
        self._fill_table()

    cdef Adjacency _by_rank(self, vector[vector[Arc]]& lists):
        cdef Adjacency result = Adjacency.__new__(Adjacency)
        cdef int node
        cdef Arc arc
        result.first.push_back(0)
        for node in self.node_by_rank:
            for arc in lists[node]:
                result.arcs.push_back(Arc(arc.weight, self.rank_by_node[arc.head], arc.shortcut))
            result.first.push_back(result.arcs.size())
        return result

    cdef void _fill_table(self) noexcept:
        """From the top down: a route's lower end leaves by an arc up, or is reached by one down."""
        cdef int low, high, count = self.up.node_count()
        cdef size_t at
        cdef Arc arc
        cdef Link unlinked = Link(INFINITY, 0)
        self.core_size = min(<int>(3 * sqrt(count)), count // 2, MAX_CORE)
        self.core = count - self.core_size
        self.table.assign(self.core_size * self.core_size, unlinked)
        for low in reversed(range(self.core, count)):
            self._link(low, low).cost = 0
            for high in range(low + 1, count):
                for at in range(self.up.first[low], self.up.first[low + 1]):
                    arc = self.up.arcs[at]
                    lower(self._link(low, high), arc.weight + self._link(arc.head, high).cost, at)
                for at in range(self.down.first[low], self.down.first[low + 1]):
                    arc = self.down.arcs[at]
                    lower(self._link(high, low), arc.weight + self._link(high, arc.head).cost, at)

    cdef inline Link* _link(self, int tail, int head) noexcept nogil:
        return &self.table[(tail - self.core) * self.core_size + head - self.core]

    def route(self, Workspace work not None, int source, int target, Stop stop not None):
        """(status, nodes, cost, expansions)"""
        cdef vector[int] nodes, entrances, exits
        cdef double ahead, behind
        work.begin(self.up, self.rank_by_node.at(source), self.rank_by_node.at(target))
        with nogil:
            entrances.reserve(32)
            exits.reserve(32)
            while True:
                ahead, behind = work.ahead.least(), work.behind.least()
                if min(ahead, behind) >= work.cost:
                    break
                if work.expansions % POLL_EVERY == 0 and stop.is_due():
                    with gil:
                        return work.answer(stop.reason(), nodes)
                if ahead <= behind:
                    work.meet_at(self._climb(work.ahead, self.up, self.down, entrances))
                else:
                    work.meet_at(self._climb(work.behind, self.down, self.up, exits))
                work.expansions += 1
            nodes = self._joined(work, entrances, exits)
        return work.answer(EXHAUSTED if nodes.empty() else FOUND, nodes)

    cdef int _climb(
        self, Tree tree, Adjacency onward, Adjacency opposite, vector[int]& in_core
    ) noexcept nogil:
        """Settle one node. It stalls if a higher node shows a cheaper way to it."""
        cdef int rank = tree.pop()
        cdef size_t at
        cdef Arc arc
        if rank >= self.core:
            in_core.push_back(rank)
            return rank
        for at in range(opposite.first[rank], opposite.first[rank + 1]):
            arc = opposite.arcs[at]
            if tree.labels[arc.head].g + arc.weight < tree.labels[rank].g:
                return rank
        for at in range(onward.first[rank], onward.first[rank + 1]):
            tree.offer(rank, onward.arcs[at], 0)
        return rank

    cdef vector[int] _joined(
        self, Workspace work, vector[int]& entrances, vector[int]& exits
    ) noexcept nogil:
        """The nodes of the cheaper route: where the searches met, or across the core."""
        cdef int entrance, way_out, rank, first = work.meeting, last = work.meeting
        cdef double cost
        cdef vector[int] walk
        for entrance in entrances:
            for way_out in exits:
                cost = work.ahead.labels[entrance].g + work.behind.labels[way_out].g
                cost += self._link(entrance, way_out).cost
                if cost < work.cost:
                    work.cost, first, last = cost, entrance, way_out
        if first < 0:
            return walk
        walk.reserve(256)
        for rank in work.ahead.branch(first):
            self._step(work.ahead.labels[rank].shortcut, rank, walk)
        self._cross_core(first, last, walk)
        cdef Label label = work.behind.labels[last]
        while label.parent >= 0:
            self._step(label.shortcut, label.parent, walk)
            label = work.behind.labels[label.parent]
        return without_loops(walk, work.ahead) if self.may_loop else walk

    cdef void _cross_core(self, int tail, int head, vector[int]& walk) noexcept nogil:
        cdef Arc arc
        if tail < head:
            arc = self.up.arcs[self._link(tail, head).arc]
            self._step(arc.shortcut, arc.head, walk)
            self._cross_core(arc.head, head, walk)
        elif tail > head:
            arc = self.down.arcs[self._link(tail, head).arc]
            self._cross_core(tail, arc.head, walk)
            self._step(arc.shortcut, head, walk)

    cdef inline void _step(self, int shortcut, int rank, vector[int]& walk) noexcept nogil:
        unpack(&self.shortcuts, shortcut, walk)
        walk.push_back(self.node_by_rank[rank])


cdef inline void lower(Link* link, double cost, size_t arc) noexcept:
    if cost < link.cost:
        link[0] = Link(cost, arc)


cdef bint has_free_arcs(Adjacency arcs) noexcept:
    """Whether some weight is zero, or could vanish in the rounding of a route's cost."""
    cdef double least = INFINITY, total = 0
    cdef Arc arc
    for arc in arcs.arcs:
        least, total = min(least, arc.weight), total + arc.weight
    return least <= 1e-12 * total


cdef vector[int] without_loops(vector[int]& walk, Tree scratch) noexcept nogil:
    """Links each node to the one before its first visit, and follows those links back."""
    cdef size_t at
    scratch.restart(walk[0])
    for at in range(1, walk.size()):
        if scratch.labels[walk[at]].g == INFINITY:
            scratch.labels[walk[at]] = Label(0, 0, walk[at - 1], -1)
            scratch.reached.push_back(walk[at])
    return scratch.branch(walk.back())
