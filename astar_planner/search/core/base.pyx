"""What the planner expects of a search."""

import numpy as np

from libc.math cimport INFINITY

from astar_planner.search.core.line_of_sight cimport Point, is_clear, line_cost

from astar_planner.search.core.route import Route
from astar_planner.search.core.steps import find_in_steps
from astar_planner.status import Status

# Tighter than the smoother's margin, so that rounding never fails a path that it made.
cdef double TOUCHING = 1e-7
cdef object OK = Status.OK
cdef tuple OTHER_FIELDS = Route(OK, "")[Route._fields.index("bound") + 1:]


cdef class Search:
    """Base of every algorithm. A subclass overrides `find`, and the traits that differ."""

    honours_costs = True  # whether it weighs inflation and terrain, or only avoids blocked cells
    repairs = False  # whether `find` reuses its last answer's work when the goal is the same
    may_be_smoothed = True
    uses_landmarks = False
    # Whether it judges start and goal itself. If not, the planner hands it passable cells only.
    judges_endpoints = False
    # Whether it sweeps the body itself along the path, rather than the disc that encloses it.
    # The path's headings must then be kept to.
    checks_body = False
    motion_models = ("differential", "omnidirectional")
    # How often D* Lite has repaired this search's trees, and how many cells it expanded for that.
    repair_count = repair_expansions = 0
    resume = None  # or a method like `find`, which goes on with one that has run out of time

    @classmethod
    def check_limits(cls, settings, resolution_m):
        """Raise InputError if these settings are beyond this search at this resolution."""

    def __init__(self, SearchSpace space not None):
        self.space = space

    def find(self, start, goal, stop):
        """The Route between two Spots, under the costs as they are now."""
        raise NotImplementedError

    def find_in_steps(self, start, goal, stop):
        """The same as Steps. The costs may change in between, so the route may be blocked."""
        return find_in_steps(self, start, goal, stop)

    def forget(self):
        """Make the next `find` start afresh."""

    def prepare(self):
        """Do now any work that does not depend on the query."""

    def prepare_slice(self):
        """Work for about a millisecond towards the next `find`. Returns whether that is done."""
        return True

    def touched(self):
        """The N x 2 cells that the last `find` worked on, for pictures."""
        return np.empty((0, 2), np.intp)

    def repaired_cells(self):
        """The N x 2 cells that the latest repair has expanded so far, for pictures."""
        return np.empty((0, 2), np.intp)

    def path_cost(self, const double[:, :] points):
        """The cost in weighted cells of straight lines through grid coordinates; infinite if
        they leave the map or touch a blocked cell."""
        cdef Py_ssize_t at, count = points.shape[0]
        cdef Point here, previous
        cdef double total = 0
        cdef int worst
        if points.shape[1] < 2:
            raise ValueError("Points need two coordinates.")
        for at in range(count):
            here = Point(points[at, 0], points[at, 1])
            if not (0 <= here.x < self.space.grid.width and 0 <= here.y < self.space.grid.height):
                return INFINITY
            if at == 0:
                previous = here
            if not is_clear(&self.space.moves, previous, here, TOUCHING):
                return INFINITY
            worst = 255
            total += line_cost(&self.space.moves, previous, here, &worst)
            previous = here
        return total


cdef object found(method, int64_t expansions, cells, double cost, bint repaired, double bound):
    """A successful Route, without its constructor, which takes longer than a short search."""
    fields = (OK, method, expansions, cells, cost, repaired, bound)
    return tuple.__new__(Route, fields + OTHER_FIELDS)
