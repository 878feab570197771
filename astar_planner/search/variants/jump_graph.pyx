"""Jump points and the jumps between them, block-based and pruned (Harabor and Grastien, 2014).

A straight jump reads 56 cells at a time from a bitmap. A diagonal is only walked, so every jump
point ends a straight jump. As no step may cut a corner, a neighbour is forced only beside such a
jump, just past a blocked cell. With four neighbours, walks up and down replace the diagonals.
"""

cimport cython
from libc.stdint cimport uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy

from astar_planner.search.core.moves cimport DIAGONAL, EAST, NORTH, SOUTH, STRAIGHT, WEST, passable

cdef extern from *:
    int __builtin_ctzll(unsigned long long) nogil

cdef enum:
    BLOCK = 56  # eight bytes hold at least 57 bits from any bit on: this cell and 56 more


@cython.final
cdef class JumpGraph:
    """A point's scan does not depend on the goal, so it is kept until a cell opens or closes."""

    def __init__(self, SearchSpace space not None):
        self.space, self.moves, self.revision = space, &space.moves, -1
        cdef int64_t last = space.size - 1, wide = self.moves.stride, high = space.grid.height + 2
        cdef size_t size = last // 8 + 9
        self.bitmaps.resize(4 * size)
        self.lanes[<int>EAST] = Lanes(&self.bitmaps[0], 0, 1, wide, wide)
        self.lanes[<int>WEST] = Lanes(&self.bitmaps[size], last, -1, -wide, wide)
        self.lanes[<int>NORTH] = Lanes(&self.bitmaps[2 * size], 0, high, 1, high)
        self.lanes[<int>SOUTH] = Lanes(&self.bitmaps[3 * size], last, -high, -1, high)
        self.is_weighted.resize(space.size)
        self.points.resize(START + 1)
        self.newest_at = <int32_t*>calloc(space.size, sizeof(int32_t))
        if self.newest_at == NULL:
            raise MemoryError()

    def __dealloc__(self):
        free(self.newest_at)

    cdef int note_changes(self) except -1:
        if self.revision != self.space.grid.revision:
            for top, left, bottom, right in self.space.grid.changes_since(self.revision):
                self.stale.push_back(Box(top, left, bottom, right))
            self.revision = self.space.grid.revision
        return 0

    cdef bint refresh(self, Stop stop) noexcept nogil:
        """Copy the noted changes into the bitmaps. Returns False if it was stopped."""
        cdef Box* box
        cdef int col
        while self.stale.size():
            box = &self.stale.back()
            while box.top < box.bottom:
                if stop.is_due():
                    return False
                for col in range(box.left, box.right):
                    copy_cell(self, col + 1, box.top + 1)
                box.top += 1
            self.stale.pop_back()
        return True

    cdef void place_start(self, int cell) noexcept nogil:
        self.points[START] = unscanned(self.moves, cell, EAST, START)

    cdef void scan(self, int index) noexcept nogil:
        """Append the point's edges. They may lead to new points."""
        cdef const Moves* moves = self.moves
        cdef JumpPoint point = self.points[index]  # a copy, since `points` may move
        cdef int move, dx = moves.dx[point.move], dy = moves.dy[point.move]
        self.seen, point.first_edge = point.seen, self.edges.size()
        if index == START:
            for move in range(moves.count):
                follow(self, point.x, point.y, moves.dx[move], moves.dy[move])
        else:
            follow(self, point.x, point.y, dx, dy)
            for move in range(4):
                if is_forced(moves, point.cell, point.move, move):
                    follow(self, point.x, point.y, moves.dx[move], moves.dy[move])
                    if moves.count == 8:
                        follow(self, point.x, point.y, dx + moves.dx[move], dy + moves.dy[move])
        point.edge_count, point.seen = self.edges.size() - point.first_edge, self.seen
        self.points[index] = point

    cdef void scan_all(self) noexcept nogil:
        cdef const Moves* moves = self.moves
        cdef int row, cell, move, side, index, width = self.space.grid.width
        for row in range(self.space.grid.height):
            for cell in range(self.space.index(row, 0), self.space.index(row, width)):
                for move in range(moves.count // 2 if passable(moves, cell) else 0):
                    side = move ^ 2
                    if passable(moves, cell - moves.offset[move]) and (
                        is_forced(moves, cell, move, side) or is_forced(moves, cell, move, side ^ 1)
                    ):
                        index = point_at(self, cell, move)
                        if self.points[index].edge_count == UNSCANNED:
                            self.scan(index)


cdef inline bint is_forced(const Moves* moves, int cell, int arrival, int move) noexcept nogil:
    """Whether `move` turns off to a neighbour that the last cell had no way to."""
    cdef int neighbour = cell + moves.offset[move]
    return (
        move >> 1 != arrival >> 1
        and passable(moves, neighbour)
        and not passable(moves, neighbour - moves.offset[arrival])
    )


cdef void follow(JumpGraph graph, int x, int y, int dx, int dy) noexcept nogil:
    """Jump, or else walk until blocked with two jumps from every cell."""
    cdef const Moves* moves = graph.moves
    cdef int across = WEST if dx < 0 else EAST, along = SOUTH if dy < 0 else NORTH
    if dy == 0 or dx == 0 and moves.count == 8:
        jump(graph, x, y, along if dy else across, 0)
        return
    cdef int cell = y * moves.stride + x, up = dy * moves.stride
    cdef int64_t cost = 0
    while passable(moves, cell + dx) & passable(moves, cell + up) & passable(moves, cell + dx + up):
        cell, x, y, cost = cell + dx + up, x + dx, y + dy, cost + (DIAGONAL if dx else STRAIGHT)
        jump(graph, x, y, across, cost)
        jump(graph, x, y, along if dx else WEST, cost)


cdef inline void jump(JumpGraph graph, int x, int y, int move, int64_t cost) noexcept nogil:
    """Go straight to a wall or a cell with a forced neighbour, and add an edge to the latter."""
    cdef const Lanes* lanes = &graph.lanes[move]
    cdef uint64_t ahead, left, right, stops
    cdef int64_t first = bit_at(lanes, x, y), bit = first
    while True:  # the padding ends every lane
        ahead = block_at(lanes, bit)
        left, right = block_at(lanes, bit - lanes.beside), block_at(lanes, bit + lanes.beside)
        stops = (~ahead | left & ~(left << 1) | right & ~(right << 1)) & ((2ULL << BLOCK) - 2)
        if stops:
            break
        bit += BLOCK
    cdef int64_t steps = bit + __builtin_ctzll(stops) - first
    x, y = x + steps * graph.moves.dx[move], y + steps * graph.moves.dy[move]
    cdef Box seen = graph.seen
    graph.seen = Box(min(seen.top, y), min(seen.left, x), max(seen.bottom, y), max(seen.right, x))
    cdef int cell = y * graph.moves.stride + x
    if ahead & stops & -stops:
        graph.edges.push_back(Edge(cost + steps * STRAIGHT, cell, point_at(graph, cell, move)))


cdef int point_at(JumpGraph graph, int cell, int move) noexcept nogil:
    cdef int index, newest = graph.newest_at[cell]
    if <size_t>newest >= graph.points.size() or graph.points[newest].cell != cell:
        newest = START
    index = newest
    while index != START and graph.points[index].move != move:
        index = graph.points[index].sibling
    if index == START:
        index = graph.newest_at[cell] = graph.points.size()
        graph.points.push_back(unscanned(graph.moves, cell, move, newest))
    return index


cdef inline JumpPoint unscanned(const Moves* moves, int cell, int move, int sibling) noexcept nogil:
    cdef int x = cell % moves.stride, y = cell // moves.stride
    return JumpPoint(cell, x, y, move, sibling, 0, UNSCANNED, Box(y, x, y, x))


cdef inline void copy_cell(JumpGraph graph, int x, int y) noexcept nogil:
    cdef int move, cell = y * graph.moves.stride + x
    cdef bint weighted = graph.moves.share[0][graph.moves.costs[cell]] > STRAIGHT // 2
    cdef int64_t bit
    graph.weighted_cells += weighted - <bint>graph.is_weighted[cell]
    graph.is_weighted[cell] = weighted
    if passable(graph.moves, cell) != <bint>(graph.bitmaps[cell >> 3] >> (cell & 7) & 1):
        for move in range(4):
            bit = bit_at(&graph.lanes[move], x, y)
            graph.lanes[move].bits[bit >> 3] ^= 1 << (bit & 7)
        graph.points.resize(START + 1)
        graph.edges.clear()


cdef inline int64_t bit_at(const Lanes* lanes, int x, int y) noexcept nogil:
    return lanes.origin + x * lanes.per_x + y * lanes.per_y


cdef inline uint64_t block_at(const Lanes* lanes, int64_t bit) noexcept nogil:
    """Little-endian. The bitmap ends in eight spare bytes."""
    cdef uint64_t block
    memcpy(&block, lanes.bits + (bit >> 3), 8)
    return block >> (bit & 7)
