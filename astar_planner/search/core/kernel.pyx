"""What the searches with a loop of their own have in common."""

from libc.stdlib cimport abs, free, malloc
from libcpp.algorithm cimport reverse

from astar_planner.search.core.base cimport found
from astar_planner.search.core.labels cimport is_touched
from astar_planner.search.core.line_of_sight cimport line_cost
from astar_planner.search.core.moves cimport STRAIGHT, passable, step_cost
from astar_planner.search.core.space cimport SearchSpace
from astar_planner.search.core.stop cimport EXHAUSTED, FOUND, PAUSED, status_of

from astar_planner.maps.grid import centres_of
from astar_planner.search.core.route import Route


cdef class Kernel(Search):
    """A subclass names its `method` and writes `run`, which fills `route` without the GIL.

    `begin` and `answer` come before and after it, with the GIL.
    """

    def __init__(self, SearchSpace space):
        super().__init__(space)
        self.moves = &space.moves

    def __dealloc__(self):
        free(self.parents)

    def find(self, start, goal, Stop stop not None):
        cdef Outcome outcome = EXHAUSTED
        self.start, self.goal = self.space.index_at(start), self.space.index_at(goal)
        self.expansions = 0
        if stop.is_due():
            outcome = stop.reason()
        elif passable(self.moves, self.start) and passable(self.moves, self.goal):
            self.begin()
            with nogil:
                outcome = self.run(stop)
            return self.answer(outcome)
        return Kernel.answer(self, outcome)

    def touched(self):
        cdef vector[int] cells
        cdef int cell
        if self.store is not None:
            for cell in range(<int>self.store.size):
                if is_touched(self.store.labels, cell):
                    cells.push_back(cell)
        return self.space.cells_of(cells)

    cdef int keep_parents(self, size_t count) except -1:
        """Never cleared: a parent is read only where this search has written a label."""
        self.parents = <int32_t*>malloc(count * sizeof(int32_t))
        if self.parents == NULL:
            raise MemoryError()
        return 0

    cdef int begin(self) except -1:
        self.route.clear()
        if self.store is not None:
            self.store.forget()
        return 0

    cdef Outcome run(self, Stop stop) noexcept nogil:
        """Both ends are passable."""
        return EXHAUSTED

    cdef void trace_parents(self) noexcept nogil:
        self.route.push_back(self.goal)
        while self.route.back() != self.start:
            self.route.push_back(self.parents[self.route.back()])
        reverse(self.route.begin(), self.route.end())

    cdef object answer(self, Outcome outcome):
        if outcome == FOUND:
            return self.found_by_steps(1)
        return Route(status_of(outcome), self.method, self.expansions)

    cdef object found_by_steps(self, double bound):
        """The answer when `route` is a chain of steps."""
        cdef double cost = _cost_of_steps(self.moves, self.route) / <double>STRAIGHT
        cells = self.space.cells_of(self.route)
        return found(self.method, self.expansions, cells, cost, False, bound)

    cdef object found_at_any_angle(self, double bound):
        """The answer when `route` holds corners, each in sight of the next."""
        cdef const Moves* moves = self.moves
        cdef vector[int] chain = vector[int](1, self.start)
        cdef double cost = 0
        cdef size_t at
        cdef int worst
        for at in range(1, self.route.size()):
            worst = 255
            cost += line_cost(
                moves, centre_of(moves, chain.back()), centre_of(moves, self.route[at]), &worst
            )
            _step_along_line(moves, chain, self.route[at])
        cells, corners = self.space.cells_of(chain), centres_of(self.space.cells_of(self.route))
        return Route(
            status_of(FOUND), self.method, self.expansions, cells, cost, False, bound, corners
        )

    cdef object out_of_memory(self):
        reason = (
            f"{self.method} ran out of memory at {self.space.settings.search_memory_mb:g} MB; "
            "a path may still exist. Raise search_memory_mb."
        )
        return Route(status_of(PAUSED), self.method, self.expansions, reason=reason)


cdef int64_t _cost_of_steps(const Moves* moves, const vector[int]& chain) noexcept nogil:
    cdef int64_t total = 0
    cdef size_t at
    cdef int move = 0
    for at in range(1, chain.size()):
        while moves.offset[move] != chain[at] - chain[at - 1]:
            move = (move + 1) & 7
        total += step_cost(moves, chain[at - 1], move)
    return total


cdef void _step_along_line(const Moves* moves, vector[int]& chain, int end) noexcept nogil:
    """Extend the chain by allowed steps, through cells that the clear line to `end` touches."""
    cdef int cell = chain.back(), stride = moves.stride
    cdef int64_t dx = end % stride - cell % stride, dy = end // stride - cell // stride
    cdef int across = 1 if dx > 0 else -1, along = stride if dy > 0 else -stride
    cdef int step, last_step = 0
    dx, dy = abs(dx), abs(dy)
    cdef int64_t error = dx - dy  # above 0 if the line leaves this cell by a side
    while cell != end:
        step = across if error > 0 else along
        error += -2 * dy if error > 0 else 2 * dx
        cell += step
        if moves.count == 8 and last_step not in (0, step) and passable(moves, cell - last_step):
            chain.pop_back()  # two steps round a corner make one diagonal
            step = 0
        chain.push_back(cell)
        last_step = step
