# The funnel algorithm (Lee and Preparata, 1984): a string pulled taut through level gates.
#
# Here a bend points to the one before it and never changes, so the branches of a search share
# their funnels. Coordinates are multiples of a quarter, which makes every turn test exact.

from libcpp.vector cimport vector

from astar_planner.search.core.line_of_sight cimport Point, distance


cdef struct Bend:
    Point point
    double length  # of the string from the start
    int previous  # always a lower index; -1 at the start


cdef struct Funnel:
    int left, right  # the bends at the latest gate's low and high x
    int direction  # 1 if it opens towards higher y, else -1


cdef inline int tangent(vector[Bend]& bends, Funnel funnel, Point point) noexcept nogil:
    """The last bend on the taut string to a point beyond the gate."""
    cdef int left = funnel.left, right = funnel.right
    while left != right:  # they meet at the funnel's apex
        if left > right:
            if funnel.direction * turn(bends, left, point) > 0:
                return left
            left = bends[left].previous
        else:
            if funnel.direction * turn(bends, right, point) < 0:
                return right
            right = bends[right].previous
    return left


cdef inline double turn(vector[Bend]& bends, int bend, Point point) noexcept nogil:
    """Positive if the string would turn anticlockwise at `bend` to reach the point."""
    cdef Point a = bends[bends[bend].previous].point, b = bends[bend].point
    return (b.x - a.x) * (point.y - a.y) - (b.y - a.y) * (point.x - a.x)


cdef inline Bend pulled_to(vector[Bend]& bends, Funnel funnel, Point point) noexcept nogil:
    cdef int last = tangent(bends, funnel, point)
    return Bend(point, bends[last].length + distance(bends[last].point, point), last)


cdef inline Funnel through(
    vector[Bend]& bends, Funnel funnel, double left, double right, double y
) noexcept nogil:
    """The funnel at a further gate."""
    bends.push_back(pulled_to(bends, funnel, Point(left, y)))
    bends.push_back(pulled_to(bends, funnel, Point(right, y)))
    return Funnel(bends.size() - 2, bends.size() - 1, funnel.direction)


cdef inline Funnel turned_back(
    vector[Bend]& bends, Funnel funnel, double left, double right
) noexcept nogil:
    """The funnel at a gate beside this one, facing back: the string wraps the wall between."""
    cdef bint rightwards = left > bends[funnel.right].point.x
    cdef int near = funnel.right if rightwards else funnel.left
    cdef Point corner = Point(left if rightwards else right, bends[near].point.y)
    bends.push_back(pulled_to(bends, Funnel(near, near, 0), corner))
    return Funnel(bends.size() - 1, bends.size() - 1, -funnel.direction)
