# A*'s successor operator on the grid.
#
# Open floor holds many equal routes to each cell. There we follow only the one that takes its
# diagonal steps first: the canonical ordering of Sturtevant and Rabin (2016). Every expanded cell
# still gets its least g, but is queued about once, and most have one successor instead of eight.

from libc.stdint cimport int32_t, int64_t

from astar_planner.search.core.labels cimport Labels, improves
from astar_planner.search.core.moves cimport (
    DIAGONAL, EAST, NORTH, SOUTH, STRAIGHT, WEST, Moves, is_open_floor,
)
from astar_planner.search.core.queues cimport __builtin_ctzll

cdef enum:
    ANY_MOVE = 8  # in place of the move that reached a node, to have all its neighbours tried


cdef struct Node:
    int cell, x, y
    int64_t g
    int move  # that reached it


cdef struct Successors:
    unsigned int left  # with one bit a move
    int32_t steps[8]  # what each of those moves costs


cdef inline Node node_at(const Moves* moves, int cell, int64_t g) noexcept nogil:
    return Node(cell, cell % moves.stride, cell // moves.stride, g, ANY_MOVE)


cdef inline Node moved(const Moves* moves, Node n, int move, int step) noexcept nogil:
    return Node(
        n.cell + moves.offset[move], n.x + moves.dx[move], n.y + moves.dy[move], n.g + step, move
    )


cdef inline bint is_canonical(const Moves* moves, Node n) noexcept nogil:
    """Whether the canonical ordering decides n's successors."""
    return n.move != ANY_MOVE and is_open_floor(moves, n.cell)


cdef inline void find_successors(
    Successors* found, Labels labels, const Moves* moves, Node n
) noexcept nogil:
    if not is_canonical(moves, n):
        _improved_neighbours(found, labels, moves, n)
    elif n.move >= 4:
        _after_diagonal(found, moves, n.move)
    else:
        found.left, found.steps[n.move] = 1 << n.move, STRAIGHT


cdef inline Node next_successor(Successors* found, const Moves* moves, Node n) noexcept nogil:
    cdef int move = __builtin_ctzll(found.left)
    found.left &= found.left - 1
    return moved(moves, n, move, found.steps[move])


cdef inline void _after_diagonal(Successors* found, const Moves* moves, int move) noexcept nogil:
    """The same diagonal again, and the two straight moves that make it up."""
    cdef int across = EAST if moves.dx[move] > 0 else WEST
    cdef int along = NORTH if moves.dy[move] > 0 else SOUTH
    found.left = 1 << across | 1 << along | 1 << move
    found.steps[across] = found.steps[along] = STRAIGHT
    found.steps[move] = DIAGONAL


cdef inline void _improved_neighbours(
    Successors* found, Labels labels, const Moves* moves, Node n
) noexcept nogil:
    """`step_cost` is written out, so that no branch depends on the map."""
    cdef int32_t entering
    cdef unsigned int passes = 0, gains = 0
    cdef int move, cell
    for move in range(8):
        cell = n.cell + moves.offset[move]
        entering = moves.share[move >= 4][moves.costs[cell]]
        found.steps[move] = moves.share[move >= 4][moves.costs[n.cell]] + entering
        passes |= (entering != 0) << move
        gains |= improves(labels, cell, n.g + found.steps[move]) << move
    found.left = gains & passes & moves.allowed[passes & 15]
