from libcpp.vector cimport vector


cdef struct Point:
    double x, y, value


cdef class Body:
    cdef vector[Point] corners  # none for a disc
    cdef readonly double radius_m  # of the disc that encloses it
    cdef double gap_m(self, double ahead_m, double left_m) noexcept


cdef class Points:
    cdef vector[Point] rows
    cdef size_t first_from(self, double x) noexcept
    cdef double gap_m(self, Body body, double x, double y, double yaw, double up_to_m) noexcept
    cdef double least_value(self, double x, double y, double within_m) noexcept
