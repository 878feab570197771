"""Memory for one search's labels, and reading a route back out of them."""

from libcpp cimport bool
from posix.mman cimport MAP_ANON, MAP_FAILED, MAP_PRIVATE, PROT_READ, PROT_WRITE, mmap, munmap

from astar_planner.search.core.moves cimport step_cost

cdef int64_t EPOCH = 4 * INFINITE
cdef int64_t LAST_BASE = EPOCH << 16


cdef class LabelStore:
    """Zeroed pages cost nothing until written, so a search pays only for the cells it touches.

    They come straight from the system: calloc would wipe a whole block that had been used before.
    """

    def __init__(self, size_t size):
        self.size = size
        self.forget()

    def __dealloc__(self):
        release(self)

    cdef int forget(self) except -1:
        """Make every g infinite, in constant time."""
        if self.labels.words == NULL or self.labels.base >= LAST_BASE:
            release(self)
            pages = mmap(
                NULL, self.size * sizeof(int64_t), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON,
                -1, 0,
            )
            if pages == MAP_FAILED:
                raise MemoryError()
            self.labels = Labels(<int64_t*>pages, 0)
        self.labels.base += EPOCH
        return 0

    cdef vector[int] touched(self, const Moves* moves, int source):
        """The labelled cells. They are connected, so a walk finds them without reading the map."""
        cdef vector[bool] seen = vector[bool](self.size)
        cdef vector[int] found
        cdef size_t at = 0
        cdef int move, cell
        if is_touched(self.labels, source):
            found.push_back(source)
            seen[source] = True
        while at < found.size():
            for move in range(8):
                cell = found[at] + moves.offset[move]
                if is_touched(self.labels, cell) and not seen[cell]:
                    found.push_back(cell)
                    seen[cell] = True
            at += 1
        return found


cdef void release(LabelStore store) noexcept:
    if store.labels.words != NULL:
        munmap(store.labels.words, store.size * sizeof(int64_t))
        store.labels.words = NULL


cdef void descend(
    Labels labels, const Moves* moves, int cell, int64_t g, vector[int]& route
) noexcept nogil:
    """Append the cells from `cell`, whose cost is `g`, down to the search's source.

    No parents are stored: a parent is any neighbour whose g plus the step gives ours. Trying the
    last direction first is quick, and picks the straightest of equal routes.
    """
    cdef int move = 0
    cdef int64_t below
    route.push_back(cell)
    while g > 0:
        for _ in range(moves.count):
            below = g_of(labels, cell + moves.offset[move])
            if below < g and below + step_cost(moves, cell, move) == g:
                break
            move = (move + 1) & (moves.count - 1)
        else:
            return  # only if costs changed under the search; the path's own check then fails
        cell, g = cell + moves.offset[move], below
        route.push_back(cell)
