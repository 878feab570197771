"""The one steering law, which both drives the robot and foretells where it will go.

The path's curvature is fed forward. The robot aims at a line beside the path, some way ahead, as
in line-of-sight guidance (Fossen, Breivik and Skjetne, 2003).
"""

from libc.math cimport INFINITY, M_PI, atan, copysign, cos, fabs, hypot, remainder, sin, sqrt

cdef enum:  # the columns of a manoeuvre's samples
    X, Y, YAW, COURSE, SPEED

cdef double AHEAD_M = 0.25, AHEAD_S = 0.8  # how far ahead it aims
cdef double APPROACH_PER_S = 3  # the last of a distance or an angle shrinks at this rate
cdef double BEND_WINDOW_M = 0.02, USUAL_RADIUS_M = 1
cdef double STANDING_M_S = 0.05, LAST_M_S = 0.02, ON_COURSE_RAD = 0.03
cdef double REJOINS_WITHIN_M = 6, METRES_PER_RADIAN = 0.2
SWING_M = 0.2  # how far a car drives while its wheels swing to a new curve
cdef double SWINGS_IN_M = SWING_M
cdef double BRAKING_RADIUS_M = 0.2  # so that it does not go on turning once it has stopped


cdef class Steering:
    """Along one manoeuvre. `place` sets the state from which rollouts start."""

    def configure(self, manoeuvre, settings, limits):
        """Again whenever the limits change: it keeps its place on the manoeuvre."""
        self.samples, self.length_m, self.is_spin = manoeuvre
        self.spacing_m = self.length_m / (self.samples.shape[0] - 1)
        self.start.sample = min(self.start.sample, self.samples.shape[0] - 1)
        self.slides = settings.motion_model == "omnidirectional"
        self.top_turn_rad_s, self.acceleration_m_s2, self.turn_acceleration_rad_s2 = limits[1:4]
        self.steering_per_m_s, self.pivot_m = limits[4:]
        is_car = settings.motion_model == "car"
        self.tightest_per_m = 1 / settings.min_turning_radius_m if is_car else INFINITY

    def place(self, pose, velocity, double curvature):
        self.start.x, self.start.y, self.start.yaw = pose
        self.start.forward_m_s, self.start.turn_rad_s, self.start.left_m_s = velocity
        self.start.curvature = curvature
        self.locate(&self.start)

    @property
    def left_m(self):
        """What is left of the manoeuvre; for a turn on the spot, in radians."""
        return self.length_m - self.start.along_m

    @property
    def yaw(self):
        return self.start.yaw

    @property
    def forward_m_s(self):
        return self.start.forward_m_s

    @property
    def aside_m(self):
        return self.start.aside_m

    def command(self, choice, double seconds):
        """The next velocity, within the limits on acceleration."""
        cdef State state = self.start
        self.steer(&state, aim_of(choice), seconds)
        return state.forward_m_s, state.turn_rad_s, state.left_m_s

    cdef void locate(self, State* state) noexcept:
        """Walk to the nearest sample, which never skips to a later pass over the same floor."""
        cdef Py_ssize_t i = state.sample, last = self.samples.shape[0] - 1
        while i < last and self.distance_to(state, i + 1) <= self.distance_to(state, i):
            i += 1
        while i > 0 and self.distance_to(state, i - 1) < self.distance_to(state, i):
            i -= 1
        cdef double dx = state.x - self.samples[i, X], dy = state.y - self.samples[i, Y]
        cdef double course = self.samples[i, COURSE]
        state.sample, state.along_m, state.aside_m = i, i * self.spacing_m, 0
        if self.is_spin:
            course = self.samples[last, YAW] - self.samples[0, YAW]
            state.along_m += copysign(1, course) * wrapped(state.yaw - self.samples[i, YAW])
        else:
            state.along_m += dx * cos(course) + dy * sin(course)
            state.aside_m = dy * cos(course) - dx * sin(course)

    cdef double distance_to(self, State* state, Py_ssize_t sample) noexcept:
        if self.is_spin:
            return fabs(wrapped(state.yaw - self.samples[sample, YAW]))
        return (state.x - self.samples[sample, X]) ** 2 + (state.y - self.samples[sample, Y]) ** 2

    cdef double at(self, double along_m, int column) noexcept:
        cdef double place = min(max(along_m, 0), self.length_m) / self.spacing_m
        cdef Py_ssize_t i = min(<Py_ssize_t> place, self.samples.shape[0] - 2)
        cdef double value = self.samples[i, column]
        return value + (place - i) * (self.samples[i + 1, column] - value)

    cdef double curvature(self, double along_m, double speed_m_s) noexcept:
        """Averaged over the travel that the base needs to change its rate of turn."""
        cdef double turn_rad_s = min(speed_m_s / USUAL_RADIUS_M, self.top_turn_rad_s / 2)
        cdef double reach_m = BEND_WINDOW_M + speed_m_s * turn_rad_s / self.turn_acceleration_rad_s2
        if self.steering_per_m_s < INFINITY:
            reach_m = SWINGS_IN_M / 2
        cdef double from_m = max(along_m - reach_m, 0), to_m = min(along_m + reach_m, self.length_m)
        return (self.at(to_m, YAW) - self.at(from_m, YAW)) / max(to_m - from_m, 1e-9)

    cdef double bearing(self, State* state, double offset_m) noexcept:
        """Of the point aimed at, from the path's own direction."""
        cdef double left_m = max(self.length_m - state.along_m, 0)
        cdef double ahead_m = AHEAD_M + min(AHEAD_S * speed_of(state), left_m / 2)
        return atan((offset_m - state.aside_m) / ahead_m)

    cdef void steer(self, State* state, Aim aim, double seconds) noexcept:
        """Change the velocity for the next `seconds`. A top speed of 0 brakes along the curve."""
        cdef double forward_m_s, turn_rad_s, left_m_s, curvature = 0, speed_m_s = speed_of(state)
        if aim.dodge_s > 0:
            forward_m_s, turn_rad_s, left_m_s = self.dodging(state, aim)
        else:
            forward_m_s, turn_rad_s, left_m_s = self.wanted(state, aim, seconds)
            if not self.is_spin:
                curvature = self.curvature(state.along_m + speed_m_s * seconds / 2, speed_m_s)

        cdef double bend = 0, swing_s
        if self.steering_per_m_s < INFINITY:  # it drives only a short way while the wheels swing
            bend = curvature + turn_rad_s / max(speed_m_s, APPROACH_PER_S * AHEAD_M)
            bend = clamped(bend, self.tightest_per_m)
            bend *= copysign(1, state.forward_m_s or forward_m_s)
            swing_s = fabs(bend - state.curvature) / self.steering_per_m_s
            forward_m_s = clamped(forward_m_s, SWINGS_IN_M / max(swing_s, 1e-9))
        forward_m_s, left_m_s = forward_m_s - state.forward_m_s, left_m_s - state.left_m_s
        cdef double change_m_s = max(hypot(forward_m_s, left_m_s), 1e-12)
        cdef double share = min(self.acceleration_m_s2 * seconds / change_m_s, 1)
        state.forward_m_s += share * forward_m_s
        state.left_m_s += share * left_m_s

        # The turn suits the speed that is reached, or the curve would change with it.
        speed_m_s = speed_of(state)
        turn_rad_s = clamped(turn_rad_s + speed_m_s * curvature, self.top_turn_rad_s)
        if aim.top_m_s == 0:
            turn_rad_s = clamped(turn_rad_s, speed_m_s / BRAKING_RADIUS_M)
        state.turn_rad_s += clamped(
            turn_rad_s - state.turn_rad_s, self.turn_acceleration_rad_s2 * seconds
        )
        if self.tightest_per_m < INFINITY:
            state.turn_rad_s = clamped(state.turn_rad_s, speed_m_s * self.tightest_per_m)
        if self.steering_per_m_s < INFINITY:
            state.curvature += clamped(bend - state.curvature, self.steering_per_m_s * seconds)
            state.turn_rad_s = state.forward_m_s * state.curvature

    cdef (double, double, double) wanted(self, State* state, Aim aim, double seconds) noexcept:
        """The velocity that it would take at once if it could, but for the path's own bend."""
        cdef double left_m = max(self.length_m - state.along_m, 0), error, wide_s, stray_m
        if self.is_spin:
            error = copysign(left_m, self.at(INFINITY, YAW) - self.at(0, YAW))
            return 0, self.rate_to_turn_through(error) * (speed_of(state) < STANDING_M_S), 0

        cdef double yaw = self.at(state.along_m, YAW), course = self.at(state.along_m, COURSE)
        cdef double bearing = self.bearing(state, aim.offset_m)
        error = wrapped(yaw + (0 if self.slides else bearing) - state.yaw)
        cdef double turn_rad_s = self.rate_to_turn_through(error)
        cdef double speed_m_s = min(
            aim.top_m_s,
            self.at(state.along_m + speed_of(state) * seconds, SPEED),
            LAST_M_S + APPROACH_PER_S * left_m,
            sqrt(self.acceleration_m_s2 * max(aim.stop_at_m - state.along_m, 0)),
        )
        if fabs(error) > ON_COURSE_RAD and self.tightest_per_m == INFINITY:
            # It runs wide by about speed * error, for the error / turn seconds that it turns.
            wide_s = error * error / fabs(turn_rad_s)
            stray_m = min(aim.stray_m, left_m * left_m / 2)  # or it would circle the end
            speed_m_s = min(speed_m_s, stray_m * max(cos(error), 0) / wide_s)
        if not self.slides:
            return copysign(speed_m_s, cos(course - yaw)), turn_rad_s, 0
        course += bearing - state.yaw
        return speed_m_s * cos(course), turn_rad_s, speed_m_s * sin(course)

    cdef (double, double, double) dodging(self, State* state, Aim aim) noexcept:
        """The same on a heading of its own. A negative speed takes the other gear."""
        cdef double error = wrapped(aim.dodge_yaw - state.yaw)
        if self.slides:
            return aim.top_m_s * cos(error), 0, aim.top_m_s * sin(error)
        cdef double forward = cos(self.at(state.along_m, COURSE) - self.at(state.along_m, YAW))
        return aim.top_m_s * copysign(1, forward), self.rate_to_turn_through(error), 0

    cdef State shifted_along(self, State state, double by_m) noexcept:
        """The way that the path runs."""
        state.x += self.at(state.along_m + by_m, X) - self.at(state.along_m, X)
        state.y += self.at(state.along_m + by_m, Y) - self.at(state.along_m, Y)
        return state

    cdef double askew_rad(self, State* state) noexcept:
        return fabs(wrapped(self.at(state.along_m, YAW) - state.yaw))

    cdef double way_back_m(self, State* state) noexcept:
        """How much farther the robot has to go for being off the path, or askew on it."""
        if self.is_spin:
            return 0
        cdef double ahead_m = min(self.length_m - state.along_m, REJOINS_WITHIN_M)
        return hypot(ahead_m, state.aside_m) - ahead_m + METRES_PER_RADIAN * self.askew_rad(state)

    cdef double rate_to_turn_through(self, double angle) noexcept:
        cdef double stoppable_rad_s = sqrt(self.turn_acceleration_rad_s2 * fabs(angle))
        return clamped(APPROACH_PER_S * angle, min(self.top_turn_rad_s, stoppable_rad_s))

    cdef void move(self, State* state, double seconds) noexcept:
        cdef double midway = state.yaw + state.turn_rad_s * seconds / 2
        cdef double left_m_s = state.left_m_s - self.pivot_m * state.turn_rad_s
        state.x += seconds * (state.forward_m_s * cos(midway) - left_m_s * sin(midway))
        state.y += seconds * (state.forward_m_s * sin(midway) + left_m_s * cos(midway))
        state.yaw += seconds * state.turn_rad_s
        self.locate(state)


cdef inline double wrapped(double angle) noexcept:
    return angle if fabs(angle) <= M_PI else remainder(angle, 2 * M_PI)


cdef inline double clamped(double value, double limit) noexcept:
    return min(max(value, -limit), limit)
