from astar_planner.perception.segments cimport Centre, Segment
from astar_planner.perception.views cimport Role


cdef struct Proofs:
    int count  # each soon after the one before
    double since_s  # by the latest of them, it has moved since this time


cdef class Track:
    cdef double x, y, vx, vy, stamp_s
    cdef double position_variance, covariance, velocity_variance  # the same along both axes
    cdef double radius_m  # of the whole thing
    cdef double part_radius_m, parts_spread_m  # of each leg, and how far legs lie from the middle
    cdef double born_s, seen_s
    cdef double moved_s  # it has surely moved since this time
    cdef Proofs arrivals  # it stood where an earlier view saw through
    cdef Proofs departures  # a later view saw through where it had stood
    cdef list parts  # its segments in the latest view

    cdef bint is_moving(self) noexcept
    cdef bint is_mobile(self) noexcept
    cdef bint covers(self, double x, double y) noexcept
    cdef Role role(self) noexcept
    cdef void predict(self, double stamp_s) noexcept
    cdef double gate_m(self) noexcept
    cdef bint has_room_for(self, Segment segment) noexcept
    cdef Centre measured(self) noexcept
    cdef void correct(self) noexcept
    cdef void learn_shape(self, Centre before) noexcept
    cdef void prove(self, Proofs* proofs, double since_s) noexcept
    cdef void describe(self, double now_s, double[::1] row) noexcept
