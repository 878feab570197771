# What earlier searches have proved about the cost to one goal, for the use of the next.
# All of it stays true while costs only rise.

from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from astar_planner.search.heuristics.metrics cimport (
    Heuristic, estimate, estimate_both, prefetch_estimate, start_loading,
)
from astar_planner.search.core.labels cimport Labels, g_of, is_closed
from astar_planner.search.last_route cimport Waypoint

cdef enum:
    # In expansions. A smaller search teaches less than it costs to look the lesson up, and a
    # larger one is not worth its memory.
    LEAST_LESSON = 4000
    MOST_LESSON = 1000000


cdef struct Tree:
    # A search from the goal. It holds the exact distance of every cell whose key lay below its
    # horizon, and any other cell's key is at least the horizon.
    Labels labels
    Heuristic h
    int64_t horizon


cdef struct Lesson:
    # A search towards the goal. No route through a closed cell beat its answer, so from there at
    # least cost - g remains.
    Labels labels
    int64_t cost


cdef struct Guide:
    Tree tree
    Lesson lesson
    bint asks_tree, has_lesson
    vector[int] expanded  # by the present search, if there is a lesson to add them to

    # The intact part of the last route, filed by each cell's cost to go >> `join_shift`.
    vector[Waypoint] joins
    int join_shift
    int aim_x, aim_y  # a cell some way along it: of equal routes, those that lead there go first


cdef inline int64_t guided_estimate(
    const Heuristic* h, const Guide* guide, int cell, int x, int y, int64_t ahead
) noexcept nogil:
    """The best lower bound known, which is consistent. What it reads, it prefetches at `ahead`."""
    cdef int64_t to_goal, to_tree_target, if_outside_tree
    if guide and guide.has_lesson:
        start_loading(guide.lesson.labels.words + ahead)
        if is_closed(guide.lesson.labels, cell):
            return guide.lesson.cost - g_of(guide.lesson.labels, cell)
    prefetch_estimate(h, ahead)
    if not (guide and guide.asks_tree):
        return estimate(h, cell, x, y)
    to_goal, to_tree_target = estimate_both(h, &guide.tree.h, cell, x, y)
    if_outside_tree = guide.tree.horizon - to_tree_target
    if to_goal >= if_outside_tree:
        return to_goal
    start_loading(guide.tree.labels.words + ahead)
    return min(if_outside_tree, g_of(guide.tree.labels, cell))


cdef inline void note_expansion(Guide* guide, int cell) noexcept nogil:
    if guide.has_lesson and guide.expanded.size() < MOST_LESSON:
        guide.expanded.push_back(cell)


cdef inline bint joins_last_route(const Guide* guide, int cell, int64_t h) noexcept nogil:
    """Whether the last route goes on from `cell`, unchanged, for just what h promises."""
    cdef size_t slot = h >> guide.join_shift
    if slot >= guide.joins.size():
        return False
    return guide.joins[slot].cell == cell and guide.joins[slot].to_go == h
