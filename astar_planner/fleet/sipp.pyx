"""Safe-interval path planning (Phillips and Likhachev, 2011) for one robot among others.

A state is a place and a stretch of time in which nobody disturbs it, and g is the earliest
arrival. Lengths are in cells, and times are whole ticks.
"""

cimport cython
from libc.math cimport INFINITY, ceil
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from astar_planner.fleet.contact cimport Move, Span
from astar_planner.fleet.reservations cimport Reservations
from astar_planner.fleet.roadmap cimport Roadmap
from astar_planner.graph.keys cimport key_of
from astar_planner.graph.searches cimport Arc
from astar_planner.search.core.line_of_sight cimport Point, distance
from astar_planner.search.core.queues cimport Entry, Heap
from astar_planner.search.core.stop cimport EXHAUSTED, FOUND, POLL_EVERY, Outcome, Stop, status_of

cdef enum:
    POLL_STATES_EVERY = 64  # a state costs far more than a cell


@cython.final
cdef class Trip:
    """One robot's graph: the roadmap's nodes, then its goal, then the points of its approach.

    The approach begins at the start, and is longer only if the robot must first be led out.
    """

    cdef Roadmap roadmap
    cdef int goal
    cdef vector[Point] own_points
    cdef vector[Arc] entrances, exits
    cdef double ticks_a_cell
    cdef vector[double] h  # by node: the ticks to the goal with nobody in the way

    def __init__(self, Roadmap roadmap not None, approach, goal, double ticks_a_cell):
        self.roadmap, self.ticks_a_cell = roadmap, ticks_a_cell
        self.goal = roadmap.rows * roadmap.columns
        if roadmap.lanes.node_count() != self.goal or len(approach) == 0:
            raise ValueError("A trip needs a finished roadmap and a start.")
        for x, y in (goal, *approach):
            if not (0 <= x < roadmap.space.grid.width and 0 <= y < roadmap.space.grid.height):
                raise ValueError("The trip leaves the map.")
            self.own_points.push_back(Point(x, y))
        self.exits = roadmap.links(self.own_points.front())
        self.entrances = roadmap.links(self.own_points.back())
        self.h.assign(self.goal + self.own_points.size(), INFINITY)

    @property
    def solo_ticks(self):
        """After `measure`: how long it takes alone. Infinite if the roadmap has no route."""
        return self.h[self.goal + 1]

    def measure(self, Stop stop not None):
        """Work out the heuristic, by Dijkstra from the goal. Returns False if it was stopped."""
        cdef Heap open = Heap()
        cdef Entry entry
        cdef Arc arc
        cdef vector[Arc] arcs = self.exits
        cdef int node = self.goal
        cdef int64_t count = 0
        cdef double h
        with nogil:
            self.h[node] = 0
            while True:
                for arc in arcs:  # every lane runs both ways
                    h = self.h[node] + self.ticks(arc.weight)
                    if h < self.h[arc.head]:
                        self.h[arc.head] = h
                        open.push(Entry(key_of(h), 0, arc.head))
                count += 1
                if open.entries.empty() or (count % POLL_EVERY == 0 and stop.is_due()):
                    break
                entry = open.pop()
                node = entry.cell
                arcs.clear()
                if entry.key == key_of(self.h[node]):
                    self.arcs_from(node, arcs)
            for node in reversed(range(self.goal + 1, <int>self.h.size())):
                self.arcs_from(node, arcs)
                for arc in arcs:
                    self.h[node] = min(self.h[node], self.h[arc.head] + self.ticks(arc.weight))
        return open.entries.empty()

    def schedule(
        self, Reservations others not None, double radius, double radius_at_start, double delay,
        Stop stop not None,
    ):
        """(status, stops, expansions) for the earliest arrival after which it can stay for good.

        Each stop is (x, y, arrival, departure). The robot leaves no sooner than `delay`.
        """
        cdef IntervalSearch search = IntervalSearch(self, others, radius, radius_at_start)
        cdef Outcome outcome
        with nogil:
            outcome = search.run(delay, stop)
        return status_of(outcome), search.stops() if outcome == FOUND else [], search.expansions

    cdef inline Point point(self, int node) noexcept nogil:
        return self.roadmap.points[node] if node < self.goal else self.own_points[node - self.goal]

    cdef inline double ticks(self, double length) noexcept nogil:
        return max(ceil(length * self.ticks_a_cell - 1e-9), 1.0) if length > 0 else 0

    cdef void arcs_from(self, int node, vector[Arc]& arcs) noexcept nogil:
        cdef size_t at
        cdef Arc arc
        arcs.clear()
        if node < self.goal:
            for at in range(self.roadmap.lanes.first[node], self.roadmap.lanes.first[node + 1]):
                arcs.push_back(self.roadmap.lanes.arcs[at])
            for arc in self.exits:
                if arc.head == node:
                    arcs.push_back(Arc(arc.weight, self.goal, -1))
        elif node == <int>self.h.size() - 1:
            arcs.assign(self.entrances.begin(), self.entrances.end())
            if distance(self.point(node), self.point(self.goal)) < 1e-6:
                arcs.push_back(Arc(0, self.goal, -1))
        elif node > self.goal:
            arcs.push_back(Arc(distance(self.point(node), self.point(node + 1)), node + 1, -1))


cdef struct State:
    int node
    Span safe
    double g
    double left_parent  # the departure that gave g
    int parent
    bint is_open


@cython.final
cdef class IntervalSearch:
    cdef Trip trip
    cdef Reservations others
    cdef double radius, radius_at_start
    cdef vector[State] states  # a node's lie together, in order of time
    cdef vector[int] first_state, end_state  # by node; -1 until its intervals are needed
    cdef Heap open
    cdef vector[Span] blocked
    cdef int parked  # the goal's last state
    cdef int64_t expansions

    def __init__(self, Trip trip, Reservations others, double radius, double radius_at_start):
        self.trip, self.others, self.open = trip, others, Heap()
        self.radius, self.radius_at_start = radius, radius_at_start
        self.first_state.assign(trip.h.size(), -1)
        self.end_state.assign(trip.h.size(), -1)

    cdef Outcome run(self, double delay, Stop stop) noexcept nogil:
        cdef int state, start = self.trip.goal + 1
        cdef vector[Arc] arcs
        cdef Arc arc
        if not (self._has_states(self.trip.goal) and self._has_states(start)):
            return EXHAUSTED
        state, self.parked = self.first_state[start], self.end_state[self.trip.goal] - 1
        if self.states[self.parked].safe.high < INFINITY:
            return EXHAUSTED
        if self.states[state].safe.low > 0 or self.states[state].safe.high < delay:
            return EXHAUSTED
        self._reach(state, -1, 0, delay)
        while not self.open.entries.empty():
            state = self.open.pop().cell
            if state == self.parked:
                return FOUND
            if not self.states[state].is_open:
                continue
            if self.expansions % POLL_STATES_EVERY == 0 and stop.is_due():
                return stop.reason()
            self.states[state].is_open = False
            self.expansions += 1
            self.trip.arcs_from(self.states[state].node, arcs)
            for arc in arcs:
                if self.trip.h[arc.head] < INFINITY and self._has_states(arc.head):
                    self._drive(state, arc)
        return EXHAUSTED

    cdef void _drive(self, int parent, Arc arc) noexcept nogil:
        """Reach each safe interval at the arc's head as early as waiting allows."""
        cdef State here = self.states[parent]
        cdef double departure, latest, ticks = self.trip.ticks(arc.weight)
        cdef Move move = Move(
            self.trip.point(here.node), self.trip.point(arc.head), 0, ticks, self.radius
        )
        cdef int state
        cdef Span span
        for state in range(self.first_state[arc.head], self.end_state[arc.head]):
            departure = max(here.g, self.states[state].safe.low - ticks)
            latest = min(self.states[state].safe.high, self.states[state].g - 1) - ticks
            latest = min(latest, here.safe.high)
            if departure > latest:
                continue
            self.others.blocked(move, Span(departure, latest), self.blocked)
            for span in self.blocked:
                if span.low < departure < span.high:
                    departure = span.high
            if departure <= latest and departure < INFINITY:
                self._reach(state, parent, departure, departure + ticks)

    cdef void _reach(self, int index, int parent, double departure, double g) noexcept nogil:
        cdef State* state = &self.states[index]
        state.g, state.left_parent, state.parent, state.is_open = g, departure, parent, True
        # No arrival beats the time at which the goal falls free. Saying so, and breaking ties
        # towards the goal, spares a search of everything that can be reached until then.
        cdef double h = self.trip.h[state.node], f = max(g + h, self.states[self.parked].safe.low)
        self.open.push(Entry(key_of(f), <int>min(h, 2e9), index))

    cdef bint _has_states(self, int node) noexcept nogil:
        """Whether the node is ever safe. The first call finds its intervals."""
        if self.first_state[node] >= 0:
            return self.end_state[node] > self.first_state[node]
        cdef Point point = self.trip.point(node)
        cdef double radius = self.radius_at_start if node == self.trip.goal + 1 else self.radius
        cdef double free_from = 0
        cdef Span span
        self.others.blocked(Move(point, point, 0, 0, radius), Span(0, INFINITY), self.blocked)
        self.blocked.push_back(Span(INFINITY, INFINITY))
        self.first_state[node] = self.states.size()
        for span in self.blocked:
            if free_from <= span.low and free_from < INFINITY:
                self.states.push_back(
                    State(node, Span(free_from, span.low), INFINITY, 0, -1, False)
                )
            free_from = max(free_from, span.high)
        self.end_state[node] = self.states.size()
        return self.end_state[node] > self.first_state[node]

    cdef list stops(self):
        cdef State state = self.states[self.parked]
        cdef double departure = INFINITY
        cdef Point point
        stops = []
        while state.parent >= 0:
            if state.left_parent < state.g:  # else the parent is the same place
                point = self.trip.point(state.node)
                stops.append((point.x, point.y, state.g, departure))
                departure = state.left_parent
            state = self.states[state.parent]
        point = self.trip.point(state.node)
        stops.append((point.x, point.y, 0.0, departure))
        return stops[::-1]
