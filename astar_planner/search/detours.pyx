"""Multipath Adaptive A* (Hernández, Baier and Asín, 2014), with a tree from the goal to start it.

Each search runs from the robot and ends where it meets the intact part of the last route. It
leaves a sharper heuristic for the next, as in Adaptive A* (Koenig and Likhachev, 2005).
"""

from libc.stdint cimport INT64_MAX, int64_t
from libcpp.vector cimport vector

from astar_planner.search.guide cimport LEAST_LESSON, MOST_LESSON, Lesson
from astar_planner.search.heuristics.metrics cimport estimate
from astar_planner.search.core.labels cimport Labels, g_of, set_label
from astar_planner.search.last_route cimport Waypoint
from astar_planner.search.core.space cimport SearchSpace
from astar_planner.search.core.stop cimport FOUND, Outcome

cdef enum:
    NO_CELL = -1
    AIM_STEPS = 200  # past the last change: clear of it, but before the route has wound far


cdef class Detours:
    """Finds the cheapest route again and again, for as long as no cost falls."""

    def __init__(self, SearchSpace space not None):
        self.search, self.spare = AStar(space), LabelStore(space.size)

    cdef void stand_on(self, Tree tree, int goal) noexcept:
        """Forget what was learned, and start from what this tree proves."""
        cdef int stride = self.search.space.moves.stride
        self.goal, self.guide.tree = goal, tree
        self.can_learn = self.guide.has_lesson = False
        # Where the heuristic foretold the route's cost, the tree has nothing to add to it.
        self.guide.asks_tree = tree.horizon > estimate(&tree.h, goal, goal % stride, goal // stride)

    cdef int find(self, int start, LastRoute last, Stop stop) except -1:
        """Returns the Outcome. If that is FOUND, `last` now leads from `start`."""
        cdef AStar search = self.search
        cdef Outcome outcome
        cdef vector[int] detour
        if self.can_learn:
            self.learn()
        elif search.expansions > MOST_LESSON:  # or it could end up beside a second flooded store
            search.store = LabelStore(search.store.size)
        self.guide.expanded.clear()
        search.begin(start, self.goal, &self.guide)
        with nogil:
            self.look_along(last)
            outcome = search.resume(stop, INT64_MAX)
        self.can_learn = outcome == FOUND and search.expansions <= MOST_LESSON
        if outcome == FOUND:
            search.trace(search.reached, detour)
            last.splice(0 if search.reached == self.goal else last.place_of(search.reached), detour)
        return outcome

    cdef void learn(self) noexcept:
        """The first lesson is a search's labels as they stand. Later ones are written over it.

        Those store the g that gives the right bound under the first cost, even if it is negative.
        """
        cdef Labels labels = self.search.store.labels
        cdef Lesson lesson = self.guide.lesson
        cdef int64_t cost = self.search.buckets.key
        cdef int cell
        if self.guide.has_lesson:
            for cell in self.guide.expanded:
                set_label(lesson.labels, cell, lesson.cost - (cost - g_of(labels, cell)), True)
        elif self.search.expansions >= LEAST_LESSON:
            self.guide.lesson, self.guide.has_lesson = Lesson(labels, cost), True
            self.search.store, self.spare = self.spare, self.search.store

    cdef void look_along(self, LastRoute last) noexcept nogil:
        """Tell the guide where the route can be joined. Of two cells in one slot, one will do."""
        cdef Guide* guide = &self.guide
        cdef int stride = self.search.space.moves.stride, aim = self.goal
        cdef int64_t farthest = last.waypoints[last.intact - 1].to_go if last.intact else 0
        cdef Waypoint vacant = Waypoint(NO_CELL, 0, 0)
        cdef size_t at
        guide.join_shift = 0
        while farthest >> guide.join_shift > 2 * <int64_t>last.intact:
            guide.join_shift += 1
        guide.joins.assign((farthest >> guide.join_shift) + 1, vacant)
        for at in range(last.intact):
            guide.joins[last.waypoints[at].to_go >> guide.join_shift] = last.waypoints[at]
        if last.intact > AIM_STEPS:
            aim = last.waypoints[last.intact - AIM_STEPS].cell
        guide.aim_x, guide.aim_y = aim % stride, aim // stride
