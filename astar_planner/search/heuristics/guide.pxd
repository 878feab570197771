# A*'s h: the distance to the target, or a sharper bound from an earlier search's tree.

from libc.stdint cimport int64_t

from astar_planner.search.core.labels cimport Labels
from astar_planner.search.core.moves cimport Moves
from astar_planner.search.core.successors cimport Node
from astar_planner.search.heuristics.metrics cimport (
    Heuristic, estimate, prefetch_estimate, start_loading,
)
from astar_planner.search.heuristics.tree_bound cimport TreeBound, estimate_by_tree

cdef enum:
    PREFETCH_STEPS = 4


cdef struct Guide:
    const TreeBound* tree  # or NULL. Only for a search whose f never falls
    Heuristic h


cdef inline int64_t h_of(
    const Guide* guide, Labels labels, const Moves* moves, Node n
) noexcept nogil:
    """Also starts to load what lies some steps ahead, which is harmless if that is off the grid."""
    cdef int64_t ahead = n.cell + PREFETCH_STEPS * <int64_t>moves.offset[n.move & 7]
    start_loading(labels.words + ahead)
    if guide.tree:
        start_loading(guide.tree.labels.words + ahead)
        return estimate_by_tree(guide.tree, &guide.h, n.cell, n.x, n.y, n.g)
    prefetch_estimate(&guide.h, ahead)
    return estimate(&guide.h, n.cell, n.x, n.y)
