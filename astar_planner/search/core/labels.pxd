# The g value and closed flag of every cell, in one word each, and never cleared between searches.
#
# A word holds base - 2 g + closed. Each search raises `base` by EPOCH, so whatever an earlier one
# left reads as infinite, and a cheaper g is always a larger word.

from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from astar_planner.search.core.moves cimport INFINITE, Moves


cdef struct Labels:
    int64_t* words
    int64_t base


cdef class LabelStore:
    cdef Labels labels
    cdef size_t size

    cdef int forget(self) except -1
    cdef vector[int] touched(self, const Moves* moves, int source)


cdef void descend(
    Labels labels, const Moves* moves, int cell, int64_t g, vector[int]& route
) noexcept nogil


cdef inline int64_t g_of(Labels labels, int cell) noexcept nogil:
    return min((labels.base - (labels.words[cell] & ~1)) >> 1, INFINITE)


cdef inline bint is_touched(Labels labels, int cell) noexcept nogil:
    """Whether this search has written the cell, even if only to give it an infinite g."""
    return labels.words[cell] >= labels.base - 2 * INFINITE


cdef inline bint is_closed(Labels labels, int cell) noexcept nogil:
    return labels.words[cell] & 1 and is_touched(labels, cell)


cdef inline bint improves(Labels labels, int cell, int64_t g) noexcept nogil:
    return labels.base - 2 * g > labels.words[cell]


cdef inline void set_label(Labels labels, int cell, int64_t g, bint closed) noexcept nogil:
    labels.words[cell] = labels.base - 2 * g + closed
