# When two discs, each on a straight line at a steady speed, come too close.

from libc.math cimport INFINITY, fabs, sqrt

from astar_planner.search.core.line_of_sight cimport Point


cdef struct Move:
    # A wait if `a` is `b`. One that never ends holds the whole line for good.
    Point a, b
    double begins, ends
    double radius


cdef struct Span:
    double low, high  # both included; empty if low > high


cdef inline Span unsafe_departures(Move mine, Move other, bint tolerate_delays) noexcept nogil:
    """The times at which `mine` may not begin. It counts only by its duration.

    With s and u the shares done of each move, the discs overlap inside an ellipse in the unit
    square. The departure that puts both there at once is linear in s and u, so its extremes lie
    on the square's sides or where the ellipse has a tangent of that slope.
    """
    cdef double reach = mine.radius + other.radius
    cdef Span span = Span(INFINITY, -INFINITY), shares
    if are_apart(mine.a.x, mine.b.x, other.a.x, other.b.x, reach) or are_apart(
        mine.a.y, mine.b.y, other.a.y, other.b.y, reach
    ):
        return span
    cdef Point p = minus(mine.b, mine.a), q = minus(other.b, other.a), w = minus(mine.a, other.a)
    cdef bint other_waits = (q.x == 0 and q.y == 0) or other.ends == INFINITY
    cdef double my_time = mine.ends - mine.begins
    cdef double its_time = 0 if other_waits else other.ends - other.begins
    cdef int end
    for end in range(2):
        shares = shares_within(other.a, q, mine.b if end else mine.a, reach)
        if shares.low <= shares.high:
            widen(&span, shares.low * its_time - end * my_time)
            widen(&span, shares.high * its_time - end * my_time)
        shares = shares_within(mine.a, p, other.b if end else other.a, reach)
        if shares.low <= shares.high:
            widen(&span, end * its_time - shares.low * my_time)
            widen(&span, end * its_time - shares.high * my_time)

    cdef double s, u, scale, area = cross(p, q)
    cdef Point offset, v = Point(its_time * p.x - my_time * q.x, its_time * p.y - my_time * q.y)
    if fabs(area) > 1e-12:
        for end in range(2):
            scale = (2 * end - 1) * reach / max(sqrt(v.x * v.x + v.y * v.y), 1e-300)
            offset = minus(Point(scale * v.y, -scale * v.x), w)
            s, u = cross(offset, q) / area, cross(offset, p) / area
            if 0 <= s <= 1 and 0 <= u <= 1:
                widen(&span, u * its_time - s * my_time)

    if span.low > span.high:
        return span
    if tolerate_delays:  # each holds the whole of its move for the whole of the time
        return Span(other.begins - my_time, other.ends)
    return Span(other.begins + span.low, (other.ends if other_waits else other.begins) + span.high)


cdef inline Span shares_within(Point start, Point step, Point centre, double reach) noexcept nogil:
    """The part of a step, from 0 to 1, that lies inside a circle."""
    cdef Point to_centre = minus(centre, start)
    cdef double square = step.x * step.x + step.y * step.y
    if square == 0:
        square = to_centre.x * to_centre.x + to_centre.y * to_centre.y
        return Span(0, 1) if square < reach * reach else Span(1, 0)
    cdef double half = reach * reach * square - cross(step, to_centre) ** 2
    if half <= 0:
        return Span(1, 0)
    cdef double middle = step.x * to_centre.x + step.y * to_centre.y
    half = sqrt(half)
    return Span(max((middle - half) / square, 0.0), min((middle + half) / square, 1.0))


cdef inline bint are_apart(double a, double b, double c, double d, double reach) noexcept nogil:
    return min(a, b) - max(c, d) >= reach or min(c, d) - max(a, b) >= reach


cdef inline void widen(Span* span, double value) noexcept nogil:
    span.low, span.high = min(span.low, value), max(span.high, value)


cdef inline Point minus(Point a, Point b) noexcept nogil:
    return Point(a.x - b.x, a.y - b.y)


cdef inline double cross(Point a, Point b) noexcept nogil:
    return a.x * b.y - a.y * b.x
