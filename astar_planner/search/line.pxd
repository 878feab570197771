# Straight lines over the cost grid. Points are grid coordinates, and must lie on the map.

from libc.math cimport INFINITY, fabs, sqrt

from astar_planner.search.moves cimport STRAIGHT, Moves, passable


cdef struct Point:
    double x, y


cdef inline double distance(Point a, Point b) noexcept nogil:
    return sqrt((b.x - a.x) * (b.x - a.x) + (b.y - a.y) * (b.y - a.y))


cdef inline Point between(Point a, Point b, double fraction) noexcept nogil:
    return Point(a.x + fraction * (b.x - a.x), a.y + fraction * (b.y - a.y))


cdef inline bint is_clear(const Moves* moves, Point a, Point b, double margin) noexcept nogil:
    """Whether no blocked cell lies within `margin` of the line: touching a corner counts.

    The margin must be under one cell, so that all cells tested are in the padded grid.
    """
    if a.y > b.y:
        a, b = b, a
    cdef bint level = b.y - a.y < 1e-12
    cdef double slope = 0 if level else (b.x - a.x) / (b.y - a.y)
    cdef double enter, leave
    cdef int row, col
    # Adding 1 gives padded indices, and makes truncation round down.
    for row in range(<int>(a.y - margin + 1), <int>(b.y + margin + 1) + 1):
        enter = a.x + slope * (min(max(row - 1 - margin, a.y), b.y) - a.y)
        leave = b.x if level else a.x + slope * (max(min(row + margin, b.y), a.y) - a.y)
        for col in range(
            <int>(min(enter, leave) - margin + 1), <int>(max(enter, leave) + margin + 1) + 1
        ):
            if not passable(moves, row * moves.stride + col):
                return False
    return True


cdef inline double line_cost(
    const Moves* moves, Point a, Point b, int* worst
) noexcept nogil:
    """Length times weight, summed over the cells crossed; infinite if one is blocked.

    `worst` gives the highest cell cost to allow, and receives the highest met. Between the
    centres of neighbouring cells this is the step's cost. It follows Amanatides and Woo (1987).
    """
    cdef int cell = (<int>a.y + 1) * moves.stride + <int>a.x + 1
    cdef int step_x = 1 if b.x > a.x else -1, step_y = moves.stride if b.y > a.y else -moves.stride
    # How much of the line lies between two grid lines, and before the next one.
    cdef double span_x = 1 / max(fabs(b.x - a.x), 1e-300), span_y = 1 / max(fabs(b.y - a.y), 1e-300)
    cdef double next_x = span_x * (<int>a.x + 1 - a.x if b.x > a.x else a.x - <int>a.x)
    cdef double next_y = span_y * (<int>a.y + 1 - a.y if b.y > a.y else a.y - <int>a.y)
    if a.x == b.x:
        next_x = INFINITY
    if a.y == b.y:
        next_y = INFINITY
    cdef double done = 0, until, total = 0
    cdef int cost, allowed = worst[0], highest = 0
    while done < 1:
        until = min(next_x, next_y, 1.0)
        if until - done > 1e-12:  # a corner is passed, not crossed
            cost = moves.costs[cell]
            if cost > allowed or moves.share[0][cost] == 0:
                return INFINITY
            highest = max(highest, cost)
            total += (until - done) * moves.share[0][cost]
        done = until
        if next_x < next_y:
            cell, next_x = cell + step_x, next_x + span_x
        else:
            cell, next_y = cell + step_y, next_y + span_y
    worst[0] = highest
    return total * distance(a, b) * 2 / STRAIGHT
