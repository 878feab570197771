"""Where and when the robots planned so far will be. Lengths are in cells and times in ticks."""

cimport cython
from cython.operator cimport dereference
from libc.math cimport ceil, floor
from libcpp.algorithm cimport sort

from astar_planner.fleet.contact cimport unsafe_departures
from astar_planner.search.core.line_of_sight cimport Point

cdef double ROUNDING = 1e-7  # of a tick
cdef int64_t BUCKETS_A_ROW = 1LL << 32


@cython.final
cdef class Reservations:
    """Each move is filed in every square bucket from which a robot could touch it."""

    def __init__(self, double largest_radius, bint tolerate_delays):
        self.largest_radius, self.tolerate_delays = largest_radius, tolerate_delays
        self.bucket_size = max(2 * largest_radius, 1.0)

    def add(self, moves):
        cdef Move move
        cdef Squares squares
        cdef int64_t x, y
        for fields in moves:
            move = move_from(fields)
            squares = squares_near(move, move.radius + self.largest_radius, self.bucket_size)
            for y in range(squares.top, squares.bottom + 1):
                for x in range(squares.left, squares.right + 1):
                    self.buckets[y * BUCKETS_A_ROW + x].push_back(move)

    def meets(self, moves):
        """Whether any of these moves, made on time, touches one that is reserved."""
        cdef vector[Span] spans
        cdef Move move
        cdef Span window
        for fields in moves:
            move = move_from(fields)
            window = Span(move.begins, move.begins)
            if move.a.x == move.b.x and move.a.y == move.b.y:
                window.high, move.ends = move.ends, move.begins
            self.blocked(move, window, spans)
            if not spans.empty():
                return True
        return False

    cdef void blocked(self, Move mine, Span window, vector[Span]& spans) noexcept nogil:
        """The departures within `window` that would make contact, sorted, perhaps overlapping.

        Each is widened to whole ticks, and excludes its ends: they are safe.
        """
        cdef Squares squares = squares_near(mine, 0, self.bucket_size)
        cdef double latest_end = window.high + mine.ends - mine.begins
        cdef unordered_map[int64_t, vector[Move]].iterator bucket
        cdef Move* other
        cdef Span span
        cdef int64_t x, y
        cdef size_t at
        spans.clear()
        for y in range(squares.top, squares.bottom + 1):
            for x in range(squares.left, squares.right + 1):
                bucket = self.buckets.find(y * BUCKETS_A_ROW + x)
                if bucket == self.buckets.end():
                    continue
                for at in range(dereference(bucket).second.size()):
                    other = &dereference(bucket).second[at]
                    if other.ends < window.low or other.begins > latest_end:
                        continue
                    span = unsafe_departures(mine, other[0], self.tolerate_delays)
                    if span.low <= span.high:
                        span = Span(floor(span.low - ROUNDING), ceil(span.high + ROUNDING))
                        if span.high > window.low and span.low < window.high:
                            spans.push_back(span)
        sort(spans.begin(), spans.end(), begins_sooner)


def comes_within(a, b, line, double reach):
    """Whether the segment from `a` to `b` comes nearer than `reach` to a line through points."""
    cdef Move mine = move_from((*a, *b, 0, 1, reach)), other = mine
    cdef Span span
    other.radius = 0
    other.b.x, other.b.y = line[0]
    for x, y in line:
        other.a, other.b = other.b, Point(x, y)
        span = unsafe_departures(mine, other, True)
        if span.low <= span.high:
            return True
    return False


cdef struct Squares:
    int64_t left, right, top, bottom  # all included


cdef Squares squares_near(Move move, double reach, double size) noexcept nogil:
    return Squares(
        <int64_t>floor((min(move.a.x, move.b.x) - reach) / size),
        <int64_t>floor((max(move.a.x, move.b.x) + reach) / size),
        <int64_t>floor((min(move.a.y, move.b.y) - reach) / size),
        <int64_t>floor((max(move.a.y, move.b.y) + reach) / size),
    )


cdef Move move_from(fields) except *:
    cdef Move move
    move.a.x, move.a.y, move.b.x, move.b.y, move.begins, move.ends, move.radius = fields
    return move


cdef bint begins_sooner(Span first, Span second) noexcept nogil:
    return first.low < second.low
