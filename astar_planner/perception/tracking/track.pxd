from astar_planner.perception.sensor.sweep cimport Sweep
from astar_planner.perception.tracking.segments cimport Centre, Segment


cdef class Track:
    cdef readonly double x, y, vx, vy, stamp_s
    cdef double position_variance, covariance, velocity_variance  # the same along both axes
    cdef readonly double radius_m  # of the whole thing
    cdef double part_radius_m, parts_spread_m  # of each leg, and how far legs lie from the middle
    cdef readonly double born_s, seen_s
    cdef double hidden_s  # when a sweep last could not have shown it
    cdef readonly double evidence  # that it moves; from 1 on, it counts as a mover
    cdef double arrived_s, left_s  # the newest sweeps that have given evidence by seeing through
    cdef double came_x, came_y  # since it was born, which a false mover's to and fro cancels
    cdef double moved_s  # when it last counted as a mover
    cdef bint has_walked
    cdef int mover_label
    cdef readonly list parts  # its segments in the latest sweep

    cpdef bint is_moving(self) noexcept
    cdef bint is_walker(self) noexcept
    cpdef bint stands_on_legs(self) noexcept
    cdef void add_evidence(self, double evidence, double share_mapped) noexcept
    cdef bint covers(self, double x, double y) noexcept
    cdef int label(self) noexcept
    cdef bint is_in_sight(self, double now_s) noexcept
    cdef bint is_coasting(self) noexcept
    cdef bint is_lost(self, double now_s) noexcept
    cdef void look_for(self, Sweep sweep) noexcept
    cdef void predict(self, double stamp_s) noexcept
    cdef double gate_m(self) noexcept
    cdef bint has_room_for(self, Segment segment) noexcept
    cdef Centre measured(self) noexcept
    cdef void correct(self) noexcept
    cdef void learn_shape(self, Centre before) noexcept
    cdef void describe(self, double now_s, double[::1] row) noexcept
