from libc.stdint cimport uint8_t

cdef enum Role:
    NOTHING  # the beam has no return, or one too far off to track
    STILL
    UNDECIDED
    MOBILE  # it lies on something that has been seen to move


cdef struct Window:
    int first, last  # beams, before they are wrapped
    double distance_m, depth_error_m


cdef class View:
    cdef object scan, sensor
    cdef readonly double stamp_s
    cdef double x, y, first_bearing, step
    cdef int count, beams_a_turn
    # Each has an entry for every beam.
    cdef double[::1] ranges, clear_m
    cdef double[:, ::1] points
    cdef uint8_t[::1] roles

    cdef int wrapped(self, int beam) noexcept
    cdef Window window(self, View other, int beam, double slack) noexcept
    cdef bint is_wider_than(self, int beam, double width_m) noexcept
    cdef bint passes(self, View other, int beam, double slack) noexcept
    cdef bint sees_through(self, View other, int beam, double slack) except -1
