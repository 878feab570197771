# A short cut through A*'s main loop, which changes neither the cells expanded nor their order.
#
# After a straight move on open floor, a node's only successor lies straight on. If that has the
# same f it would be selected next, so it is expanded at once and never enters the open list.

from libc.stdint cimport int64_t

from astar_planner.search.astar cimport State
from astar_planner.search.core.labels cimport improves, set_label
from astar_planner.search.core.moves cimport STRAIGHT, is_open_floor
from astar_planner.search.core.open_list cimport least_f, push
from astar_planner.search.core.successors cimport Node, is_canonical, moved
from astar_planner.search.heuristics.guide cimport h_of


cdef inline bint is_on_straight_run(State* s, Node n) noexcept nogil:
    """In this order, since the floor is easier for the processor to predict than the move."""
    return is_canonical(s.moves, n) and n.move < 4


cdef inline void run_straight(State* s, Node n) noexcept nogil:
    cdef int64_t h, f = least_f(s.open)
    while True:
        n = moved(s.moves, n, n.move, STRAIGHT)
        if not improves(s.labels, n.cell, n.g):
            return
        h = h_of(s.guide, s.labels, s.moves, n)
        if (
            n.g + h > f
            or s.expansions_left == 0
            or n.cell == s.target
            or not is_open_floor(s.moves, n.cell)
        ):
            set_label(s.labels, n.cell, n.g, closed=False)
            push(s.open, n, h)
            return
        set_label(s.labels, n.cell, n.g, closed=True)
        s.expansions_left -= 1
