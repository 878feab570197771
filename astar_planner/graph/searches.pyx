"""A*, Dijkstra and bidirectional Dijkstra on adjacency lists.

Node numbers are checked where they come in: by `Adjacency` and by `Workspace.begin`.
"""

cimport cython
from libc.math cimport INFINITY, sqrt
from libcpp.algorithm cimport reverse
from libcpp.vector cimport vector

from astar_planner.search.core.stop cimport EXHAUSTED, FOUND, POLL_EVERY, Stop, status_of

cdef Label UNREACHED = Label(INFINITY, -1, -1, -1)


@cython.final
cdef class Adjacency:
    """Every node's outgoing arcs, side by side in one array."""

    def __init__(
        self,
        int node_count,
        const Py_ssize_t[::1] tails,
        const Py_ssize_t[::1] heads,
        const double[::1] weights,
    ):
        cdef Py_ssize_t at, count = tails.shape[0]
        if node_count < 0 or heads.shape[0] != count or weights.shape[0] != count:
            raise ValueError("Each arc needs a tail, a head and a weight.")
        self.first.assign(node_count + 1, 0)
        self.arcs.resize(count)
        for at in range(count):
            if not (0 <= tails[at] < node_count and 0 <= heads[at] < node_count):
                raise IndexError("An arc ends outside the graph.")
            self.first[tails[at]] += 1
        for at in range(node_count):
            self.first[at + 1] += self.first[at]
        for at in reversed(range(count)):
            self.first[tails[at]] -= 1
            self.arcs[self.first[tails[at]]] = Arc(weights[at], heads[at], -1)


@cython.final
cdef class Tree:
    """The labels and queue of a search from one root. Restarting costs only what was reached."""

    def __init__(self, int node_count):
        self.labels.assign(node_count, UNREACHED)
        self.open = Heap()

    cdef void restart(self, int root) noexcept nogil:
        cdef int node
        for node in self.reached:
            self.labels[node] = UNREACHED
        self.reached.assign(1, root)
        self.labels[root] = Label(0, 0, -1, -1)
        self.open.entries.clear()
        self.open.push(Entry(0, 0, root))

    cdef vector[int] branch(self, int node) noexcept nogil:
        """The nodes from the root to this one."""
        cdef vector[int] nodes
        while node >= 0:
            nodes.push_back(node)
            node = self.labels[node].parent
        reverse(nodes.begin(), nodes.end())
        return nodes


cdef class Heuristic:
    """A lower bound on the cost from a node to the target. This one is Dijkstra's: zero."""

    cdef double at(self, int node, int target) except -1 nogil:
        return 0


cdef class Callback(Heuristic):
    """Asks `estimate(node, target)`, which must give 0 or more."""

    cdef object estimate

    def __init__(self, estimate):
        self.estimate = estimate

    cdef double at(self, int node, int target) except -1 nogil:
        with gil:
            return self.estimate(node, target)


cdef class Table(Heuristic):
    """A heuristic that compares the rows of two nodes. It needs a row for every node."""

    cdef const double[:, ::1] rows

    def __init__(self, const double[:, ::1] rows not None):
        self.rows = rows


cdef class StraightLine(Table):
    """Each row is a position, in units of cost."""

    cdef double at(self, int node, int target) except -1 nogil:
        cdef double squares = 0, side
        cdef Py_ssize_t axis
        for axis in range(self.rows.shape[1]):
            side = self.rows[node, axis] - self.rows[target, axis]
            squares += side * side
        return sqrt(squares)


cdef class Landmarks(Table):
    """The triangle inequality (Goldberg and Harrelson, 2005). Each column holds the costs to
    one landmark, or minus the costs from one."""

    cdef double at(self, int node, int target) except -1 nogil:
        cdef double best = 0, bound
        cdef Py_ssize_t column
        for column in range(self.rows.shape[1]):
            bound = self.rows[node, column] - self.rows[target, column]
            if bound > best:  # false for NaN, where neither node is joined to the landmark
                best = bound
        return best


cdef class Workspace:
    """The memory of one query at a time. Each search gives (status, nodes, cost, expansions),
    with the nodes by name if there are `names`."""

    def __init__(self, int node_count, tuple names=None):
        if names is not None and len(names) != node_count:
            raise ValueError("Each node needs a name.")
        self.names = names
        self.ahead, self.behind = Tree(node_count), Tree(node_count)

    def astar(
        self, Adjacency arcs not None, int source, int target, Heuristic heuristic not None,
        Stop stop not None,
    ):
        """A* (Hart, Nilsson and Raphael, 1968). It has no closed set, so a node is reopened
        whenever an inconsistent heuristic has let it be expanded too early."""
        cdef Outcome outcome
        if isinstance(heuristic, Table) and (<Table>heuristic).rows.shape[0] < arcs.node_count():
            raise ValueError("The heuristic is for another graph.")
        self.begin(arcs, source, target)
        with nogil:
            outcome = grow(self, arcs, target, heuristic, stop)
        self.cost = self.ahead.labels[target].g
        return self.answer(outcome, self.ahead.branch(target))

    def costs_from(self, Adjacency arcs not None, int source, double[::1] out, Stop stop not None):
        """Write the least cost to each node into `out`. Returns False if it was stopped."""
        cdef Heuristic zero = Heuristic()
        cdef Outcome outcome
        cdef Py_ssize_t node
        self.begin(arcs, source, source)
        with nogil:
            outcome = grow(self, arcs, -1, zero, stop)
        for node in range(min(out.shape[0], arcs.node_count())):
            out[node] = self.ahead.labels[node].g
        return outcome == EXHAUSTED

    def bidirectional(
        self, Adjacency forward not None, Adjacency backward not None, int source, int target,
        Stop stop not None,
    ):
        """Dijkstra from both ends, until no route through their frontiers can beat the best."""
        self.begin(backward, source, target)
        self.begin(forward, source, target)
        with nogil:
            while self.ahead.least() + self.behind.least() < self.cost:
                if self.expansions % POLL_EVERY == 0 and stop.is_due():
                    with gil:
                        return self.answer(stop.reason(), vector[int]())
                if self.ahead.open.entries.size() <= self.behind.open.entries.size():
                    advance(self, self.ahead, forward)
                else:
                    advance(self, self.behind, backward)
        cdef vector[int] nodes = self.ahead.branch(self.meeting)
        while self.meeting >= 0 and nodes.back() != target:
            nodes.push_back(self.behind.labels[nodes.back()].parent)
        return self.answer(FOUND if self.meeting >= 0 else EXHAUSTED, nodes)

    cdef int begin(self, Adjacency arcs, int source, int target) except -1:
        cdef int count = self.ahead.labels.size()
        if arcs.node_count() != count or not (0 <= source < count and 0 <= target < count):
            raise IndexError("The query is for another graph.")
        self.ahead.restart(source)
        self.behind.restart(target)
        self.expansions, self.cost, self.meeting = 0, INFINITY, -1
        self.meet_at(source)

    cdef tuple answer(self, Outcome outcome, const vector[int]& nodes):
        if outcome != FOUND:
            return status_of(outcome), [], INFINITY, self.expansions
        cdef size_t at
        if self.names is None:
            return status_of(outcome), nodes, self.cost, self.expansions
        named = [self.names[nodes[at]] for at in range(nodes.size())]
        return status_of(outcome), named, self.cost, self.expansions


cdef Outcome grow(
    Workspace work, Adjacency arcs, int target, Heuristic heuristic, Stop stop
) except? EXHAUSTED nogil:
    # A user's function may be slow, so the clock is read at every node if there is one.
    cdef int node, poll_every
    cdef size_t at
    cdef Arc arc
    cdef double h
    with gil:
        poll_every = 1 if isinstance(heuristic, Callback) else POLL_EVERY
    while work.ahead.least() < INFINITY:
        if work.expansions % poll_every == 0 and stop.is_due():
            return stop.reason()
        node = work.ahead.pop()
        if node == target:
            return FOUND
        work.expansions += 1
        for at in range(arcs.first[node], arcs.first[node + 1]):
            arc = arcs.arcs[at]
            h = work.ahead.labels[arc.head].h
            if h < 0:
                h = 0 if arc.head == target else heuristic.at(arc.head, target)
            work.ahead.offer(node, arc, h)
    return EXHAUSTED


cdef void advance(Workspace work, Tree tree, Adjacency arcs) noexcept nogil:
    cdef int node = tree.pop()
    cdef size_t at
    work.expansions += 1
    for at in range(arcs.first[node], arcs.first[node + 1]):
        tree.offer(node, arcs.arcs[at], 0)
        work.meet_at(arcs.arcs[at].head)
