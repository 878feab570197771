"""IDA* (Korf, 1985) with a transposition table (Reinefeld and Marsland, 1994).

Graded costs give nearly every cell an f of its own, so the threshold rises by a margin that keeps
the iterations growing, and the last one goes on as branch and bound (Sarkar et al., 1991).
"""

from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.stdlib cimport calloc, free
from libcpp.vector cimport vector

from astar_planner.search.heuristics.metrics cimport OCTILE, Heuristic, heuristic_to
from astar_planner.search.core.kernel cimport Kernel, estimate_at
from astar_planner.search.core.moves cimport INFINITE, STRAIGHT, step_cost
from astar_planner.search.core.space cimport SearchSpace
from astar_planner.search.core.stop cimport EXHAUSTED, FOUND, PAUSED, POLL_EVERY, Outcome, Stop

cdef enum:
    PROBES = 8  # slots that a cell may take in the table
    NO_CELL = 0  # a corner of the padding


cdef struct Visit:
    int64_t g
    int32_t cell
    uint32_t iteration


cdef struct Frame:
    int64_t g
    int32_t cell
    uint32_t moves_left  # four bits each, the next one lowest; see `ordered_moves`


cdef class IterativeDeepening(Kernel):
    """A quarter of `search_memory_mb` is for the stack and the route, and the rest for the table.

    A full table only makes the search repeat itself. A full stack ends it.
    """

    method = "IDA*"

    cdef Visit* table
    cdef size_t slots, deepest
    cdef vector[Frame] stack
    cdef uint32_t iteration
    cdef int64_t best, least_cut  # the cheapest route so far, and the lowest f past the threshold
    cdef Heuristic h

    def __init__(self, SearchSpace space):
        super().__init__(space)
        budget = space.settings.search_memory_mb * 1e6
        self.slots = min(int(0.75 * budget / sizeof(Visit)), space.size)
        self.deepest = min(int(0.25 * budget / (sizeof(Frame) + sizeof(int))), space.size)
        self.stack.reserve(self.deepest)
        self.route.reserve(self.deepest)

    def __dealloc__(self):
        free(self.table)

    @property
    def reserved_bytes(self):
        """All the memory that the search works in."""
        return (
            self.slots * sizeof(Visit)
            + self.stack.capacity() * sizeof(Frame)
            + self.route.capacity() * sizeof(int)
        )

    def touched(self):
        cdef vector[int] cells
        cdef size_t slot
        for slot in range(self.slots if self.table else 0):
            if self.table[slot].cell != NO_CELL:
                cells.push_back(self.table[slot].cell)
        return self.space.cells_of(cells)

    cdef int begin(self) except -1:
        free(self.table)
        self.table = <Visit*>calloc(self.slots, sizeof(Visit))
        if self.table == NULL:
            raise MemoryError()
        self.h = heuristic_to(self.space, self.goal, OCTILE)
        self.iteration, self.best = 0, INFINITE
        return Kernel.begin(self)

    cdef Outcome run(self, Stop stop) noexcept nogil:
        cdef int64_t threshold = estimate_at(&self.h, self.moves, self.start)
        cdef int64_t before, work, last_work = 0, margin = STRAIGHT // 8
        cdef Outcome outcome
        while True:
            before = self.expansions
            outcome = self.deepen(threshold, stop)
            if outcome != EXHAUSTED or self.least_cut == INFINITE:
                return outcome
            work = self.expansions - before
            if 4 * work < 5 * last_work:
                margin = min(2 * margin, <int64_t>4 * self.space.dearest_step)
            elif work > 2 * last_work:
                margin = margin // 2 + 1
            threshold, last_work = self.least_cut + margin, work

    cdef object answer(self, Outcome outcome):
        return self.out_of_memory() if outcome == PAUSED else Kernel.answer(self, outcome)

    cdef Outcome deepen(self, int64_t threshold, Stop stop) noexcept nogil:
        """Depth first through every cell with f up to the threshold. PAUSED: the stack is full."""
        cdef int move, cell = self.start
        cdef int64_t f, g = 0, steps = 0
        cdef Frame* top
        self.iteration += 1
        self.least_cut = INFINITE
        self.stack.clear()
        while True:
            if steps % POLL_EVERY == 0 and stop.is_due():
                return stop.reason()
            steps += 1
            f = g + estimate_at(&self.h, self.moves, cell)
            if f < self.best and self.is_worth_a_visit(cell, g, f <= threshold):
                if f > threshold:
                    self.least_cut = min(self.least_cut, f)
                elif self.stack.size() == self.deepest:
                    return PAUSED
                elif cell == self.goal:
                    self.keep_route(g)
                else:
                    self.stack.push_back(Frame(g, cell, self.ordered_moves(cell)))
                    self.expansions += 1
            while self.stack.size() and self.stack.back().moves_left == 0:
                self.stack.pop_back()
            if self.stack.empty():
                return FOUND if self.best < INFINITE else EXHAUSTED
            top = &self.stack.back()
            move, top.moves_left = top.moves_left & 7, top.moves_left >> 4
            cell = top.cell + self.moves.offset[move]
            g = top.g + step_cost(self.moves, top.cell, move)

    cdef uint32_t ordered_moves(self, int cell) noexcept nogil:
        """The allowed moves by rising f, each as 8 + its number."""
        cdef int64_t[8] ranked
        cdef int64_t rank
        cdef int move, at, count = 0
        cdef uint32_t packed = 0
        for move in range(self.moves.count):
            rank = step_cost(self.moves, cell, move)
            if rank == INFINITE:
                continue
            rank = 8 * (rank + estimate_at(&self.h, self.moves, cell + self.moves.offset[move]))
            at, count = count, count + 1
            while at > 0 and ranked[at - 1] < rank:
                ranked[at], at = ranked[at - 1], at - 1
            ranked[at] = rank + move
        for at in range(count):
            packed = packed << 4 | 8 | ranked[at] & 7
        return packed

    cdef bint is_worth_a_visit(self, int cell, int64_t g, bint remember) noexcept nogil:
        """Not if a cheaper way here is known, or this iteration has come as cheaply before."""
        cdef Visit* visit
        cdef size_t probe, home = cell
        if self.slots < <size_t>self.moves.stride * (self.space.grid.height + 2):
            home = (<uint32_t>cell * 2654435761U) * self.slots >> 32  # Knuth's multiplicative hash
        for probe in range(<size_t>PROBES):
            visit = &self.table[(home + probe) % self.slots]
            if visit.cell == cell and g + (visit.iteration == self.iteration) > visit.g:
                return False
            if visit.cell == cell or visit.cell == NO_CELL:
                break
        # With every slot taken, the last gives way: recent cells are the likeliest to come again.
        if remember:
            visit[0] = Visit(g, cell, self.iteration)
        return True

    cdef void keep_route(self, int64_t cost) noexcept nogil:
        cdef Frame frame
        self.best = cost
        self.route.clear()
        for frame in self.stack:
            self.route.push_back(frame.cell)
        self.route.push_back(self.goal)
