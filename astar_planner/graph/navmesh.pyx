"""A* over a navigation mesh, pulling a funnel through each door that it takes."""

import numpy as np

from libc.math cimport INFINITY, ceil, fabs
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from astar_planner.graph.funnel cimport Bend, Funnel, pulled_to, through, turned_back
from astar_planner.graph.keys cimport key_of
from astar_planner.graph.mesh cimport Door, Mesh, join_rows, room_at, scan_row
from astar_planner.search.core.base cimport Search
from astar_planner.search.core.line_of_sight cimport Point, between, distance
from astar_planner.search.core.queues cimport Entry, Heap
from astar_planner.search.core.stop cimport EXHAUSTED, FOUND, POLL_EVERY, Outcome, Stop, status_of

from astar_planner.search.core.route import Route

METHOD = "navigation mesh"
# How far, in cells, the path keeps from every blocked cell.
cdef double MARGIN = 0.25
# A door is taken again only by a string that reaches one of its ends this many cells sooner.
cdef double WORTH_RETAKING = 1.0


cdef struct Crossing:
    int door
    Funnel funnel  # just inside the room that the door leads into


cdef class NavMeshSearch(Search):
    """Any-angle paths through rectangles of free space. It avoids blocked cells and ignores costs.

    A room has no one distance from the start, so the estimate is the taut string through the
    doors taken and then straight to the goal. The path is the shortest through its own doors.
    """

    honours_costs = False
    may_be_smoothed = False

    cdef Mesh mesh
    cdef int64_t revision
    cdef vector[char] is_stale  # by row
    cdef bint is_joined

    cdef Point goal
    cdef Heap open
    cdef vector[Bend] bends
    cdef vector[Crossing] crossings
    cdef vector[double] shortest  # by door, then end: the best string yet expanded
    cdef int64_t expansions

    def __init__(self, space):
        super().__init__(space)
        self.open = Heap()
        self.mesh.runs.resize(self.space.grid.height)
        self.is_stale.assign(self.space.grid.height, True)
        self.revision = self.space.grid.revision

    def prepare(self):
        self._catch_up(Stop())

    def find(self, start, goal, Stop stop not None):
        self.space.index_of(start.cell)
        self.space.index_of(goal.cell)
        self.crossings.clear()
        if not self._catch_up(stop):
            return Route(status_of(stop.reason()), METHOD)

        cdef Point first = Point(start.cell[1] + 0.5, start.cell[0] + 0.5)
        cdef Outcome outcome
        self.goal = Point(goal.cell[1] + 0.5, goal.cell[0] + 0.5)
        with nogil:
            outcome = self._search(first, stop)
        if outcome != FOUND:
            return Route(status_of(outcome), METHOD, self.expansions)
        points, cells = self._string()
        return Route(
            status_of(outcome), METHOD, self.expansions, cells, self.path_cost(points),
            bound=INFINITY, points=points,
        )

    def touched(self):
        """The cells along each door that the last search reached."""
        cdef vector[int] cells
        cdef Crossing crossing
        cdef Door door
        cdef int col
        for crossing in self.crossings:
            door = self.mesh.doors[crossing.door]
            for col in range(door.left, door.right):
                cells.push_back(self.space.index(door.y, col))
        return np.unique(self.space.cells_of(cells), axis=0)

    cdef bint _catch_up(self, Stop stop) except -1:
        """Rescan the rows that changed. Returns False if it was stopped first."""
        cdef int row
        for top, _, bottom, _ in self.space.grid.changes_since(self.revision):
            self.is_joined = False
            for row in range(top, bottom):
                self.is_stale[row] = True
        self.revision = self.space.grid.revision
        if self.is_joined:
            return True
        self.crossings.clear()  # their doors are about to go
        with nogil:
            for row in range(self.space.grid.height):
                if self.is_stale[row]:
                    if stop.is_due():
                        return False
                    scan_row(&self.mesh, &self.space.moves, row)
                    self.is_stale[row] = False
            join_rows(&self.mesh)
        self.is_joined = True
        return True

    cdef Outcome _search(self, Point start, Stop stop) noexcept nogil:
        """If it finds the goal, that is the last of `bends`."""
        cdef int room = room_at(&self.mesh, <int>start.y, <int>start.x)
        cdef int goal_room = room_at(&self.mesh, <int>self.goal.y, <int>self.goal.x)
        cdef Crossing crossing = Crossing(-1, Funnel(0, 0, 0))
        cdef int64_t pops = 0
        self.expansions = 0
        if room < 0 or goal_room < 0:
            return EXHAUSTED
        self.bends.clear()
        self.bends.push_back(Bend(start, 0, -1))
        self.shortest.assign(2 * self.mesh.doors.size(), INFINITY)
        self.open.entries.clear()
        while room != goal_room:
            self._expand(room, crossing)
            while True:
                if pops % POLL_EVERY == 0 and stop.is_due():
                    return stop.reason()
                if self.open.entries.empty():
                    return EXHAUSTED
                crossing = self.crossings[self.open.pop().cell]
                pops += 1
                if self._is_worth_taking(crossing):
                    break
            room = self.mesh.doors[crossing.door].into
        self.bends.push_back(pulled_to(self.bends, crossing.funnel, self.goal))
        return FOUND

    cdef bint _is_worth_taking(self, Crossing crossing) noexcept nogil:
        cdef double* best = &self.shortest[2 * crossing.door]
        cdef double left = self.bends[crossing.funnel.left].length
        cdef double right = self.bends[crossing.funnel.right].length
        if left + WORTH_RETAKING > best[0] and right + WORTH_RETAKING > best[1]:
            return False
        best[0], best[1] = min(best[0], left), min(best[1], right)
        return True

    cdef void _expand(self, int room, Crossing entrance) noexcept nogil:
        cdef int way_out = self.mesh.first_door[room]
        self.expansions += 1
        while way_out >= 0:
            if way_out != entrance.door ^ 1:
                self._cross(way_out, entrance.funnel)
            way_out = self.mesh.doors[way_out].next

    cdef void _cross(self, int index, Funnel funnel) noexcept nogil:
        """A door is two gates, a margin before it and a margin after, and narrower by as much."""
        cdef Door door = self.mesh.doors[index]
        cdef double left = door.left + MARGIN, right = door.right - MARGIN
        cdef double after = door.y + door.direction * MARGIN
        if funnel.direction == -door.direction:
            funnel = turned_back(self.bends, funnel, left, right)
        else:
            funnel.direction = door.direction  # the start's funnel faces both ways
            funnel = through(self.bends, funnel, left, right, door.y - door.direction * MARGIN)
        funnel = through(self.bends, funnel, left, right, after)

        # A goal behind the gate is no nearer than its mirror image.
        cdef Point ahead = Point(self.goal.x, after + door.direction * fabs(self.goal.y - after))
        cdef int count = self.crossings.size()
        self.open.push(Entry(key_of(pulled_to(self.bends, funnel, ahead).length), -count, count))
        self.crossings.push_back(Crossing(index, funnel))

    cdef tuple _string(self):
        """The bends from start to goal, and the cells under the lines between them."""
        cdef Bend bend = self.bends.back()
        cdef Point to, point
        cdef vector[int] cells
        cdef int step, steps, cell
        cells.push_back(self.space.index(<int>self.goal.y, <int>self.goal.x))
        points = [(bend.point.x, bend.point.y)]
        while bend.previous >= 0:
            to = self.bends[bend.previous].point
            # Samples within the margin of each other never step across a blocked corner.
            steps = <int>ceil(distance(bend.point, to) / MARGIN)
            for step in range(1, steps + 1):
                point = between(bend.point, to, step / <double>steps)
                cell = self.space.index(<int>point.y, <int>point.x)
                if cell != cells.back():
                    cells.push_back(cell)
            points.append((to.x, to.y))
            bend = self.bends[bend.previous]
        return np.array(points[::-1]), self.space.cells_of(cells)[::-1]
