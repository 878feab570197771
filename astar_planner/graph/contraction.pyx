"""Takes nodes out one by one, adding shortcuts to keep the distances between the rest."""

cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from astar_planner.graph.shortcuts cimport hops_of, record

cdef enum:
    # A witness search gives up after this many nodes. That costs a spare shortcut, never a route.
    WITNESS_LIMIT = 100


@cython.final
cdef class Contractor:
    """The shrinking graph. A node that has been taken out keeps the arcs that it had then."""

    def __init__(self, Adjacency arcs, Stop stop):
        self.out.resize(arcs.node_count())
        self.into.resize(arcs.node_count())
        self.level.assign(arcs.node_count(), 0)
        self.arcs, self.stop = arcs, stop
        self.witnesses, self.order = Tree(arcs.node_count()), Heap()

    cdef bint contract_all(self) noexcept nogil:
        cdef int node
        cdef size_t at
        cdef Entry entry
        for node in range(self.arcs.node_count()):
            if self.stop.is_due():
                return False
            for at in range(self.arcs.first[node], self.arcs.first[node + 1]):
                self._add(node, self.arcs.arcs[at])
        for node in range(self.arcs.node_count()):
            if self.stop.is_due():
                return False
            self.order.push(self._importance(node))
        while not (self.order.entries.empty() or self.stop.is_due()):
            # Importance goes stale as neighbours leave, so it is judged again on the way out.
            entry = self._importance(self.order.pop().cell)
            if self.order.entries.empty() or entry.key <= self.order.entries[0].key:
                self._take_out(entry.cell)
            else:
                self.order.push(entry)
        return not self.stop.is_due()

    cdef Entry _importance(self, int node) noexcept nogil:
        """Least for a low node whose going adds few arcs, and few hops, for those it removes."""
        cdef int64_t hops = 0, old_hops = 1
        cdef double added = self._bypass(node, False, &hops)
        cdef Arc arc
        for arc in self.out[node]:
            old_hops += hops_of(&self.shortcuts, arc.shortcut)
        for arc in self.into[node]:
            old_hops += hops_of(&self.shortcuts, arc.shortcut)
        cdef double removed = 1 + self.out[node].size() + self.into[node].size()
        cdef double importance = self.level[node] + 4 * added / removed + 2.0 * hops / old_hops
        return Entry(<int64_t>(1000 * importance), node, node)

    cdef void _take_out(self, int node) noexcept nogil:
        cdef int64_t hops = 0
        cdef Arc arc
        self._bypass(node, True, &hops)
        self.taken_out.push_back(node)
        for arc in self.out[node]:
            remove(self.into[arc.head], node)
            self.level[arc.head] = max(self.level[arc.head], self.level[node] + 1)
        for arc in self.into[node]:
            remove(self.out[arc.head], node)
            self.level[arc.head] = max(self.level[arc.head], self.level[node] + 1)

    cdef int _bypass(self, int node, bint adds, int64_t* hops) noexcept nogil:
        """Count the shortcuts that the node's going needs, and their hops. Add them if `adds`."""
        cdef Arc first, second
        cdef double dearest = 0, weight
        cdef int shortcut, count = 0
        for second in self.out[node]:
            dearest = max(dearest, second.weight)
        for first in self.into[node]:
            if self.stop.is_due():
                break
            self._find_witnesses(first.head, node, first.weight + dearest)
            for second in self.out[node]:
                weight = first.weight + second.weight
                if self.witnesses.labels[second.head].g <= weight:
                    continue
                count += 1
                hops[0] += hops_of(&self.shortcuts, first.shortcut)
                hops[0] += hops_of(&self.shortcuts, second.shortcut)
                if adds:
                    shortcut = record(&self.shortcuts, first.shortcut, node, second.shortcut)
                    self._add(first.head, Arc(weight, second.head, shortcut))
        return count

    cdef void _find_witnesses(self, int source, int avoided, double limit) noexcept nogil:
        cdef int node, _settled
        cdef Arc arc
        self.witnesses.restart(source)
        for _settled in range(WITNESS_LIMIT):
            if self.witnesses.least() > limit:
                break
            node = self.witnesses.pop()
            for arc in self.out[node]:
                if arc.head != avoided:
                    self.witnesses.offer(node, arc, 0)

    cdef void _add(self, int tail, Arc arc) noexcept nogil:
        """Two nodes keep only the cheapest arc between them."""
        cdef size_t at
        if arc.head == tail:
            return
        for at in range(self.out[tail].size()):
            if self.out[tail][at].head == arc.head:
                if self.out[tail][at].weight <= arc.weight:
                    return
                remove(self.out[tail], arc.head)
                remove(self.into[arc.head], tail)
                break
        self.out[tail].push_back(arc)
        self.into[arc.head].push_back(Arc(arc.weight, tail, arc.shortcut))


cdef void remove(vector[Arc]& arcs, int head) noexcept nogil:
    cdef size_t at
    for at in range(arcs.size()):
        if arcs[at].head == head:
            arcs[at] = arcs.back()
            arcs.pop_back()
            return
