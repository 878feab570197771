"""How near the robot's body comes to a set of points."""

cimport cython
from libc.math cimport INFINITY, cos, sin

import numpy as np

from astar_planner.geometry.body cimport gap_to_body_m


@cython.final
cdef class Points:
    """N x 2 points, or N x 3 with a value each.

    They are sorted into a coarse grid, so a query reads only the cells round it.
    """

    def __init__(self, const double[:, :] points):
        if points.shape[1] < 2:
            raise ValueError("Points need an x and a y.")
        cdef Py_ssize_t i, count = points.shape[0]
        cdef double x, y, right = -INFINITY, top = -INFINITY
        self.left = self.bottom = INFINITY
        for i in range(count):
            self.left, right = min(self.left, points[i, 0]), max(right, points[i, 0])
            self.bottom, top = min(self.bottom, points[i, 1]), max(top, points[i, 1])
        self.cells_per_m = SIDE / max(right - self.left, top - self.bottom, 1.0)

        for i in range(count):  # a counting sort
            self.starts[self.cell_at(points[i, 0], points[i, 1])] += 1
        for i in range(SIDE * SIDE):
            self.starts[i + 1] += self.starts[i]
        self.rows.resize(count)
        for i in range(count):
            x, y = points[i, 0], points[i, 1]
            self.starts[self.cell_at(x, y)] -= 1
            self.rows[self.starts[self.cell_at(x, y)]] = Point(
                x, y, points[i, 2] if points.shape[1] > 2 else 0
            )

    def are_near(self, const double[:, :] others, double within_m):
        """For each of N x 2 other points, whether one of these is within the distance."""
        result = np.empty(others.shape[0], bool)
        cdef unsigned char[::1] flags = result
        cdef Py_ssize_t i
        for i in range(others.shape[0]):
            flags[i] = self.least_value(others[i, 0], others[i, 1], within_m) < INFINITY
        return result

    cdef double gap_m(
        self, vector[Point]& corners, double radius_m,
        double x, double y, double yaw, double up_to_m,
    ) noexcept:
        """From the body at this pose to the nearest point, or `up_to_m` if that is less."""
        cdef double dx, dy, c = 1, s = 0, reach_m = radius_m + up_to_m
        if corners.size():
            c, s = cos(yaw), sin(yaw)
        cdef int i, first = self.cell_at(x - reach_m, y - reach_m)
        cdef int last = self.cell_at(x + reach_m, y + reach_m)
        while first <= last:
            for i in range(self.starts[first], self.starts[end_of_row(first, last)]):
                dx, dy = self.rows[i].x - x, self.rows[i].y - y
                if dx * dx + dy * dy < reach_m * reach_m:
                    dx, dy = c * dx + s * dy, c * dy - s * dx
                    up_to_m = min(up_to_m, gap_to_body_m(corners, radius_m, dx, dy))
                    reach_m = radius_m + up_to_m
            first += SIDE
        return up_to_m

    cdef double least_value(self, double x, double y, double within_m) noexcept:
        """Among the points this near; infinite if there is none. No value is below 0."""
        cdef double least = INFINITY
        cdef int i, first = self.cell_at(x - within_m, y - within_m)
        cdef int last = self.cell_at(x + within_m, y + within_m)
        while first <= last and least > 0:
            for i in range(self.starts[first], self.starts[end_of_row(first, last)]):
                if (self.rows[i].x - x) ** 2 + (self.rows[i].y - y) ** 2 <= within_m * within_m:
                    least = min(least, self.rows[i].value)
            first += SIDE
        return least

    cdef int cell_at(self, double x, double y) noexcept:
        """The nearest cell, for a place off the grid."""
        x, y = (x - self.left) * self.cells_per_m, (y - self.bottom) * self.cells_per_m
        return SIDE * clipped(y) + clipped(x)


cdef inline int end_of_row(int first, int last) noexcept:
    """Just past a box's row, from that row's first cell and the box's last."""
    return first - first % SIDE + last % SIDE + 1


cdef inline int clipped(double cells) noexcept:
    return <int>min(cells, SIDE - 1.0) if cells > 0 else 0
