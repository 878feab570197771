# Lower bounds on the cost between a cell and one fixed target.

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport abs

from astar_planner.search.core.moves cimport DIAGONAL, STRAIGHT
from astar_planner.search.core.space cimport SearchSpace

cdef extern from *:
    """
    // Without the empty asm, GCC deletes calls to a function that does nothing but prefetch.
    #define start_loading(at) do { __builtin_prefetch(at); __asm__ volatile(""); } while (0)
    // Aligned, since a vector load that straddles two pages slows a whole search by a sixth.
    typedef int LandmarkRow[16] __attribute__((aligned(16)));
    """
    void start_loading(const void*) nogil
    ctypedef int32_t LandmarkRow[16]

cdef enum:
    MAX_LANDMARKS = 16  # a LandmarkRow

cdef enum Metric:
    ZERO
    OCTILE  # exact on open floor: Manhattan distance where there are no diagonal moves
    EUCLIDEAN
    MANHATTAN
    CHEBYSHEV


cdef struct Heuristic:
    int x, y
    bint euclidean
    int64_t per_long, per_short  # for each cell along the longer and the shorter axis
    const int32_t* landmark_distances
    int landmark_count
    LandmarkRow at_target


cdef inline Heuristic heuristic_to(SearchSpace space, int target, Metric metric) noexcept nogil:
    """Only OCTILE draws on the space's landmarks."""
    cdef Heuristic h
    cdef int landmark
    h.x, h.y = target % space.moves.stride, target // space.moves.stride
    h.euclidean = metric == EUCLIDEAN
    h.per_long = 0 if metric == ZERO else STRAIGHT
    h.per_short = 0
    if metric == MANHATTAN or metric == OCTILE and space.moves.count == 4:
        h.per_short = STRAIGHT
    elif metric == OCTILE:
        h.per_short = DIAGONAL - STRAIGHT
    h.landmark_distances = space.landmark_distances
    h.landmark_count = space.landmark_count if metric == OCTILE else 0
    for landmark in range(h.landmark_count):
        h.at_target[landmark] = h.landmark_distances[<size_t>target * h.landmark_count + landmark]
    return h


cdef inline int64_t across_open_floor(const Heuristic* h, int64_t dx, int64_t dy) noexcept nogil:
    if h.euclidean:
        return <int64_t>(STRAIGHT * sqrt(<double>(dx * dx + dy * dy)))
    return h.per_long * max(dx, dy) + h.per_short * min(dx, dy)


cdef inline int64_t estimate(const Heuristic* h, int cell, int x, int y) noexcept nogil:
    """The bound for `cell`, which is at (x, y) in the padded grid.

    With landmarks (Goldberg and Harrelson, 2005): by the triangle inequality, two cells are at
    least as far apart as the difference of their distances from any landmark.
    """
    cdef int64_t open_floor = across_open_floor(h, abs(x - h.x), abs(y - h.y))
    if h.landmark_count == 0:
        return open_floor
    cdef const int32_t* here = h.landmark_distances + <size_t>cell * h.landmark_count
    cdef int32_t widest = 0
    cdef int landmark
    for landmark in range(h.landmark_count):
        widest = max(widest, abs(here[landmark] - h.at_target[landmark]))
    return max(open_floor, <int64_t>widest)


cdef inline void prefetch_estimate(const Heuristic* h, int64_t cell) noexcept nogil:
    """Start to load what `estimate` will read. Harmless if there is no such cell."""
    start_loading(h.landmark_distances + cell * h.landmark_count)
