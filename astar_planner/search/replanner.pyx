"""The default search: one tree of costs to the goal, grown by A* and kept exact by D* Lite."""

from libc.stdint cimport INT64_MAX, int64_t
from libcpp.vector cimport vector

from astar_planner.costmap.cost_grid cimport Box
from astar_planner.search.astar cimport NO_TARGET, AStar
from astar_planner.search.core.base cimport Search, found
from astar_planner.search.core.labels cimport descend, g_of
from astar_planner.search.core.moves cimport INFINITE, STRAIGHT, passable
from astar_planner.search.core.space cimport SearchSpace
from astar_planner.search.core.stop cimport EXHAUSTED, FOUND, PAUSED, Outcome, Stop, status_of
from astar_planner.search.dstar_lite cimport DStarLite
from astar_planner.search.heuristics.metrics cimport OCTILE, estimate, heuristic_to
from astar_planner.search.heuristics.tree_bound cimport TreeBound
from astar_planner.search.settled_costs cimport ALL, FALLS, SETTLED, Changes, SettledCosts

from astar_planner.search.core.route import Route

cdef enum:
    NO_GOAL = -1
    # The period through which a rise must stand is this many replans: a second or two of scans.
    # Idle calls count as well, for when nothing changes any more, but they come far more often.
    REPLANS_A_PERIOD = 15
    IDLE_CALLS_A_REPLAN = 10
    # Expansions that take about a millisecond.
    FLOOD_SLICE = 32000
    REPAIR_SLICE = 6000
    # Idle time repairs the tree for every route that costs up to this much more than the best.
    DETOUR_ALLOWED = 128 * STRAIGHT


cdef class Replanner(Search):
    """The route's `method` says how it was found.

    "A*": a fresh search from the goal, which starts the tree.
    "guided A*": a search from the robot, with the tree as its heuristic. It answers while a change
    has not settled, or D* Lite has not finished taking it in.
    "D* Lite": read off the tree, which is exact for the costs as they are. `repair_count` says how
    often D* Lite has had to change it.

    If `eager` is set, D* Lite takes in every change at once and gives every answer but the first.
    """

    cdef public bint eager
    cdef readonly int64_t repair_count, repair_expansions
    cdef SettledCosts costs
    cdef AStar backward, forward
    cdef DStarLite repairer
    cdef TreeBound bound
    cdef int start, goal
    cdef bint inherited  # whether the tree has passed from `backward` to `repairer`
    cdef bint was_idle  # since the last `find`
    cdef int period_age  # in idle calls
    cdef int64_t found_revision, landmark_revision
    cdef str method

    def __init__(self, SearchSpace space):
        super().__init__(space)
        self.costs = SettledCosts(space)
        self.backward, self.forward, self.repairer = AStar(space), AStar(space), DStarLite(space)
        self.backward.moves = &self.costs.moves
        self.forward.guide.tree = &self.bound
        self.goal = NO_GOAL

    @property
    def repairs(self):
        """Repairs rest on an exact tree, and on a heuristic that obeys the triangle inequality."""
        return self.backward.open.monotone and self.backward.metric == OCTILE

    @property
    def uses_landmarks(self):
        return self.backward.uses_landmarks

    def forget(self):
        self.goal = NO_GOAL

    def touched(self):
        if self.method == "D* Lite":
            return self.repaired_cells()
        return (self.forward if self.method == "guided A*" else self.backward).touched()

    def repaired_cells(self):
        return self.space.cells_of(self.repairer.expanded)

    def find(self, start, goal, Stop stop not None):
        cdef int there = self.space.index_at(goal)
        cdef int64_t before = self.repair_expansions
        cdef bint unchanged = self.found_revision == self.space.grid.revision
        cdef bint was_idle = self.was_idle
        self.start = self.space.index_at(start)
        self.found_revision, self.was_idle = self.space.grid.revision, False
        if there != self.goal or not self._ends_are_open() or not self._review():
            return self._search(there, stop)

        self.period_age += IDLE_CALLS_A_REPLAN
        # With no route, the tree guides nothing: each search would flood the robot's side anew.
        cdef bint eager = self.eager or self._is_cut_off()
        if eager or unchanged:
            self._take(ALL)
        if eager or unchanged or not was_idle:  # else idle time will see to the tree
            self._end_period_if_due()
            self._repair(stop, 0, INT64_MAX if eager else REPAIR_SLICE)
        if self._is_exact() and not stop.is_due():
            return self._read_off(self.repair_expansions - before)
        return self._search_guided(stop, self.repair_expansions - before)

    def resume(self, start, goal, Stop stop not None):
        """Only the search from the goal can pause, since only its costs stand still meanwhile.
        So it takes over from any other that has run out of time."""
        if self.method != "A*":
            return self._search(self.space.index_at(goal), stop)
        route = self._planted(self.backward.finish(stop), self.space.index_at(goal))
        is_outdated = self.costs.oldest != self.space.grid.revision
        if is_outdated and len(route.cells) and self.goal != NO_GOAL and self._ends_are_open():
            return self.find(start, goal, stop)
        return route

    def prepare(self):
        if self._review():
            self._flood(INFINITE)
            self._take(ALL)
            while not self._repair(Stop(), INFINITE, REPAIR_SLICE):
                pass

    def prepare_slice(self):
        self.was_idle = True
        if not self._review():
            return True
        if not self._flood(FLOOD_SLICE):
            return False
        self._take(FALLS)
        self._end_period_if_due()
        if not self._repair(Stop(), DETOUR_ALLOWED, REPAIR_SLICE):
            return False
        self.period_age += 1
        return True

    cdef bint _ends_are_open(self) noexcept:
        return passable(&self.space.moves, self.start) and passable(&self.space.moves, self.goal)

    cdef bint _review(self) noexcept:
        """Note what has changed since the last call. Returns whether there is still a tree."""
        if self.goal == NO_GOAL or not self.space.grid.remembers(self.costs.oldest):
            self.goal = NO_GOAL
            return False
        self.costs.review()
        if self.inherited:  # before any key is worked out, as its landmarks may be gone
            self.repairer.move_start(self.start)
        if self.landmark_revision != self.space.landmark_revision:
            # New landmarks may count on walls that the tree has yet to take in.
            self.landmark_revision = self.space.landmark_revision
            self._inherit()
            self._take(ALL)
        return True

    cdef bint _flood(self, int64_t expansions) except -1:
        """Let the first search go on past the robot. Returns whether it has nothing left to do."""
        cdef Stop never = Stop()
        cdef Outcome outcome = EXHAUSTED
        self.backward.target = NO_TARGET
        if not self.inherited:
            with nogil:
                outcome = self.backward.resume(never, self.backward.expansions + expansions)
        return outcome == EXHAUSTED

    cdef void _inherit(self) noexcept nogil:
        if not self.inherited:
            self.repairer.inherit(self.backward, self.start)
            self.inherited = True

    cdef void _end_period_if_due(self) noexcept:
        if self.period_age >= REPLANS_A_PERIOD * IDLE_CALLS_A_REPLAN:
            self.period_age = 0
            self._take(SETTLED)

    cdef void _take(self, Changes changes) noexcept:
        cdef vector[Box] boxes
        with nogil:
            boxes = self.costs.take(changes)
            if not boxes.empty():
                self._inherit()
                self.repair_count += 1
                self.repairer.expanded.clear()
            for box in boxes:
                self.repairer.costs_changed(box)

    cdef bint _repair(self, Stop stop, int64_t margin, int64_t budget) noexcept:
        """Returns whether D* Lite has nothing left to do."""
        cdef Outcome outcome = FOUND
        cdef size_t before = self.repairer.expanded.size()
        if self.inherited:
            with nogil:
                outcome = self.repairer.compute_shortest_path(stop, margin, budget)
            self.repair_expansions += self.repairer.expanded.size() - before
        return outcome != PAUSED

    cdef int64_t _horizon(self) noexcept:
        """The least key among the tree's unfinished cells, with the robot where it is now."""
        cdef int stride = self.space.moves.stride, start = self.start
        if self.inherited:
            return self.repairer.horizon()
        if self.backward.buckets.size == 0:
            return 2 * INFINITE
        moved = estimate(&self.backward.guide.h, start, start % stride, start // stride)
        return self.backward.buckets.key - moved

    cdef bint _is_cut_off(self) noexcept:
        """Whether the tree is complete, and does not reach the robot."""
        is_reached = g_of(self.backward.store.labels, self.start) < INFINITE
        return not is_reached and self._horizon() >= INFINITE

    cdef bint _is_exact(self) noexcept:
        """Whether the tree gives the robot's cost under the live costs."""
        if self.costs.oldest != self.space.grid.revision:
            return False
        if self.inherited:
            return self.repairer.is_finished(0)
        return g_of(self.backward.store.labels, self.start) <= self._horizon()

    cdef object _search(self, int goal, Stop stop):
        self.costs.copy_all()
        self.goal, self.method = NO_GOAL, "A*"
        self.landmark_revision = self.space.landmark_revision
        self.repairer.expanded.clear()
        self.backward.begin(goal, self.start)
        return self._planted(self.backward.finish(stop), goal)

    cdef object _planted(self, route, int goal):
        """Keep the tree of a fresh search that has finished."""
        is_finished = route.status is status_of(FOUND) or route.status is status_of(EXHAUSTED)
        if is_finished and passable(&self.costs.moves, goal) and self.repairs:
            self.goal, self.inherited, self.period_age = goal, False, 0
        return route

    cdef object _read_off(self, int64_t expansions):
        cdef vector[int] route
        labels = self.backward.store.labels
        cost = self.repairer.rhs(self.start) if self.inherited else g_of(labels, self.start)
        self.method = "D* Lite"
        if cost == INFINITE:
            return Route(status_of(EXHAUSTED), self.method, expansions, repaired=True)
        descend(labels, &self.space.moves, self.start, cost, route)
        cells = self.space.cells_of(route)
        return found(self.method, expansions, cells, cost / <double>STRAIGHT, True, 1)

    cdef object _search_guided(self, Stop stop, int64_t expansions):
        self.bound.labels, self.bound.horizon = self.backward.store.labels, self._horizon()
        self.bound.to_robot = heuristic_to(self.space, self.start, OCTILE)
        self._allow_for_falls()
        self.forward.begin(self.start, self.goal)
        back = self.forward.finish(stop)
        self.method, expansions = "guided A*", expansions + back.expansions
        return Route(back.status, self.method, expansions, back.cells[::-1], back.cost, True)

    cdef void _allow_for_falls(self) noexcept nogil:
        cdef Box box, hull = Box(self.space.grid.height, self.space.grid.width, 0, 0)
        cdef int64_t least = INFINITE
        cdef int row, cell, first
        for box in self.costs.fallen:
            box = self.space.grid.around(box)
            hull.top, hull.bottom = min(hull.top, box.top), max(hull.bottom, box.bottom)
            hull.left, hull.right = min(hull.left, box.left), max(hull.right, box.right)
            for row in range(box.top, box.bottom):
                first = self.space.index(row, box.left)
                for cell in range(first, first + box.right - box.left):
                    least = min(least, g_of(self.bound.labels, cell))
        self.bound.fallen, self.bound.beyond_fallen = hull, least
