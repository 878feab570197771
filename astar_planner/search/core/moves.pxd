# The move rules that every grid search shares. Cells are indices into the padded cost grid,
# whose lethal border keeps the neighbours of any cell on the map inside the array.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t
from libc.string cimport memcpy

cdef extern from *:
    """
    // Above any route's cost: 1e8 cells * 1154 a step * a weight of 103 is 1.2e13.
    static const long long INFINITE = 1LL << 44;
    """
    const int64_t INFINITE

cdef enum:
    # Step lengths. 1154 / 816 is the square root of two to 2 parts in a million, and a weight
    # rounded to this scale is off by at most 0.13%.
    STRAIGHT = 816
    DIAGONAL = 1154

cdef enum:
    # The straight moves. North is towards higher rows.
    EAST, WEST, NORTH, SOUTH


cdef struct Moves:
    const uint8_t* costs
    int stride
    int count  # 4 or 8. Moves 0 to 3 are straight, 4 to 7 diagonal.
    int dx[8]
    int dy[8]
    int offset[8]
    # A cell's share of a straight [0] or diagonal [1] step, by its cost; 0 if it is blocked.
    int32_t share[2][256]
    # With one bit a move: by which straight neighbours are passable, the moves that cut no corner.
    uint8_t allowed[16]


cdef inline bint passable(const Moves* moves, int cell) noexcept nogil:
    return moves.share[0][moves.costs[cell]] != 0


cdef inline bint is_open_floor(const Moves* moves, int cell) noexcept nogil:
    """Whether the cell and its eight neighbours all cost nothing extra."""
    cdef const uint8_t* row = moves.costs + cell - 1
    return not (_any_of_3(row - moves.stride) | _any_of_3(row) | _any_of_3(row + moves.stride))


cdef inline int _any_of_3(const uint8_t* costs) noexcept nogil:
    cdef uint16_t pair
    memcpy(&pair, costs, 2)
    return pair | costs[2]


cdef inline int64_t step_cost(const Moves* moves, int cell, int move) noexcept nogil:
    """Length times the mean weight of both cells; INFINITE if blocked or cutting a corner."""
    cdef int neighbour = cell + moves.offset[move]
    cdef int32_t here = moves.share[move >= 4][moves.costs[cell]]
    cdef int32_t there = moves.share[move >= 4][moves.costs[neighbour]]
    if here == 0 or there == 0:
        return INFINITE
    if move >= 4 and not (
        passable(moves, cell + moves.dx[move]) and passable(moves, neighbour - moves.dx[move])
    ):
        return INFINITE
    return here + there
