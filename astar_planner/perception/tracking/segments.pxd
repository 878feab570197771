from astar_planner.perception.sensor.sweep cimport Sweep


cdef struct Centre:
    double x, y, radius_m, error_m


cdef class Segment:
    cdef Sweep sweep
    cdef readonly int first, last  # beams; both have returns
    cdef int returns
    cdef double x, y, range_m, half_width_m  # of the face that the sensor sees
    cdef double ahead_x, ahead_y  # the unit vector from the sensor to it
    cdef bint first_is_hidden, last_is_hidden  # something may cover more of it past that end

    cdef Centre centre(self, double radius_m) noexcept
    cdef double reach_from(self, double x, double y) noexcept
