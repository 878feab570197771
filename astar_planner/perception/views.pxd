cimport cython
from libc.math cimport sqrt
from libc.stdint cimport uint8_t

cdef enum Role:
    NOTHING  # the beam has no return, or one too far off to track
    STILL
    FAMILIAR  # an older view had a return here too
    UNDECIDED
    MOBILE  # it lies on something that has been seen to move


cdef enum Emptiness:
    NOT_SHOWN
    DOUBTFUL  # the beam found nothing there, but it may be masked or dead
    SURE


cdef struct Window:
    int first, last  # beams, before they are wrapped
    double distance_m, depth_error_m


@cython.final
cdef class View:
    cdef object scan, sensor
    cdef readonly double stamp_s
    cdef double drift_m, drift_rad  # these grow from view to view, by how far the pose may slide
    cdef double x, y, yaw, angle_min, step
    cdef int count, beams_a_turn
    # Each has an entry for every beam.
    cdef const double[:] angles
    cdef double[::1] ranges, clear_m  # a range is NaN without a return
    cdef double[:, ::1] points
    cdef const uint8_t[:] is_silent
    cdef uint8_t[::1] roles

    cdef move(self, by)
    cdef Window window(self, double x, double y, double error_m, double error_rad) noexcept
    cdef Window window_on(self, View other, int beam) noexcept
    cdef bint is_wider_than(self, int beam, double width_m) noexcept
    cdef double depth_between_m(self, int beam, int other) noexcept
    cdef Emptiness passes(self, View other, int beam) noexcept
    cdef Emptiness sees_through(self, View other, int beam) except *

    cdef inline int wrapped(self, int beam) noexcept:
        """The beam that points this way, which is safe as an index, or -1 if there is none."""
        if not 0 <= beam < self.count:
            beam = (beam % self.beams_a_turn + self.beams_a_turn) % self.beams_a_turn
        return beam if beam < self.count else -1

    cdef inline double apart_m(self, int beam, int other) noexcept:
        """NaN unless both beams have returns."""
        cdef double x = self.points[beam, 0] - self.points[other, 0]
        cdef double y = self.points[beam, 1] - self.points[other, 1]
        return sqrt(x * x + y * y)
