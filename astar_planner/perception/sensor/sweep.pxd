cimport cython
from libc.math cimport sqrt
from libc.stdint cimport uint8_t

cpdef enum Label:
    NO_RETURN
    STILL
    REPEATED  # an older sweep had a return here too
    UNDECIDED
    MOBILE  # and up: it lies on something that moves, and each such thing has its own label


cdef struct Window:
    int first, last  # beams, before they are wrapped
    double distance_m, depth_error_m
    bint is_lenient  # it may reach out of the view, and a mapped wall may lie just behind it


@cython.final
cdef class Sweep:
    cdef readonly object scan, hit, is_thin, points, labels, surface_widths_m
    cdef readonly object on_walls, is_moving
    cdef public list bodies  # the outline of each person who stands with only their legs in view
    cdef public bint may_overlook  # as a camera loses sight of low things when it nears them
    cdef public double stamp_s, timing_error_rad
    cdef public double twist_rad  # how far a wrong order of beams has skewed it
    cdef public double reliability  # from 0 to 1: how surely the sensor shows a still thing again
    cdef readonly double x, y, yaw, turn_rad  # the sensor in mid-sweep, and how far it turned
    cdef double travel_x, travel_y, first_angle, step, blind_within_m
    cdef int count, beams_a_turn
    # Each has an entry for every beam. A range and a point are NaN without a return.
    cdef double[::1] ranges, clear_m, widths_m
    cdef double[:, ::1] places
    cdef uint8_t[::1] label_of, is_on_wall
    cdef const uint8_t[::1] is_silent
    cdef const Py_ssize_t[::1] sector_of
    # From the sensor's model: by sector, and by metre of range.
    cdef const double[::1] returned_s, return_rates

    cdef void measure_surfaces(self) noexcept
    cdef bint are_joined(self, int last, int beam) noexcept
    cdef double position_of(self, double x, double y) noexcept
    cdef Window window(self, double x, double y, double error_m, double error_rad) noexcept
    cdef double emptiness(self, Window window, double width_m, double since_s) noexcept
    cdef bint has_return_in(self, Window window, int mover=*) noexcept

    cdef inline int wrapped(self, int beam) noexcept:
        """The beam that points this way, which is safe as an index, or -1 if there is none."""
        if not 0 <= beam < self.count:
            beam = (beam % self.beams_a_turn + self.beams_a_turn) % self.beams_a_turn
        return beam if beam < self.count else -1

    cdef inline double error_m(self, Window window, int beam) noexcept:
        return 0 if window.is_lenient and self.is_on_wall[beam] else window.depth_error_m

    cdef inline double apart_m(self, int beam, int other) noexcept:
        """NaN unless both beams have returns."""
        cdef double x = self.places[beam, 0] - self.places[other, 0]
        cdef double y = self.places[beam, 1] - self.places[other, 1]
        return sqrt(x * x + y * y)
