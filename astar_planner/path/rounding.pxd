# Rounding the corners of a chain of points that lie about a cell apart, in grid coordinates.
#
# A corner changes the step from one point to the next by a vector. Moving the points near it along
# that vector, each by a cubic in its distance from the corner, spreads the change over all of
# them. The moves for neighbouring corners simply add up.

from libc.math cimport INFINITY, fabs, hypot
from libc.stdint cimport uint8_t
from libcpp.vector cimport vector

from astar_planner.search.core.line_of_sight cimport MARGIN, Point, is_clear, line_cost
from astar_planner.search.core.space cimport SearchSpace


cdef struct Curve:
    double reach_m  # how far before and after the corner it begins
    # How far inside the corner it passes. At 1 it is a parabola. At 0 it swings wide before and
    # after, and goes through the corner itself.
    double cut


cdef inline vector[int] corners_of(const vector[Point]& chain) noexcept nogil:
    """Where the step changes by more than a turn of about three degrees would change it."""
    cdef vector[int] corners
    cdef Point change
    cdef int at
    for at in range(1, <int>chain.size() - 1):
        change = _change_at(chain, at)
        if hypot(change.x, change.y) > 0.05:
            corners.push_back(at)
    return corners


cdef inline void round_corner(SearchSpace space, vector[Point]& chain, int corner) noexcept nogil:
    """With the gentlest curve for which there is room, if there is any."""
    cdef Curve[10] curves = [
        Curve(0.6, 1), Curve(0.9, 0.25), Curve(0.3, 1), Curve(1.2, 0), Curve(0.5, 0.5),
        Curve(0.8, 0), Curve(0.15, 1), Curve(0.5, 0), Curve(0.3, 0), Curve(0.1, 0.5),
    ]
    cdef Point change = _change_at(chain, corner)
    cdef int choice, at, first, reach, last = chain.size() - 1
    cdef vector[Point] moved
    # A slight corner needs less room than one of 40 degrees, so it takes less.
    cdef double share, cells_per_m = min(hypot(change.x, change.y) / 0.7, 1) / space.resolution_m
    for choice in range(10):
        reach = <int>min(curves[choice].reach_m * cells_per_m + 0.5, last)
        first = max(corner - reach, 0)
        moved.assign(chain.begin() + first, chain.begin() + min(corner + reach, last) + 1)
        for at in range(first, first + <int>moved.size()):
            # Less its mirror images in the chain's ends, so that those stay where they are.
            share = (
                _offset(at - corner, reach, curves[choice].cut)
                - _offset(at + corner, reach, curves[choice].cut)
                - _offset(2 * last - at - corner, reach, curves[choice].cut)
            )
            moved[at - first].x += share * change.x
            moved[at - first].y += share * change.y
        if _is_as_good(space, moved, &chain[first]):
            for at in range(<int>moved.size()):
                chain[first + at] = moved[at]
            return


cdef inline double _offset(double along, double reach, double cut) noexcept nogil:
    """Its slope drops by 1 at the corner, which cancels the corner's own change."""
    if fabs(along) >= reach:
        return 0
    cdef double u = fabs(along) / reach
    return reach * (1 - u) * (1 - u) * (cut / 4 - (1 - cut) * u / 2)


cdef inline Point _change_at(const vector[Point]& chain, int corner) noexcept nogil:
    """The step after a corner less the step before it."""
    cdef Point a = chain[corner - 1], b = chain[corner], c = chain[corner + 1]
    return Point(a.x - 2 * b.x + c.x, a.y - 2 * b.y + c.y)


cdef inline bint _is_as_good(
    SearchSpace space, const vector[Point]& new, const Point* old
) noexcept nogil:
    """Whether it comes no nearer to an obstacle than the stretch that it replaces, and costs at
    most 5% more: a curve that swings wide is a little longer."""
    cdef double allowance = 0, nearest = _cost_at(space, old[0])
    cdef int worst = 0, met
    cdef size_t at
    for at in range(1, new.size()):
        met = 255
        allowance += 1.05 * line_cost(&space.moves, old[at - 1], old[at], &met)
        worst, nearest = max(worst, met), max(nearest, _cost_at(space, old[at]))
    for at in range(1, new.size()):
        if not (0 <= new[at].x < space.grid.width and 0 <= new[at].y < space.grid.height):
            return False
        if _cost_at(space, new[at]) > nearest + 1e-6:
            return False
        met = worst
        allowance -= line_cost(&space.moves, new[at - 1], new[at], &met)
        if not (0 <= allowance < INFINITY and is_clear(&space.moves, new[at - 1], new[at], MARGIN)):
            return False
    return True


cdef inline double _cost_at(SearchSpace space, Point point) noexcept nogil:
    """Blended between the centres of four cells, so that it tells a move within one of them."""
    cdef int col = <int>(point.x + 0.5), row = <int>(point.y + 0.5)  # in the padded grid
    cdef double right = point.x + 0.5 - col, up = point.y + 0.5 - row
    cdef const uint8_t* low = space.moves.costs + row * space.moves.stride + col
    cdef const uint8_t* high = low + space.moves.stride
    return (
        (1 - up) * (low[0] + right * (low[1] - low[0]))
        + up * (high[0] + right * (high[1] - high[0]))
    )
