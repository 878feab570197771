# Straight lines over the cost grid. Points are grid coordinates, and must lie on the map.

from libc.math cimport INFINITY, fabs, sqrt
from libcpp.vector cimport vector

from astar_planner.search.core.moves cimport STRAIGHT, Moves, passable

cdef extern from *:
    """
    // How near a blocked cell, in cells, counts as touching it.
    static const double SIGHT_MARGIN = 1e-5;
    """
    const double MARGIN "SIGHT_MARGIN"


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


cdef struct Stretch:
    # By link of the chain: the cost up to its start, and its worst cell.
    const Point* chain
    const double* cost_before
    const int* worst


cdef inline vector[Point] pulled(const Moves* moves, const vector[Point]& chain) noexcept nogil:
    """From each corner take a long shortcut: double its reach until one fails, then bisect."""
    cdef size_t at, corner = 0, good, bad, trial, last = chain.size() - 1
    cdef vector[double] cost_before = vector[double](last + 1)
    cdef vector[int] worst = vector[int](last, 255)
    cdef vector[Point] corners = vector[Point](1, chain[0])
    for at in range(last):
        cost_before[at + 1] = line_cost(moves, chain[at], chain[at + 1], &worst[at])
        cost_before[at + 1] += cost_before[at]
    cdef Stretch stretch = Stretch(chain.const_data(), cost_before.data(), worst.data())
    while corner < last:
        good, bad = corner + 1, last + 1
        while bad - good > 1:
            trial = min(2 * good - corner, last) if bad > last else (good + bad) // 2
            if is_shortcut(moves, stretch, corner, trial):
                good = trial
            else:
                bad = trial
        corner = good
        corners.push_back(chain[corner])
    return corners


cdef inline bint is_shortcut(
    const Moves* moves, Stretch stretch, size_t first, size_t last
) noexcept nogil:
    """It may cost no more than the stretch that it replaces, and cross no worse a cell."""
    cdef Point a = stretch.chain[first], b = stretch.chain[last]
    cdef int worst = 0
    cdef size_t at
    for at in range(first, last):
        worst = max(worst, stretch.worst[at])
    cdef double cost = line_cost(moves, a, b, &worst)
    return (
        cost < INFINITY
        and cost <= stretch.cost_before[last] - stretch.cost_before[first] + 1e-7
        and is_clear(moves, a, b, MARGIN)
    )
