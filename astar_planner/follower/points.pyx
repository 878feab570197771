"""How near the robot's body comes to a set of points."""

from libc.math cimport INFINITY, cos, sin
from libcpp.algorithm cimport sort

import numpy as np

from astar_planner.geometry.body cimport gap_to_body_m


cdef class Points:
    """N x 2 points, or N x 3 with a value each.

    They are sorted by x, so a query reads only the strip that it lies in.
    """

    def __init__(self, const double[:, :] points):
        cdef Py_ssize_t i
        if points.shape[1] < 2:
            raise ValueError("Points need an x and a y.")
        self.rows.resize(points.shape[0])
        for i in range(points.shape[0]):
            self.rows[i] = Point(
                points[i, 0], points[i, 1], points[i, 2] if points.shape[1] > 2 else 0
            )
        sort(self.rows.begin(), self.rows.end(), is_left_of)

    def are_near(self, const double[:, :] others, double within_m):
        """For each of N x 2 other points, whether one of these is within the distance."""
        result = np.empty(others.shape[0], np.uint8)
        cdef unsigned char[::1] flags = result
        cdef Py_ssize_t i
        for i in range(others.shape[0]):
            flags[i] = self.least_value(others[i, 0], others[i, 1], within_m) < INFINITY
        return result.view(bool)

    cdef size_t first_from(self, double x) noexcept:
        cdef size_t low = 0, high = self.rows.size(), middle
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if self.rows[middle].x < x else (low, middle)
        return low

    cdef double gap_m(
        self, vector[Point]& corners, double radius_m,
        double x, double y, double yaw, double up_to_m,
    ) noexcept:
        """From the body at this pose to the nearest point, or `up_to_m` if that is less."""
        cdef double dx, dy, c = cos(yaw), s = sin(yaw), reach_m = radius_m + up_to_m
        cdef size_t i
        for i in range(self.first_from(x - reach_m), self.rows.size()):
            dx, dy = self.rows[i].x - x, self.rows[i].y - y
            if dx > reach_m:
                break
            if dx * dx + dy * dy < reach_m * reach_m:
                dx, dy = c * dx + s * dy, c * dy - s * dx
                up_to_m = min(up_to_m, gap_to_body_m(corners, radius_m, dx, dy))
                reach_m = radius_m + up_to_m
        return up_to_m

    cdef double least_value(self, double x, double y, double within_m) noexcept:
        """Among the points this near; infinite if there is none."""
        cdef double dx, dy, least = INFINITY
        cdef size_t i
        for i in range(self.first_from(x - within_m), self.rows.size()):
            dx, dy = self.rows[i].x - x, self.rows[i].y - y
            if dx > within_m:
                break
            if dx * dx + dy * dy <= within_m * within_m:
                least = min(least, self.rows[i].value)
        return least


cdef bint is_left_of(const Point& first, const Point& second) noexcept nogil:
    return first.x < second.x
