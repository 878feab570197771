cimport cython
from libcpp.vector cimport vector

from astar_planner.geometry.body cimport Point

cdef enum:
    SIDE = 40  # cells


@cython.final
cdef class Points:
    cdef vector[Point] rows
    cdef int[SIDE * SIDE + 1] starts  # of each cell's rows
    cdef double left, bottom, cells_per_m
    cdef int cell_at(self, double x, double y) noexcept
    cdef double gap_m(
        self, vector[Point]& corners, double radius_m,
        double x, double y, double yaw, double up_to_m,
    ) noexcept
    cdef double least_value(self, double x, double y, double within_m) noexcept
