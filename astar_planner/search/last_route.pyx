"""The route that a search last gave, and how much of it still costs the same."""

from libc.limits cimport INT_MAX
from libc.stdlib cimport abs
from libcpp.algorithm cimport reverse

from astar_planner.costmap.cost_grid cimport Box, CostGrid
from astar_planner.search.core.moves cimport Moves, passable


cdef class LastRoute:
    """While no cost falls, the rest of a cheapest route stays cheapest unless its own cost rose."""

    def __init__(self, SearchSpace space not None):
        self.space = space

    cdef int hold(self, vector[int] route) except -1:
        """Take a whole route, from the robot to the goal."""
        reverse(route.begin(), route.end())
        return self.splice(0, route)

    cdef void drop(self) noexcept:
        self.waypoints.clear()
        self.intact = 0

    cdef void review(self) noexcept:
        """Bring `intact` up to date with the changes since it was last looked at."""
        cdef CostGrid grid = self.space.grid
        cdef int lowest = INT_MAX, highest = 0
        cdef int64_t revision
        cdef size_t at
        cdef Box box
        for revision in range(self.revision, grid.revision):
            box = grid.around(grid.change(revision))
            lowest = min(lowest, self.space.index(box.top, box.left))
            highest = max(highest, self.space.index(box.bottom - 1, box.right))
        self.revision = grid.revision
        for at in range(1, self.intact):
            # The first test spares a cache miss for most of the route.
            if lowest <= self.waypoints[at].cell < highest and step_has_changed(
                &self.space.moves, self.waypoints[at], self.waypoints[at - 1]
            ):
                self.intact = at
                break

    cdef Py_ssize_t place_of(self, int cell) noexcept:
        """How many steps `cell` is from the goal, or -1 if it is not on the intact part."""
        cdef Py_ssize_t at = <Py_ssize_t>self.intact - 1
        while at >= 0 and self.waypoints[at].cell != cell:
            at -= 1
        return at

    cdef bint advance_to(self, int start) except -1:
        """If `start` lies on the intact part, cut the route there."""
        cdef size_t kept = self.place_of(start) + 1
        if kept:
            self.cells = self.cells[self.waypoints.size() - kept:]
            self.waypoints.resize(kept)
            self.intact = kept
        return kept > 0

    cdef int splice(self, size_t kept, const vector[int]& head) except -1:
        """Keep the `kept` cells nearest the goal, and go on from them to the robot by `head`."""
        cdef const Moves* moves = &self.space.moves
        cdef size_t at
        cdef Waypoint step
        self.waypoints.resize(kept)
        for at in range(head.size()):
            step = Waypoint(head[at], moves.costs[head[at]], 0)
            if not self.waypoints.empty():
                step.to_go = to_go_by(moves, step, self.waypoints.back())
            self.waypoints.push_back(step)
        self.intact, self.revision = self.waypoints.size(), self.space.grid.revision
        cdef vector[int] route = vector[int](self.intact)
        for at in range(self.intact):
            route[self.intact - 1 - at] = self.waypoints[at].cell
        self.cells = self.space.cells_of(route)
        self.cells.setflags(False)  # later answers are views of it
        return 0


cdef inline int64_t to_go_by(const Moves* moves, Waypoint here, Waypoint then) noexcept:
    cdef bint diagonal = is_diagonal(moves, then.cell - here.cell)
    return moves.share[diagonal][here.cost] + moves.share[diagonal][then.cost] + then.to_go


cdef inline bint step_has_changed(const Moves* moves, Waypoint here, Waypoint then) noexcept:
    cdef int step = then.cell - here.cell
    cdef int across = moves.stride if step > 0 else -moves.stride
    if moves.costs[here.cell] != here.cost or moves.costs[then.cell] != then.cost:
        return True
    return is_diagonal(moves, step) and not (
        passable(moves, here.cell + across) and passable(moves, then.cell - across)
    )


cdef inline bint is_diagonal(const Moves* moves, int step) noexcept:
    return abs(step) != 1 and abs(step) != moves.stride
