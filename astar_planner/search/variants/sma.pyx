"""SMA* (Russell, 1992): A* in a fixed number of nodes, forgetting the worst leaf to make room.

A node holds an f for each successor that is not in memory: first an estimate, and once that
successor has been forgotten, what its subtree had proved. The paper searches a tree. We also skip
a successor if a node in memory has reached the same cell as cheaply.
"""

from libc.stdint cimport int8_t, int32_t, int64_t
from libcpp.algorithm cimport reverse
from libcpp.vector cimport vector

from astar_planner.search.heuristics.metrics cimport OCTILE, Heuristic, heuristic_to
from astar_planner.search.core.kernel cimport Kernel, estimate_at
from astar_planner.search.core.moves cimport INFINITE, step_cost
from astar_planner.search.core.queues cimport Entry, Heap
from astar_planner.search.core.space cimport SearchSpace
from astar_planner.search.core.stop cimport EXHAUSTED, FOUND, PAUSED, POLL_EVERY, Outcome, Stop

cdef enum:
    NONE = -1
    ENTRIES_A_NODE = 2  # room in each queue, which keeps stale entries until it is full
    SPARE_ENTRIES = 3  # one step pushes no more than this


cdef struct Node:
    int64_t g
    int64_t f[8]  # by move; INFINITE if that successor is in memory, or of no use
    int32_t cell, parent, depth
    int32_t next  # in the same chain of the hash table
    int8_t move, children


cdef inline int best_move(const Node* node) noexcept nogil:
    cdef int move, best = 0
    for move in range(1, 8):
        if node.f[move] <= node.f[best]:
            best = move
    return best


cdef inline int64_t least_f(const Node* node) noexcept nogil:
    return node.f[best_move(node)]


cdef class MemoryBounded(Kernel):
    """The queues' entries name nodes, not cells."""

    method = "SMA*"

    cdef vector[Node] nodes
    cdef vector[int32_t] chains
    cdef size_t capacity
    cdef bint is_full
    cdef Heap best  # the deepest node with the lowest f first
    cdef Heap worst  # the shallowest leaf with the highest f first; unused until memory is full
    cdef Heuristic h
    cdef readonly int64_t forgotten

    def __init__(self, SearchSpace space):
        super().__init__(space)
        a_node = sizeof(Node) + 2 * sizeof(int32_t) + 2 * ENTRIES_A_NODE * sizeof(Entry)
        self.capacity = min(int(space.settings.search_memory_mb * 1e6 / a_node), space.size)
        self.best, self.worst = Heap(), Heap()
        self.nodes.reserve(self.capacity)
        self.route.reserve(self.capacity)
        self.best.entries.reserve(ENTRIES_A_NODE * self.capacity)
        self.worst.entries.reserve(ENTRIES_A_NODE * self.capacity)
        self.chains.assign(self.capacity, NONE)

    @property
    def reserved_bytes(self):
        """All the memory that the search works in."""
        return (
            self.nodes.capacity() * sizeof(Node)
            + (self.chains.capacity() + self.route.capacity()) * sizeof(int32_t)
            + (self.best.entries.capacity() + self.worst.entries.capacity()) * sizeof(Entry)
        )

    def touched(self):
        cdef vector[int] cells
        cdef size_t index
        for index in range(self.nodes.size()):
            cells.push_back(self.nodes[index].cell)
        return self.space.cells_of(cells)

    cdef Outcome run(self, Stop stop) noexcept nogil:
        """PAUSED: memory holds nothing but one unfinished route."""
        cdef Entry entry
        cdef Node* node
        cdef int move, cell, index
        cdef int64_t g, steps = 0
        self.restart()
        if self.start == self.goal:
            self.trace(0)
            return FOUND
        while self.best.entries.size():
            steps += 1
            if steps % POLL_EVERY == 0 and stop.is_due() or not self.tidy(stop):
                return stop.reason()
            entry = self.best.pop()
            node = &self.nodes[entry.cell]
            move = best_move(node)
            if entry.key != node.f[move] or entry.tie != -node.depth:
                continue
            cell = node.cell + self.moves.offset[move]
            g = node.g + step_cost(self.moves, node.cell, move)
            node.f[move] = INFINITE
            if self.g_in_memory(cell) > g and self.g_in_memory(node.cell) == node.g:
                node.children += 1
                index = self.make_room()
                if index == NONE:
                    return PAUSED
                self.generate(index, entry.cell, move, cell, g, entry.key)
                if cell == self.goal:
                    self.trace(index)
                    return FOUND
            self.enqueue(entry.cell)
        return EXHAUSTED

    cdef object answer(self, Outcome outcome):
        return self.out_of_memory() if outcome == PAUSED else Kernel.answer(self, outcome)

    cdef void restart(self) noexcept nogil:
        cdef size_t index
        for index in range(self.nodes.size()):
            self.chain_of(self.nodes[index].cell)[0] = NONE
        self.nodes.clear()
        self.best.entries.clear()
        self.worst.entries.clear()
        self.h = heuristic_to(self.space, self.goal, OCTILE)
        self.forgotten, self.is_full = 0, False
        self.generate(self.make_room(), NONE, 0, self.start, 0, 0)

    cdef void generate(
        self, int index, int parent, int last_move, int cell, int64_t g, int64_t f
    ) noexcept nogil:
        """No successor's f is below the node's own: that is how forgotten work is remembered."""
        cdef Node* node = &self.nodes[index]
        cdef int move, neighbour
        cdef int64_t offer
        node.g, node.cell, node.parent, node.move, node.children = g, cell, parent, last_move, 0
        node.depth = 0 if parent == NONE else self.nodes[parent].depth + 1
        node.next = self.chain_of(cell)[0]
        self.chain_of(cell)[0] = index
        for move in range(8):
            neighbour, offer = cell + self.moves.offset[move], g + step_cost(self.moves, cell, move)
            node.f[move] = INFINITE
            if move < self.moves.count and offer < self.g_in_memory(neighbour):
                node.f[move] = max(f, offer + estimate_at(&self.h, self.moves, neighbour))
        self.expansions += 1
        self.enqueue(index)

    cdef void enqueue(self, int index) noexcept nogil:
        cdef const Node* node = &self.nodes[index]
        cdef int64_t f = least_f(node)
        if f < INFINITE:
            self.best.push(Entry(f, -node.depth, index))
        if node.children == 0 and self.is_full:
            self.worst.push(Entry(-f, node.depth, index))

    cdef int make_room(self) noexcept nogil:
        """The index of an unused node, or NONE."""
        cdef Entry entry
        cdef Node* node
        if self.nodes.size() < self.capacity:
            self.nodes.resize(self.nodes.size() + 1)
            return self.nodes.size() - 1
        while self.worst.entries.size():
            entry = self.worst.pop()
            node = &self.nodes[entry.cell]
            if node.children == 0 and entry.key == -least_f(node) and entry.tie == node.depth:
                self.forget_leaf(entry.cell)
                return entry.cell
        return NONE

    cdef void forget_leaf(self, int index) noexcept nogil:
        """The root is never forgotten: it has a child whenever room is made."""
        cdef const Node* leaf = &self.nodes[index]
        cdef int32_t* link = self.chain_of(leaf.cell)
        while link[0] != index:
            link = &self.nodes[link[0]].next
        link[0] = leaf.next
        self.nodes[leaf.parent].f[leaf.move] = least_f(leaf)
        self.nodes[leaf.parent].children -= 1
        self.enqueue(leaf.parent)
        self.forgotten += 1

    cdef bint tidy(self, Stop stop) noexcept nogil:
        """Queue each node once more if a queue is full, or memory has just become so.

        Returns False if it was stopped.
        """
        cdef size_t index, longest = max(self.best.entries.size(), self.worst.entries.size())
        cdef bint just_full = self.nodes.size() == self.capacity and not self.is_full
        if longest + SPARE_ENTRIES <= ENTRIES_A_NODE * self.capacity and not just_full:
            return True
        self.is_full = self.nodes.size() == self.capacity
        self.best.entries.clear()
        self.worst.entries.clear()
        for index in range(self.nodes.size()):
            if (index + 1) % POLL_EVERY == 0 and stop.is_due():
                return False
            self.enqueue(index)
        return True

    cdef int32_t* chain_of(self, int cell) noexcept nogil:
        return &self.chains[cell % self.capacity]

    cdef int64_t g_in_memory(self, int cell) noexcept nogil:
        """A cell's newest node is its cheapest, and comes first in the chain."""
        cdef int index = self.chain_of(cell)[0]
        while index != NONE and self.nodes[index].cell != cell:
            index = self.nodes[index].next
        return INFINITE if index == NONE else self.nodes[index].g

    cdef void trace(self, int index) noexcept nogil:
        while index != NONE:
            self.route.push_back(self.nodes[index].cell)
            index = self.nodes[index].parent
        reverse(self.route.begin(), self.route.end())
