from libcpp.vector cimport vector

from astar_planner.geometry.body cimport Point


cdef class Points:
    cdef vector[Point] rows
    cdef size_t first_from(self, double x) noexcept
    cdef double gap_m(
        self, vector[Point]& corners, double radius_m,
        double x, double y, double yaw, double up_to_m,
    ) noexcept
    cdef double least_value(self, double x, double y, double within_m) noexcept
