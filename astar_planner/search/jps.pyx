"""Jump point search (Harabor and Grastien, 2011), block-based and pruned as in their 2014 paper.

A straight jump reads 56 cells at a time from a bitmap. A diagonal is walked rather than queued,
so only the ends of straight jumps enter the queue. As no step may cut a corner, a neighbour is
forced only beside a straight jump, just past a blocked cell. With four neighbours, walks up and
down take the place of the diagonals.
"""

cimport cython
from libc.stdint cimport INT32_MAX, int64_t, uint8_t, uint64_t
from libc.stdlib cimport abs
from libc.string cimport memcpy
from libcpp cimport bool
from libcpp.algorithm cimport reverse
from libcpp.vector cimport vector

from astar_planner.costmap.cost_grid cimport Box
from astar_planner.search.heuristic cimport OCTILE, Heuristic, estimate, heuristic_to
from astar_planner.search.kernel cimport Kernel
from astar_planner.search.labels cimport LabelStore, g_of, improves, is_closed, set_label
from astar_planner.search.moves cimport DIAGONAL, STRAIGHT, passable
from astar_planner.search.queues cimport Entry, Heap
from astar_planner.search.space cimport SearchSpace
from astar_planner.search.stop cimport EXHAUSTED, FOUND, Outcome, Stop

cdef extern from *:
    int __builtin_ctzll(unsigned long long) nogil

cdef enum:
    BLOCK = 56  # eight bytes hold at least 57 bits from any bit on: this cell and 56 more
    POLL_EVERY = 8  # one expansion may scan much of the map

NOTE = (
    "JPS needs uniform costs, so it ignores inflation and terrain: this is the shortest route, "
    "not the cheapest. Use astar to weigh them, or set cost_weight to 0."
)


cdef struct Lanes:
    # The padded grid as one bit a cell, set if passable, and laid out along one straight move.
    uint8_t* bits
    int64_t origin, per_x, per_y  # (x, y) is bit origin + x * per_x + y * per_y
    int64_t beside  # from a bit to the one beside it in the next lane
    int64_t goal


cdef inline int64_t bit_at(const Lanes* lanes, int x, int y) noexcept nogil:
    return lanes.origin + x * lanes.per_x + y * lanes.per_y


cdef inline uint64_t block_at(const Lanes* lanes, int64_t bit) noexcept nogil:
    """Little-endian. The bitmap ends in eight spare bytes."""
    cdef uint64_t block
    memcpy(&block, lanes.bits + (bit >> 3), 8)
    return block >> (bit & 7)


cdef inline int jump(const Lanes* lanes, int64_t first) noexcept nogil:
    """How far ahead the goal or a cell with a forced neighbour lies; 0 if a wall comes first."""
    cdef uint64_t ahead, left, right, stops
    cdef int64_t bit = first
    while True:  # the padding ends every lane
        ahead = block_at(lanes, bit)
        left, right = block_at(lanes, bit - lanes.beside), block_at(lanes, bit + lanes.beside)
        stops = (~ahead | left & ~(left << 1) | right & ~(right << 1)) & ((2ULL << BLOCK) - 2)
        if stops:
            break
        bit += BLOCK
    cdef int offset = __builtin_ctzll(stops)
    if first < lanes.goal <= bit + offset:
        return lanes.goal - first
    return bit + offset - first if ahead >> offset & 1 else 0


cdef inline int sign(int value) noexcept nogil:
    return (value > 0) - (value < 0)


@cython.final
cdef class JumpPoints(Kernel):
    method = "JPS"
    honours_costs = False

    cdef Heap open
    cdef Heuristic h
    cdef vector[uint8_t] bitmaps
    cdef Lanes lanes[4]  # by straight move
    cdef vector[bool] is_weighted  # by cell: passable, at a weight above 1
    cdef int64_t weighted_cells, revision
    cdef vector[Box] stale  # where the bitmaps lag behind the costs

    def __init__(self, SearchSpace space):
        super().__init__(space)
        self.store, self.open = LabelStore(space.size), Heap()
        self.keep_parents(space.size)
        cdef int64_t last = space.size - 1, wide = self.moves.stride, high = space.grid.height + 2
        cdef size_t size = last // 8 + 9
        self.bitmaps.resize(4 * size)
        self.lanes[0] = Lanes(&self.bitmaps[0], 0, 1, wide, wide, 0)
        self.lanes[1] = Lanes(&self.bitmaps[size], last, -1, -wide, wide, 0)
        self.lanes[2] = Lanes(&self.bitmaps[2 * size], 0, high, 1, high, 0)
        self.lanes[3] = Lanes(&self.bitmaps[3 * size], last, -high, -1, high, 0)
        self.is_weighted.resize(space.size)
        self.revision = -1

    def prepare(self):
        cdef Stop never = Stop()
        self.begin()
        with nogil:
            self.refresh(never)

    cdef int begin(self) except -1:
        if self.revision != self.space.grid.revision:
            for top, left, bottom, right in self.space.grid.changes_since(self.revision):
                self.stale.push_back(Box(top, left, bottom, right))
            self.revision = self.space.grid.revision
        return Kernel.begin(self)

    cdef Outcome run(self, Stop stop) noexcept nogil:
        cdef int move, cell
        if not self.refresh(stop):
            return stop.reason()
        self.h = heuristic_to(self.space, self.goal, OCTILE)
        self.h.landmark_count = 0  # they are measured on the weights
        for move in range(4):
            self.lanes[move].goal = bit_at(&self.lanes[move], self.h.x, self.h.y)
        self.open.entries.clear()
        self.reach(self.start, self.start % self.moves.stride, self.start // self.moves.stride, 0)
        while self.open.entries.size():
            cell = self.open.pop().cell
            if cell == self.goal:
                self.trace()
                return FOUND
            if is_closed(self.store.labels, cell):
                continue
            self.expansions += 1
            if self.expansions % POLL_EVERY == 0 and stop.is_due():
                return stop.reason()
            self.expand(cell)
        return EXHAUSTED

    cdef object answer(self, Outcome outcome):
        if outcome != FOUND or self.weighted_cells == 0:
            return Kernel.answer(self, outcome)
        route = self.found(1)
        # No route costs less than the shortest one's length.
        length = g_of(self.store.labels, self.goal) / <double>STRAIGHT
        return route._replace(bound=route.cost / length if length else 1.0, note=NOTE)

    cdef void expand(self, int cell) noexcept nogil:
        cdef int stride = self.moves.stride, x = cell % stride, y = cell // stride
        cdef int64_t g = g_of(self.store.labels, cell)
        cdef int move, side, dx = x - self.parents[cell] % stride
        cdef int dy = y - self.parents[cell] // stride
        set_label(self.store.labels, cell, g, True)
        if cell == self.start:
            for move in range(self.moves.count):
                self.follow(cell, x, y, self.moves.dx[move], self.moves.dy[move], g)
        elif self.moves.count == 4 or abs(dx) > abs(dy):  # it came by a jump along its row
            dx = sign(dx)
            self.follow(cell, x, y, dx, 0, g)
            for side in range(-1, 2, 2):
                if self.is_forced(cell + side * stride, dx):
                    self.follow(cell, x, y, 0, side, g)
                    if self.moves.count == 8:
                        self.follow(cell, x, y, dx, side, g)
        else:
            dy = sign(dy)
            self.follow(cell, x, y, 0, dy, g)
            for side in range(-1, 2, 2):
                if self.is_forced(cell + side, dy * stride):
                    self.follow(cell, x, y, side, 0, g)
                    self.follow(cell, x, y, side, dy, g)

    cdef inline bint is_forced(self, int neighbour, int forward) noexcept nogil:
        return passable(self.moves, neighbour) and not passable(self.moves, neighbour - forward)

    cdef void follow(self, int parent, int x, int y, int dx, int dy, int64_t g) noexcept nogil:
        if dy and (dx or self.moves.count == 4):
            self.walk(parent, x, y, dx, dy, g)
        else:
            self.jump_from(parent, x, y, dx, dy, g)

    cdef void walk(self, int parent, int x, int y, int dx, int dy, int64_t g) noexcept nogil:
        """Step on until blocked, with two straight jumps from every cell."""
        cdef int cell = parent, along = dy * self.moves.stride
        while (
            passable(self.moves, cell + dx)
            and passable(self.moves, cell + along)
            and passable(self.moves, cell + dx + along)
        ):
            cell, x, y, g = cell + dx + along, x + dx, y + dy, g + (DIAGONAL if dx else STRAIGHT)
            if cell == self.goal:
                self.reach(parent, x, y, g)
                return
            self.jump_from(parent, x, y, dx or 1, 0, g)
            self.jump_from(parent, x, y, 0 if dx else -1, dy if dx else 0, g)

    cdef inline void jump_from(
        self, int parent, int x, int y, int dx, int dy, int64_t g
    ) noexcept nogil:
        cdef const Lanes* lanes = &self.lanes[(dx < 0) if dx else 2 + (dy < 0)]
        cdef int steps = jump(lanes, bit_at(lanes, x, y))
        if steps:
            self.reach(parent, x + steps * dx, y + steps * dy, g + <int64_t>steps * STRAIGHT)

    cdef void reach(self, int parent, int x, int y, int64_t g) noexcept nogil:
        cdef int cell = y * self.moves.stride + x
        cdef int64_t h
        if improves(self.store.labels, cell, g):
            set_label(self.store.labels, cell, g, False)
            self.parents[cell], h = parent, estimate(&self.h, cell, x, y)
            self.open.push(Entry(g + h, min(h, <int64_t>INT32_MAX), cell))

    cdef void trace(self) noexcept nogil:
        """Back from the goal: to each parent a straight jump first, then the walk."""
        cdef int stride = self.moves.stride, cell = self.goal, parent, dx, dy, across, along
        self.route.push_back(cell)
        while cell != self.start:
            parent = self.parents[cell]
            dx, dy = parent % stride - cell % stride, parent // stride - cell // stride
            while cell != parent:
                if self.moves.count == 4:
                    across, along = sign(dx), 0 if dx else sign(dy)
                else:
                    across, along = sign(dx) * (abs(dx) >= abs(dy)), sign(dy) * (abs(dy) >= abs(dx))
                cell, dx, dy = cell + across + along * stride, dx - across, dy - along
                self.route.push_back(cell)
        reverse(self.route.begin(), self.route.end())

    cdef bint refresh(self, Stop stop) noexcept nogil:
        """Copy the stale cells into the bitmaps. Returns False if it was stopped."""
        cdef Box* box
        cdef int col
        while self.stale.size():
            box = &self.stale.back()
            while box.top < box.bottom:
                if stop.is_due():
                    return False
                for col in range(box.left, box.right):
                    self.copy_cell(col + 1, box.top + 1)
                box.top += 1
            self.stale.pop_back()
        return True

    cdef inline void copy_cell(self, int x, int y) noexcept nogil:
        cdef int move, cell = y * self.moves.stride + x
        cdef bint weighted = self.moves.share[0][self.moves.costs[cell]] > STRAIGHT // 2
        cdef int64_t bit
        self.weighted_cells += weighted - <bint>self.is_weighted[cell]
        self.is_weighted[cell] = weighted
        if passable(self.moves, cell) != <bint>(block_at(&self.lanes[0], cell) & 1):
            for move in range(4):
                bit = bit_at(&self.lanes[move], x, y)
                self.lanes[move].bits[bit >> 3] ^= 1 << (bit & 7)
