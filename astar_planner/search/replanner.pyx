"""The default search: A* once, then the least work that still gives the cheapest route."""

from libc.stdint cimport INT64_MAX, SIZE_MAX, int64_t
from libcpp.vector cimport vector

from astar_planner.costmap.cost_grid cimport CostGrid
from astar_planner.search.astar cimport AStar, found
from astar_planner.search.core.base cimport Search
from astar_planner.search.detours cimport Detours
from astar_planner.search.dstar_lite cimport DStarLite
from astar_planner.search.guide cimport Tree
from astar_planner.search.heuristics.metrics cimport OCTILE
from astar_planner.search.core.labels cimport descend, g_of
from astar_planner.search.last_route cimport LastRoute
from astar_planner.search.core.moves cimport INFINITE, STRAIGHT, passable
from astar_planner.search.core.space cimport SearchSpace
from astar_planner.search.core.stop cimport EXHAUSTED, FOUND, PAUSED, Outcome, Stop, status_of

from astar_planner.search.core.route import Route

cdef enum:
    # A D* Lite expansion takes about as long as this many of A*'s.
    REPAIR_COST = 6
    # Below this a repair is over too soon to be worth abandoning.
    LEAST_BUDGET = 2000
    NO_CELL = -1


cdef class Replanner(Search):
    """Answers the same goal again in one of four ways, named by the route's `method`.

    "kept": no cost fell, none rose on the route, and the robot is on it; or there is still none.
    "Adaptive A*": no cost fell and the landmarks are the same, so earlier searches guide a detour.
    "D* Lite": anything else. It brings the tree up to date with every change so far.
    "A*": there is no tree, or D* Lite has done a fresh search's worth of work without finishing.

    Tests and benchmarks turn `shortcuts` (the first two) and `fallback` (the last) off.
    """

    cdef public bint shortcuts, fallback
    cdef AStar backward
    cdef Detours detours
    cdef DStarLite repairer
    cdef int goal

    cdef bint inherited
    cdef int64_t tree_revision, tree_landmarks  # the costs and heuristic that the tree stands on

    cdef vector[int] route
    cdef LastRoute last
    cdef str method
    cdef int cut_off_start  # where the last answer was NO_PATH from

    def __init__(self, SearchSpace space):
        super().__init__(space)
        self.backward, self.detours = AStar(space), Detours(space)
        self.repairer, self.last = DStarLite(space), LastRoute(space)
        self.shortcuts = self.fallback = True
        self.goal = NO_CELL

    @property
    def repairs(self):
        """Repairs rest on an exact tree, and on a heuristic that obeys the triangle inequality."""
        return self.backward.monotone and self.backward.metric == OCTILE

    @property
    def uses_landmarks(self):
        return self.backward.uses_landmarks

    def forget(self):
        self.goal = NO_CELL

    def touched(self):
        if self.method == "D* Lite":
            return self.space.cells_of(self.repairer.expanded)
        if self.method == "kept":
            return super().touched()
        return (self.detours.search if self.method == "Adaptive A*" else self.backward).touched()

    def find(self, start, goal, Stop stop not None):
        cdef CostGrid grid = self.space.grid
        cdef int here = self.space.index_at(start), there = self.space.index_at(goal)
        cdef bint ends_are_open = (
            passable(&self.space.moves, here) and passable(&self.space.moves, there)
        )
        if there != self.goal or not ends_are_open or not grid.remembers(self.tree_revision):
            return self._search(here, there, stop, 0)
        if self.shortcuts and grid.last_fall <= self.tree_revision:
            self.last.review()
            if self.last.advance_to(here):
                return self._answer(FOUND, "kept", 0, here)
            if self._is_cut_off(here):
                return self._answer(EXHAUSTED, "kept", 0, here)
            if self.tree_landmarks == self.space.landmark_revision:
                outcome = <Outcome>self.detours.find(here, self.last, stop)
                return self._answer(outcome, "Adaptive A*", self.detours.search.expansions, here)
        return self._repair(here, stop)

    cdef object _search(self, int start, int goal, Stop stop, int64_t wasted):
        cdef AStar search = self.backward
        cdef Outcome outcome
        cdef int64_t cost = INFINITE
        self.goal = NO_CELL
        search.begin(goal, start, NULL)
        with nogil:
            outcome = search.resume(stop, INT64_MAX)
            self.route.clear()
            if outcome == FOUND:
                cost = g_of(search.store.labels, start)
                search.trace(start, self.route)
        self.last.hold(self.route)
        if (outcome == FOUND or outcome == EXHAUSTED and search.expansions) and self.repairs:
            self.goal, self.inherited = goal, False
            self._stand_on(Tree(search.store.labels, search.h, cost))
        return self._answer(outcome, "A*", search.expansions + wasted, start)

    cdef object _repair(self, int start, Stop stop):
        cdef DStarLite repairer = self.repairer
        cdef CostGrid grid = self.space.grid
        cdef size_t budget = SIZE_MAX
        cdef int64_t revision
        cdef Outcome outcome
        if self.fallback:
            budget = max(self.backward.expansions // REPAIR_COST, <int64_t>LEAST_BUDGET)
        with nogil:
            if not self.inherited:
                repairer.inherit(self.backward, start)
                self.inherited = True
            repairer.move_start(start)
            for revision in range(self.tree_revision, grid.revision):
                repairer.costs_changed(grid.change(revision))
            outcome = repairer.compute_shortest_path(stop, budget)
            self.route.clear()
            if outcome == FOUND:
                descend(repairer.labels, &self.space.moves, start, repairer.rhs(start), self.route)
        if outcome == PAUSED:
            return self._search(start, self.goal, stop, repairer.expanded.size())
        self.last.hold(self.route)
        self._stand_on(Tree(repairer.labels, repairer.h, repairer.rhs(start)))
        return self._answer(outcome, "D* Lite", repairer.expanded.size(), start)

    cdef bint _is_cut_off(self, int start) noexcept:
        """Known without a search, provided that nothing has opened since."""
        cdef const Tree* tree = &self.detours.guide.tree
        cdef bint tree_is_whole = tree.horizon == INFINITE
        return start == self.cut_off_start or (
            tree_is_whole and g_of(tree.labels, start) == INFINITE
        )

    cdef void _stand_on(self, Tree tree) noexcept:
        self.tree_revision = self.space.grid.revision
        self.tree_landmarks = self.space.landmark_revision
        self.detours.stand_on(tree, self.goal)

    cdef object _answer(self, Outcome outcome, str method, int64_t expansions, int start):
        cdef bint repaired = method != "A*"
        cdef double cost
        self.method, self.cut_off_start = method, start if outcome == EXHAUSTED else NO_CELL
        if outcome == FOUND:
            cost = self.last.waypoints.back().to_go / <double>STRAIGHT
            return found(method, expansions, self.last.cells, cost, repaired, self.backward.bound)
        self.last.drop()
        if outcome != EXHAUSTED:
            self.goal = NO_CELL  # a search that was cut short proves nothing
        return Route(status_of(outcome), method, expansions, repaired=repaired)
