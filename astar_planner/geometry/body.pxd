"""How far a point lies from a robot's body, for kernels."""

from libc.math cimport INFINITY, sqrt
from libcpp.vector cimport vector


cdef struct Point:
    double x, y, value


cdef inline vector[Point] corners_of(outline) except *:
    """None for a disc."""
    cdef vector[Point] corners
    for x, y in outline.corners.tolist() if outline else ():
        corners.push_back(Point(x, y, 0))
    return corners


cdef inline double gap_to_body_m(
    vector[Point]& corners, double radius_m, double ahead_m, double left_m
) noexcept:
    """To a point in the robot's frame; negative inside the body."""
    if corners.empty():
        return sqrt(ahead_m * ahead_m + left_m * left_m) - radius_m
    cdef Point corner, last = corners.back()
    cdef double x, y, dx, dy, share, least = INFINITY
    cdef bint is_inside = False
    for corner in corners:
        x, y, dx, dy = ahead_m - last.x, left_m - last.y, corner.x - last.x, corner.y - last.y
        share = min(max((x * dx + y * dy) / (dx * dx + dy * dy), 0), 1)
        least = min(least, (x - share * dx) ** 2 + (y - share * dy) ** 2)
        is_inside ^= (y < 0) != (y < dy) and (dx * y > dy * x) == (dy > 0)
        last = corner
    return -sqrt(least) if is_inside else sqrt(least)
