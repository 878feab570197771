"""Weighted A* (Pohl, 1970) on the lattice, from both ends at once."""

cimport cython
from libc.stdint cimport INT32_MAX, int32_t, int64_t
from libc.stdlib cimport calloc, free
from libcpp.vector cimport vector

from astar_planner.lattice.graph cimport Edge, LatticeGraph
from astar_planner.lattice.grid_cost cimport GridCost, Seed
from astar_planner.search.core.moves cimport INFINITE, STRAIGHT
from astar_planner.search.core.queues cimport Entry, Heap
from astar_planner.search.core.stop cimport (
    EXHAUSTED, FOUND, PAUSED, POLL_EVERY, Outcome, Stop, status_of,
)

from astar_planner.lattice.states import LatticeState

cdef enum:
    MAX_STATES = 1 << 25  # for each front, at 8 bytes a state
    # A state's word is (INFINITE - g) << 12 | edge << 1 | closed, so 0 means not yet seen.
    G_SHIFT = 12
    NO_EDGE = 2047


cdef struct Contest:
    int64_t best  # the cheapest whole path so far
    int cell, layer  # where the fronts met on it; -1 if the caller brought it
    int64_t highest_key  # of the states expanded


@cython.final
cdef class Front:
    """The search from one end. It never reopens a state, and keeps words only for the cells that
    it has reached: a slot for each, with a word for each layer."""

    cdef LatticeGraph graph
    cdef bint backwards
    cdef double weight
    cdef GridCost h
    cdef Heap heap
    cdef vector[Seed] seeds
    cdef vector[Seed] unqueued  # labelled, but their heuristic has yet to be worked out
    cdef int32_t* slot_of  # by cell. Slot 0 stays blank, and stands for all cells without one.
    cdef vector[int] cell_of
    cdef vector[int64_t] words

    def __init__(self, LatticeGraph graph, bint backwards, double weight):
        self.graph, self.backwards, self.weight = graph, backwards, weight
        self.h, self.heap = GridCost(graph.space), Heap()
        self.slot_of = <int32_t*>calloc(graph.space.size, sizeof(int32_t))
        if self.slot_of == NULL:
            raise MemoryError()

    def __dealloc__(self):
        free(self.slot_of)

    cdef int begin(self, seeds) except -1:
        for cell in self.cell_of:
            self.slot_of[cell] = 0
        self.cell_of.assign(1, 0)
        # Untouched pages cost nothing, and growing would stall the search to copy.
        self.words.reserve(min(self.graph.space.size * self.graph.layers, MAX_STATES + 4096))
        self.words.assign(self.graph.layers, 0)
        self.heap.entries.clear()
        self.heap.entries.reserve(self.words.capacity() // 4)
        self.seeds.clear()
        for (row, col, layer), cost in seeds.items():
            if not 0 <= layer < self.graph.layers:
                raise IndexError(f"There is no layer {layer}.")
            self.seeds.push_back(
                Seed(self.graph.space.index_of((row, col)), layer, int(cost * STRAIGHT))
            )
        self.unqueued = self.seeds
        return 0

    cdef void end(self) noexcept:
        """Give back the memory, which a search that fails can make large."""
        self.words.clear()
        self.words.shrink_to_fit()
        self.heap.entries.clear()
        self.heap.entries.shrink_to_fit()

    cdef Outcome advance(
        self, Front other, Contest* contest, Stop stop, int64_t* expansions
    ) noexcept nogil:
        """Expand up to POLL_EVERY states."""
        cdef Entry entry
        cdef vector[Seed] waiting
        waiting.swap(self.unqueued)
        self.h.interrupted = False
        for seed in waiting:
            self._push(seed, stop)
        cdef int64_t limit = expansions[0] + POLL_EVERY
        while expansions[0] < limit and self.words.size() < MAX_STATES and not self.h.interrupted:
            if self.heap.entries.empty():
                return EXHAUSTED
            entry = self.heap.pop()
            if self.words[entry.cell] & 1:
                continue
            contest.highest_key = max(contest.highest_key, entry.key)
            if contest.best <= contest.highest_key:
                return FOUND
            self.words[entry.cell] |= 1
            expansions[0] += 1
            self._expand(entry.cell, other, contest, stop)
        return PAUSED

    cdef void _expand(self, int state, Front other, Contest* contest, Stop stop) noexcept nogil:
        cdef int cell = self.cell_of[state // self.graph.layers], layer = state % self.graph.layers
        cdef int x = cell % self.graph.moves.stride - 1, y = cell // self.graph.moves.stride - 1
        cdef int64_t g = _g(self.words[state]), word, g_next
        cdef int back = self.backwards, edge, from_x, from_y, cell_next, layer_next
        cdef const Edge* it
        cdef vector[int]* edges = (
            &self.graph.arriving[layer] if back else &self.graph.leaving[layer]
        )
        for edge in edges[0]:
            it = &self.graph.edges[edge]
            from_x, from_y = x - back * it.dx, y - back * it.dy
            if not self.graph.is_on_map(&it.bounds, from_x, from_y):
                continue
            cell_next = cell - it.offset if back else cell + it.offset
            layer_next = it.first_layer if back else it.last_layer
            word = self.words[self._state(cell_next, layer_next)]
            if word & 1 or g + it.effort >= _g(word):
                continue
            g_next = g + self.graph.cost(edge, from_x, from_y, _g(word) - g)
            if g_next < _g(word):
                self.label(cell_next, layer_next, g_next, edge, other, contest)
                self._push(Seed(cell_next, layer_next, g_next), stop)

    cdef void label(
        self, int cell, int layer, int64_t g, int edge, Front other, Contest* contest
    ) noexcept nogil:
        if self.slot_of[cell] == 0:
            self.slot_of[cell] = self.cell_of.size()
            self.cell_of.push_back(cell)
            self.words.resize(self.words.size() + self.graph.layers)
        self.words[self._state(cell, layer)] = (INFINITE - g) << G_SHIFT | edge << 1
        g += _g(other.words[other._state(cell, layer)])
        if g < contest.best:
            contest.best, contest.cell, contest.layer = g, cell, layer

    cdef inline void _push(self, Seed it, Stop stop) noexcept nogil:
        cdef int64_t h = self.h.at(it.cell, stop), key = it.g + <int64_t>(self.weight * h)
        if h < INFINITE:
            self.heap.push(Entry(key, min(h, <int64_t>INT32_MAX), self._state(it.cell, it.layer)))
        elif self.h.interrupted:
            self.unqueued.push_back(it)

    cdef inline int _state(self, int cell, int layer) noexcept nogil:
        return self.slot_of[cell] * self.graph.layers + layer

    cdef tuple trace(self, int cell, int layer):
        """The seed that a state descends from, and the edges from that state to it."""
        cdef const Edge* it
        cdef int edge
        edges = []
        while True:
            edge = self.words[self._state(cell, layer)] >> 1 & NO_EDGE
            if edge == NO_EDGE:
                break
            edges.append(edge)
            it = &self.graph.edges[edge]
            cell += it.offset if self.backwards else -it.offset
            layer = it.last_layer if self.backwards else it.first_layer
        row, col = divmod(cell, self.graph.moves.stride)
        return LatticeState(row - 1, col - 1, layer), edges


cdef inline int64_t _g(int64_t word) noexcept nogil:
    return INFINITE - (word >> G_SHIFT)


cdef class Fronts:
    """Two searches take turns, and any state that both have reached gives a path.

    No key that either expands exceeds `bound` times the least cost (Likhachev, Gordon and Thrun,
    2003), so a path that costs no more than such a key is good enough. A tight spot is cheap to
    search out of and dear to search into, and this way each end is searched out of. An end that
    is shut in soon runs out of states, which proves that there is no path.
    """

    cdef LatticeGraph graph
    cdef Front forward, backward
    cdef tuple turns  # the front that goes next, and the other
    cdef Contest contest
    cdef readonly double bound
    cdef readonly int64_t expansions
    cdef readonly bint out_of_memory

    def __init__(self, LatticeGraph graph not None, double weight):
        self.graph, self.bound = graph, weight * graph.overestimate
        self.forward, self.backward = Front(graph, False, weight), Front(graph, True, weight)

    def begin(self, starts, goals, double known_cost):
        """Set out to join any of `starts` to any of `goals`, each a non-empty map from states to
        costs. The caller knows of a path that costs `known_cost`."""
        self.contest = Contest(<int64_t>min(known_cost * STRAIGHT, INFINITE), -1, -1, 0)
        self.expansions, self.out_of_memory = 0, False
        self.forward.begin(starts)
        self.backward.begin(goals)
        self.forward.h.begin(self.backward.seeds, self.forward.seeds.at(0).cell)
        self.backward.h.begin(self.forward.seeds, self.backward.seeds.at(0).cell)
        for seed in self.forward.seeds:
            self.forward.label(seed.cell, seed.layer, seed.g, NO_EDGE, self.backward, &self.contest)
        for seed in self.backward.seeds:
            self.backward.label(seed.cell, seed.layer, seed.g, NO_EDGE, self.forward, &self.contest)
        self.turns = self.forward, self.backward

    def take_turn(self, Stop stop not None):
        """Advance one front a little. Returns the search's status if it has ended."""
        cdef Front front = self.turns[0], other = self.turns[1]
        cdef Outcome outcome
        with nogil:
            outcome = front.advance(other, &self.contest, stop, &self.expansions)
        self.turns, self.out_of_memory = (other, front), front.words.size() >= MAX_STATES
        if outcome == PAUSED and not self.out_of_memory:
            return stop.status
        has_met = outcome == EXHAUSTED and self.contest.best < INFINITE
        return status_of(FOUND if has_met else outcome)

    def end(self):
        """The best (first state, primitives, last state), or None if the caller's is as good."""
        path = None
        if self.contest.cell >= 0:
            first, before = self.forward.trace(self.contest.cell, self.contest.layer)
            last, after = self.backward.trace(self.contest.cell, self.contest.layer)
            path = first, before[::-1] + after, last
        self.forward.end()
        self.backward.end()
        return path

    def touched(self):
        cdef vector[int] cells
        for front in (self.forward, self.backward):
            for at in range(1, (<Front>front).cell_of.size()):
                cells.push_back((<Front>front).cell_of[at])
        return self.graph.space.cells_of(cells)
