"""ARA* (Likhachev, Gordon and Thrun, 2003): a bounded route at once, then ever better ones."""

from libc.stdint cimport INT32_MAX, int64_t, uint8_t
from libcpp.vector cimport vector

from astar_planner.search.heuristics.metrics cimport OCTILE, Heuristic, heuristic_to
from astar_planner.search.core.kernel cimport Kernel, estimate_at
from astar_planner.search.core.labels cimport (
    Labels, LabelStore, g_of, improves, is_closed, is_touched, set_label,
)
from astar_planner.search.core.moves cimport INFINITE, STRAIGHT, step_cost
from astar_planner.search.core.queues cimport Entry, Heap
from astar_planner.search.core.space cimport SearchSpace
from astar_planner.search.core.stop cimport EXHAUSTED, FOUND, POLL_EVERY, Outcome, Stop

from astar_planner.status import Status

cdef enum:
    # Weights are in these parts.
    ONE = 1024
    FIRST_WEIGHT = 3 * ONE
    LEAST_EXCESS = ONE // 10  # a weight nearer to 1 is not worth a round of its own


cdef class Anytime(Kernel):
    """Searches from the goal in rounds, each with half the last one's excess weight.

    The first weight is `heuristic_weight` if that is above 1. A cell's closed flag says that its
    neighbours know its present g, and `closed_in` holds the paper's CLOSED of each round.
    """

    method = "ARA*"
    uses_landmarks = True

    cdef Heap open
    cdef vector[int] inconsistent  # the paper's INCONS, joined by OPEN between rounds
    cdef vector[uint8_t] closed_in
    cdef uint8_t round
    cdef int64_t weight, least  # `least` is a lower bound on any route's cost
    cdef Heuristic h

    def __init__(self, SearchSpace space):
        super().__init__(space)
        self.store, self.open = LabelStore(space.size), Heap()
        self.closed_in.resize(space.size)

    def find(self, start, goal, Stop stop not None):
        best = None
        for route in self.improvements(start, goal, stop):
            if route.status is Status.TIMED_OUT and best is not None:
                note = "Time ran out while it was being improved: raise time_limit_s for more."
                return best._replace(expansions=route.expansions, note=note)
            best = route
        return best

    def improvements(self, start, goal, Stop stop not None):
        """Yield each round's Route, ending with the cheapest one or with a failure.

        The costs must not change, nor another search start, between two of them.
        """
        cdef Outcome outcome
        best = Kernel.find(self, start, goal, stop)
        yield best
        while best.status is Status.OK and best.bound > 1:
            excess = (min(self.weight, int(best.bound * ONE)) - ONE) // 2
            self.weight = ONE + (excess if excess >= LEAST_EXCESS else 0)
            with nogil:
                outcome = self.run(stop)
            route = self.answer(outcome)
            if outcome == FOUND and route.cost > best.cost:
                bound = max(route.bound * best.cost / route.cost, 1)
                route = best._replace(expansions=route.expansions, bound=bound)
            best = route
            yield best

    cdef int begin(self) except -1:
        Kernel.begin(self)
        asked = self.space.settings.heuristic_weight
        self.weight, self.round = int(asked * ONE) if asked > 1 else FIRST_WEIGHT, 0
        self.h = heuristic_to(self.space, self.start, OCTILE)
        self.open.entries.clear()
        self.inconsistent.assign(1, self.goal)
        set_label(self.store.labels, self.goal, 0, False)
        self.closed_in[self.goal] = 0
        return 0

    cdef Outcome run(self, Stop stop) noexcept nogil:
        """One round: the paper's ImprovePath."""
        cdef Labels labels = self.store.labels
        cdef int cell
        self.round += 1
        while self.inconsistent.size():
            if self.inconsistent.size() % POLL_EVERY == 0 and stop.is_due():
                return stop.reason()
            self.push(self.inconsistent.back())
            self.inconsistent.pop_back()
        while self.open.entries.size():
            if self.open.entries[0].key >= ONE * g_of(labels, self.start):
                break
            if self.expansions % POLL_EVERY == 0 and stop.is_due():
                return stop.reason()
            cell = self.open.pop().cell
            if not is_closed(labels, cell) and self.closed_in[cell] != self.round:
                self.expand(cell)
        if g_of(labels, self.start) == INFINITE:
            return EXHAUSTED
        self.end_round()
        self.trace()
        return FOUND

    cdef object answer(self, Outcome outcome):
        if outcome != FOUND:
            return Kernel.answer(self, outcome)
        route = self.found_by_steps(self.weight / <double>ONE)
        cdef double proven = round(route.cost * STRAIGHT) / max(self.least, 1)
        return route._replace(bound=max(min(route.bound, proven), 1.0))

    cdef void expand(self, int cell) noexcept nogil:
        cdef Labels labels = self.store.labels
        cdef int64_t offer, g = g_of(labels, cell)
        cdef int move, neighbour
        set_label(labels, cell, g, True)
        self.closed_in[cell] = self.round
        self.expansions += 1
        for move in range(self.moves.count):
            neighbour, offer = cell + self.moves.offset[move], g + step_cost(self.moves, cell, move)
            if offer >= INFINITE or not improves(labels, neighbour, offer):
                continue
            if not is_touched(labels, neighbour):
                self.closed_in[neighbour] = 0  # left by an earlier search
            set_label(labels, neighbour, offer, False)
            if self.closed_in[neighbour] == self.round:
                self.inconsistent.push_back(neighbour)
            else:
                self.push(neighbour)

    cdef void push(self, int cell) noexcept nogil:
        cdef int64_t h = estimate_at(&self.h, self.moves, cell)
        cdef int64_t key = ONE * g_of(self.store.labels, cell) + self.weight * h
        self.open.push(Entry(key, min(h, <int64_t>INT32_MAX), cell))

    cdef void end_round(self) noexcept nogil:
        """Gather the inconsistent cells. The cheapest route passes one of them at its true g."""
        cdef Labels labels = self.store.labels
        cdef Entry entry
        cdef int64_t f
        cdef int cell
        for entry in self.open.entries:
            if not is_closed(labels, entry.cell):
                self.inconsistent.push_back(entry.cell)
        self.open.entries.clear()
        self.least = INFINITE
        for cell in self.inconsistent:
            f = g_of(labels, cell) + estimate_at(&self.h, self.moves, cell)
            self.least = min(self.least, f)

    cdef void trace(self) noexcept nogil:
        """Step to the best neighbour: its g may have fallen since it gave this cell its own."""
        cdef int move, best = 0, cell = self.start
        cdef int64_t cost, least
        self.route.assign(1, cell)
        while cell != self.goal:
            least = INFINITE
            for move in range(self.moves.count):
                cost = g_of(self.store.labels, cell + self.moves.offset[move])
                cost += step_cost(self.moves, cell, move)
                if cost < least:
                    least, best = cost, move
            cell += self.moves.offset[best]
            self.route.push_back(cell)
