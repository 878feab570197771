"""The lattice's heuristic: the inscribed disc's cost from a cell to one end of the query."""

cimport cython

from astar_planner.search.heuristics.metrics cimport OCTILE, estimate, heuristic_to
from astar_planner.search.core.labels cimport Labels, g_of, improves, is_closed, set_label
from astar_planner.search.core.moves cimport DIAGONAL, INFINITE, STRAIGHT, Moves, step_cost
from astar_planner.search.core.stop cimport POLL_EVERY

# Dearer seeds are taken to cost only this much more than the cheapest, to keep the ring small.
cdef int64_t SEED_SPREAD = 64 * STRAIGHT


@cython.final
cdef class GridCost:
    """An eight-way grid search that resumes whenever it is asked about a cell that it has yet to
    close (Reverse Resumable A*: Silver, 2005)."""

    def __init__(self, SearchSpace space not None):
        self.space, self.store = space, LabelStore(space.size)

    cdef int begin(self, vector[Seed] seeds, int towards) except -1:
        cdef int64_t cheapest = INFINITE, lowest = INFINITE, highest = 0, key
        cdef size_t at
        self.store.forget()
        self.h = heuristic_to(self.space, towards, OCTILE)
        self.h.per_short, self.h.landmark_count = DIAGONAL - STRAIGHT, 0  # whatever `neighbours`
        self.interrupted = False
        for at in range(seeds.size()):
            cheapest = min(cheapest, seeds[at].g)
        for at in range(seeds.size()):
            seeds[at].g = min(seeds[at].g, cheapest + SEED_SPREAD)
            key = _key(self, seeds[at].cell, seeds[at].g)
            lowest, highest = min(lowest, key), max(highest, key)
        self.buckets = Buckets(highest - lowest + 2 * self.space.dearest_step)
        self.buckets.clear(lowest)
        for at in range(seeds.size()):
            _open(self, seeds[at].cell, seeds[at].g)
        return 0

    cdef int64_t at(self, int cell, Stop stop) noexcept nogil:
        """INFINITE if there is no way, or if `interrupted`."""
        cdef Labels labels = self.store.labels
        cdef const Moves* moves = &self.space.moves
        cdef int top, move, neighbour
        cdef int64_t g
        while not is_closed(labels, cell):
            self.expansions += 1
            self.interrupted |= self.expansions % POLL_EVERY == 0 and stop.is_due()
            if self.interrupted or self.buckets.size == 0:
                return INFINITE
            top = self.buckets.pop()
            if is_closed(labels, top):
                continue
            g = g_of(labels, top)
            set_label(labels, top, g, True)
            for move in range(8):
                neighbour = top + moves.offset[move]  # `top` is passable, so not on the border
                if improves(labels, neighbour, g + STRAIGHT):
                    _open(self, neighbour, g + step_cost(moves, top, move))
        return g_of(labels, cell)


cdef inline void _open(GridCost search, int cell, int64_t g) noexcept nogil:
    if g < INFINITE and improves(search.store.labels, cell, g):
        set_label(search.store.labels, cell, g, False)
        search.buckets.push(_key(search, cell, g), cell)


cdef inline int64_t _key(GridCost search, int cell, int64_t g) noexcept nogil:
    cdef int stride = search.space.moves.stride
    return g + estimate(&search.h, cell, cell % stride, cell // stride)
