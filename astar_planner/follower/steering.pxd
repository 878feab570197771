from libc.math cimport sqrt


cdef struct State:
    double x, y, yaw, forward_m_s, turn_rad_s, left_m_s
    double curvature  # that a car is steering
    # Its place on the manoeuvre, which `locate` keeps up to date.
    Py_ssize_t sample
    double along_m, aside_m


cdef struct Aim:  # as in look_ahead.Choice
    double offset_m, top_m_s, stray_m, stop_at_m, dodge_yaw, dodge_s


cdef class Steering:
    cdef const double[:, ::1] samples
    cdef readonly double length_m
    cdef double spacing_m, top_turn_rad_s, acceleration_m_s2, turn_acceleration_rad_s2
    cdef double tightest_per_m, steering_per_m_s, pivot_m
    cdef readonly bint is_spin
    cdef bint slides
    cdef State start

    cdef void locate(self, State* state) noexcept
    cdef double distance_to(self, State* state, Py_ssize_t sample) noexcept
    cdef double at(self, double along_m, int column) noexcept
    cdef double curvature(self, double along_m, double speed_m_s) noexcept
    cdef double bearing(self, State* state, double offset_m) noexcept
    cdef void steer(self, State* state, Aim aim, double seconds) noexcept
    cdef (double, double, double) wanted(self, State* state, Aim aim, double seconds) noexcept
    cdef (double, double, double) dodging(self, State* state, Aim aim) noexcept
    cdef State shifted_along(self, State state, double by_m) noexcept
    cdef double askew_rad(self, State* state) noexcept
    cdef double way_back_m(self, State* state) noexcept
    cdef double rate_to_turn_through(self, double angle) noexcept
    cdef void move(self, State* state, double seconds) noexcept


cdef inline Aim aim_of(choice) except *:
    return Aim(choice[0], choice[1], choice[2], choice[3], choice[4], choice[5])


cdef inline double speed_of(State* state) noexcept:
    return sqrt(state.forward_m_s * state.forward_m_s + state.left_m_s * state.left_m_s)
