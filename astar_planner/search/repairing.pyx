"""The default search: A* once, then the least work that still gives the cheapest route."""

from libc.stdint cimport INT64_MAX, SIZE_MAX, int64_t
from libcpp.algorithm cimport reverse
from libcpp.vector cimport vector

from astar_planner.costmap.cost_grid cimport Box, CostGrid
from astar_planner.search.astar cimport AStar, Tree, found
from astar_planner.search.base cimport Search
from astar_planner.search.dstar_lite cimport DStarLite
from astar_planner.search.heuristic cimport OCTILE, Heuristic, estimate, heuristic_to
from astar_planner.search.labels cimport Labels, descend, g_of
from astar_planner.search.last_route cimport LastRoute
from astar_planner.search.moves cimport INFINITE, STRAIGHT, passable
from astar_planner.search.space cimport SearchSpace
from astar_planner.search.stop cimport EXHAUSTED, FOUND, PAUSED, Outcome, Stop, status_of

from astar_planner.search.route import Route

cdef enum:
    # A D* Lite expansion takes about as long as this many of A*'s.
    REPAIR_COST = 6
    # Below this a repair is over too soon to be worth abandoning.
    LEAST_BUDGET = 2000
    NO_CELL = -1


cdef class RepairingAStar(Search):
    """Answers the same goal again in one of four ways, named by the route's `method`.

    "kept": no cost fell, none rose on the route, and the robot is on it.
    "Adaptive A*": no cost fell, so the tree's distances guide a short search from the robot.
    "D* Lite": anything else. It brings the tree up to date with every change so far.
    "A*": there is no tree, or D* Lite has done a fresh search's worth of work without finishing.

    Tests and benchmarks turn `shortcuts` (the first two) and `fallback` (the last) off.
    """

    cdef public bint shortcuts, fallback
    cdef AStar backward, forward
    cdef DStarLite repairer
    cdef int goal

    cdef Tree tree
    cdef bint inherited
    cdef int64_t tree_revision, tree_landmarks  # the costs and heuristic that the tree stands on
    cdef int64_t intact_revision  # the changes that `tree.intact_below` accounts for

    cdef vector[int] route
    cdef LastRoute last
    cdef str method
    cdef int cut_off_start  # where the last answer was NO_PATH from

    def __init__(self, SearchSpace space):
        super().__init__(space)
        self.backward, self.forward = AStar(space), AStar(space)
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
        return (self.forward if self.method == "Adaptive A*" else self.backward).touched()

    def find(self, start, goal, Stop stop not None):
        cdef CostGrid grid = self.space.grid
        cdef int here = self.space.index_at(start), there = self.space.index_at(goal)
        cdef bint ends_are_open = (
            passable(&self.space.moves, here) and passable(&self.space.moves, there)
        )
        if there != self.goal or not ends_are_open or not grid.remembers(self.tree_revision):
            return self._search(here, there, stop, 0)
        if self.shortcuts and grid.last_fall <= self.tree_revision:
            if self.last.advance_to(here):
                self.method = "kept"
                return self._last_route(0)
            if self._is_cut_off(here):
                return self._answer(EXHAUSTED, "kept", 0, here, INFINITE)
            if self.tree_landmarks == self.space.landmark_revision:
                return self._detour(here, stop)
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
        if (outcome == FOUND or outcome == EXHAUSTED and search.expansions) and self.repairs:
            self.goal, self.inherited = goal, False
            self._stand_on(Tree(search.store.labels, search.h, cost, INFINITE))
        return self._answer(outcome, "A*", search.expansions + wasted, start, cost)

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
        self._stand_on(Tree(repairer.labels, repairer.h, repairer.rhs(start), INFINITE))
        return self._answer(outcome, "D* Lite", repairer.expanded.size(), start, self.tree.horizon)

    cdef object _detour(self, int start, Stop stop):
        cdef AStar search = self.forward
        cdef Outcome outcome
        cdef int64_t rest, cost = INFINITE
        self.route.clear()
        if self._tree_knows_more(start):
            self._find_intact_branches()
            search.begin(start, self.goal, &self.tree)
        else:
            search.begin(start, self.goal, NULL)
        with nogil:
            outcome = search.resume(stop, INT64_MAX)
            if outcome == FOUND:
                search.trace(search.reached, self.route)
                reverse(self.route.begin(), self.route.end())
                self.route.pop_back()
                rest = 0 if search.reached == self.goal else g_of(self.tree.labels, search.reached)
                cost = g_of(search.store.labels, search.reached) + rest
                descend(self.tree.labels, &self.space.moves, search.reached, rest, self.route)
        return self._answer(outcome, "Adaptive A*", search.expansions, start, cost)

    cdef bint _tree_knows_more(self, int start) noexcept:
        """If its bound at `start` is no better than the heuristic's, asking it only costs time."""
        cdef int stride = self.space.moves.stride
        cdef int x = start % stride, y = start // stride
        cdef Heuristic to_goal = heuristic_to(self.space, self.goal, OCTILE)
        cdef int64_t at_least = self.tree.horizon - estimate(&self.tree.h, start, x, y)
        return at_least > estimate(&to_goal, start, x, y)

    cdef bint _is_cut_off(self, int start) noexcept:
        """Known without a search, provided that nothing has opened since."""
        cdef bint tree_is_whole = self.tree.horizon == INFINITE
        return start == self.cut_off_start or (
            tree_is_whole and g_of(self.tree.labels, start) == INFINITE
        )

    cdef void _stand_on(self, Tree tree) noexcept:
        self.tree = tree
        self.tree_revision = self.intact_revision = self.space.grid.revision
        self.tree_landmarks = self.space.landmark_revision

    cdef void _find_intact_branches(self) noexcept:
        """g falls along a branch, so one that starts below every changed cell meets none."""
        cdef CostGrid grid = self.space.grid
        cdef Heuristic as_the_crow_flies = heuristic_to(self.space, self.goal, OCTILE)
        cdef int64_t revision
        cdef int x, y
        cdef Box box
        as_the_crow_flies.landmark_count = 0
        # Newest first: it tends to lie nearest the goal, and then the others need not be read.
        for revision in reversed(range(self.intact_revision, grid.revision)):
            box = grid.around(grid.change(revision))
            x = min(max(as_the_crow_flies.x, box.left + 1), box.right)  # in the padded grid
            y = min(max(as_the_crow_flies.y, box.top + 1), box.bottom)
            if estimate(&as_the_crow_flies, 0, x, y) < self.tree.intact_below:
                self.tree.intact_below = min(self.tree.intact_below, self._least_g_in(box))
        self.intact_revision = grid.revision

    cdef int64_t _least_g_in(self, Box box) noexcept:
        """A branch that does not end in the box leaves it, so only its outline need be read."""
        cdef Labels labels = self.tree.labels
        cdef int64_t least = INFINITE
        cdef int row, cell, first, last
        for row in range(box.top, box.bottom):
            first, last = self.space.index(row, box.left), self.space.index(row, box.right - 1)
            if first <= self.goal <= last:
                return 0
            least = min(least, g_of(labels, first), g_of(labels, last))
            if row == box.top or row == box.bottom - 1:
                for cell in range(first, last):
                    least = min(least, g_of(labels, cell))
        return least

    cdef object _answer(self, Outcome outcome, method, int64_t expansions, int start, int64_t cost):
        self.method, self.cut_off_start = method, start if outcome == EXHAUSTED else NO_CELL
        if outcome == FOUND:
            self.last.hold(self.route, cost)
            return self._last_route(expansions)
        self.last.drop()
        if outcome != EXHAUSTED:
            self.goal = NO_CELL  # a search that was cut short proves nothing
        return Route(status_of(outcome), method, expansions, repaired=method != "A*")

    cdef object _last_route(self, int64_t expansions):
        cdef double cost = self.last.cost / <double>STRAIGHT
        cdef bint repaired = self.method != "A*"
        return found(self.method, expansions, self.last.cells, cost, repaired, self.backward.bound)
