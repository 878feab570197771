# A*'s open list, ordered by f = g_weight * g + h_weight * h: buckets if f never falls, else a heap.

from libc.stdint cimport INT32_MAX, int64_t

from astar_planner.search.core.labels cimport Labels, g_of
from astar_planner.search.core.moves cimport Moves
from astar_planner.search.core.queues cimport Buckets, Entry, Heap
from astar_planner.search.core.successors cimport ANY_MOVE, Node, node_at

cdef enum:
    WEIGHT_SCALE = 1024


cdef struct OpenList:
    # Borrowed, and untyped because a struct cannot hold a Python object.
    void* buckets
    void* heap
    int64_t g_weight, h_weight
    bint monotone  # f never falls, so each node has its least g when it is selected


cdef inline OpenList open_list(
    Buckets buckets, Heap heap, double g_weight, double h_weight, bint is_consistent
) noexcept:
    cdef int64_t of_g = <int64_t>(g_weight * WEIGHT_SCALE)
    cdef int64_t of_h = <int64_t>(h_weight * WEIGHT_SCALE)
    return OpenList(<void*>buckets, <void*>heap, of_g, of_h, is_consistent and of_g == of_h)


cdef inline void clear(OpenList open, int64_t first_f) noexcept nogil:
    (<Buckets>open.buckets).clear(first_f)
    (<Heap>open.heap).entries.clear()


cdef inline bint is_empty(OpenList open) noexcept nogil:
    if open.monotone:
        return (<Buckets>open.buckets).size == 0
    return (<Heap>open.heap).entries.empty()


cdef inline void push(OpenList open, Node n, int64_t h) noexcept nogil:
    if open.monotone:
        (<Buckets>open.buckets).push_with(n.g + h, n.cell, n.move)
    else:
        (<Heap>open.heap).push(
            Entry(open.g_weight * n.g + open.h_weight * h, min(h, <int64_t>INT32_MAX), n.cell)
        )


cdef inline Node pop(OpenList open, Labels labels, const Moves* moves) noexcept nogil:
    """Its move is kept only where the canonical ordering holds: with diagonals, and a least g."""
    cdef int cell = (<Buckets>open.buckets).pop() if open.monotone else (
        (<Heap>open.heap).pop().cell
    )
    cdef Node n = node_at(moves, cell, g_of(labels, cell))
    if open.monotone and moves.count == 8:
        n.move = (<Buckets>open.buckets).note
    return n


cdef inline int64_t least_f(OpenList open) noexcept nogil:
    """Of a monotone list: the f of the last node popped, which no other is below."""
    return (<Buckets>open.buckets).key


cdef inline void put_back(OpenList open, int cell) noexcept nogil:
    """Undo the last `pop`."""
    if open.monotone:
        (<Buckets>open.buckets).push_with(least_f(open), cell, ANY_MOVE)
    else:
        (<Heap>open.heap).push(Entry(0, 0, cell))
