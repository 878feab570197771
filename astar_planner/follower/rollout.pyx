"""Driving the steering law forward in imagination, past walls and among things that move."""

from libc.math cimport cos, exp, fabs, hypot, sin, sqrt

from astar_planner.follower.points cimport Body, Points
from astar_planner.follower.steering cimport State, Steering

cdef enum:  # the columns of Surroundings.movers
    X, Y, VX, VY, RADIUS, DOUBT

HORIZON_S = 3.0
cdef double AHEAD_S = HORIZON_S, STEP_S = 0.15, BRAKING_STEP_S = 0.05
# Less than the padding of a path with headings, or the robot would be stopped on it.
cdef double MARGIN_M = 0.012
# Any gap over the margin may be crept through. Beyond that, speed needs room.
cdef double CREEP_M_S = 0.15, ROOM_S = 0.04
cdef double COMFORT_M = 0.15
cdef double ZONE_REACH_M = 0.3  # for the spacing of a zone's points, pose error and motor lag
cdef double[20] T


def tune(values):
    for i, v in enumerate(values):
        T[i] = v


tune([0.1, 0.1, 0.5, 6, 2, 0.3, 0.3, 1.5, 0.1, 0.5, 0.1, 0.1])


cdef class Scene:
    """All that is round the robot, in the path's frame. Movers are as at a rollout's start."""

    cdef Body body
    cdef Points seen_still, seen_moving, remembered, slow_zones
    cdef const double[:, :] movers
    # Of the last rollout: what movers added to its cost, and whether something still ended it.
    cdef readonly double risk_s
    cdef readonly bint is_tight, is_blocked

    def __init__(
        self,
        Body body not None,
        Points seen_still not None,
        Points seen_moving not None,
        Points remembered not None,
        Points slow_zones not None,
        const double[:, :] movers not None,
    ):
        self.body, self.seen_still, self.seen_moving = body, seen_still, seen_moving
        self.remembered, self.slow_zones, self.movers = remembered, slow_zones, movers

    def cost_s(
        self, Steering steering not None, double offset_m, double top_m_s, double full_m_s,
        double near_end_m, double bound_s,
    ):
        """The seconds lost by driving at this offset and speed, with risks counted as time.

        It gives up once past `bound_s`. A block within `near_end_m` of the end is an arrival.
        """
        cdef State state = steering.start, before
        cdef double lost_s = 0, time_s = 0, gap_m, wanted_m, gained_s
        cdef double touching_m = min(self.still_gap_m(&state), 0) - 1e-6
        self.risk_s, self.is_tight, self.is_blocked = 0, False, False
        cdef bint is_held = False
        while time_s < AHEAD_S and lost_s + self.risk_s < bound_s:
            time_s += STEP_S
            before, gained_s = state, 0
            if not is_held:
                if time_s > T[7]:
                    top_m_s = max(top_m_s, T[12] * full_m_s)
                steering.steer(&state, offset_m, top_m_s, STEP_S)
                steering.move(&state, STEP_S)
                gap_m = self.still_gap_m(&state)
                wanted_m = min(3 * MARGIN_M + self.room_m(&state) + fabs(offset_m) / 4, COMFORT_M)
                self.is_tight |= gap_m < wanted_m
                if gap_m < touching_m:
                    is_held, state = True, before
                    state.forward_m_s = state.left_m_s = 0
                    self.is_blocked = steering.length_m - state.along_m > near_end_m
                    lost_s += AHEAD_S * self.is_blocked
                else:  # a tight place is slow, but always better than standing before it
                    gained_s = min((state.along_m - before.along_m) / full_m_s, STEP_S)
                    gained_s *= 1 - 0.9 * (1 - min(max(gap_m / wanted_m, 0), 1)) ** 2
            lost_s += (STEP_S - gained_s) * (1.25 - 0.5 * time_s / AHEAD_S)
            self.risk_s += STEP_S * self.risk_per_s(&state, time_s)
        return lost_s + self.risk_s + T[5] * fabs(state.aside_m)

    def touches_between(self, start, end):
        """Whether the body runs into anything between two nearby poses."""
        cdef State state
        state.x, state.y, state.yaw = start
        cdef double x = end[0] - state.x, y = end[1] - state.y, turn = end[2] - state.yaw
        cdef double seen_m = self.seen_gap_m(&state, 0)
        cdef double remembered_m = self.remembered_gap_m(&state, 0)
        cdef int steps = 1 + <int> ((hypot(x, y) + fabs(turn) * self.body.radius_m) / 0.05)
        for _ in range(steps):
            state.x += x / steps
            state.y += y / steps
            state.yaw += turn / steps
            if self.seen_gap_m(&state, 0) < seen_m:
                return True
            if self.remembered_gap_m(&state, 0) < remembered_m:
                return True
        return False

    def stop_after(self, Steering steering not None, double offset_m, velocity, double for_s):
        """Keep a velocity for a while, then brake along the curve.

        Returns whether that is safe, and by how much the body clears everything. What is within
        the margin already only forbids going nearer.
        """
        cdef State state = steering.start
        state.forward_m_s, state.turn_rad_s, state.left_m_s = velocity
        cdef double seen_m = self.seen_gap_m(&state, MARGIN_M) - 1e-9
        cdef double remembered_m = self.remembered_gap_m(&state, MARGIN_M) - 1e-9
        cdef double time_s = 0, least_m = COMFORT_M, speed_m_s, room_m, seen, remembered
        cdef bint is_safe = True
        while True:
            speed_m_s = hypot(state.forward_m_s, state.left_m_s)
            if speed_m_s + fabs(state.turn_rad_s) < 1e-9:
                return is_safe, least_m
            steering.move(&state, BRAKING_STEP_S)
            time_s += BRAKING_STEP_S
            room_m = self.room_m(&state)
            seen = self.seen_gap_m(&state, MARGIN_M + room_m)
            remembered = self.remembered_gap_m(&state, MARGIN_M + room_m)
            least_m = min(least_m, seen - min(seen_m, 0), remembered - min(remembered_m, 0))
            is_safe = (
                is_safe
                and seen >= seen_m + room_m
                and remembered >= remembered_m + room_m
                and speed_m_s <= self.slow_zones.least_value(state.x, state.y, ZONE_REACH_M)
                and not self.runs_into_mover(&state, time_s)
            )
            if time_s >= for_s:
                steering.steer(&state, offset_m, 0, BRAKING_STEP_S)

    cdef double room_m(self, State* at) noexcept:
        """What the fastest part of the body needs beyond the margin."""
        cdef double speed_m_s = hypot(at.forward_m_s, at.left_m_s)
        if not self.body.corners.empty():
            speed_m_s += fabs(at.turn_rad_s) * self.body.radius_m
        return ROOM_S * max(speed_m_s - CREEP_M_S, 0)

    cdef double seen_gap_m(self, State* at, double up_to_m) noexcept:
        up_to_m = self.seen_still.gap_m(self.body, at.x, at.y, at.yaw, up_to_m)
        return self.seen_moving.gap_m(self.body, at.x, at.y, at.yaw, up_to_m)

    cdef double remembered_gap_m(self, State* at, double up_to_m) noexcept:
        return self.remembered.gap_m(self.body, at.x, at.y, at.yaw, up_to_m)

    cdef double still_gap_m(self, State* at) noexcept:
        cdef double gap_m = self.seen_still.gap_m(self.body, at.x, at.y, at.yaw, COMFORT_M)
        return self.remembered_gap_m(at, gap_m)

    cdef (double, double) meeting(self, State* at, Py_ssize_t i, double time_s) noexcept:
        """The gap to where a mover will be, and the robot's speed towards it."""
        cdef double x = self.movers[i, X] + time_s * self.movers[i, VX] - at.x
        cdef double y = self.movers[i, Y] + time_s * self.movers[i, VY] - at.y
        cdef double distance_m = sqrt(x * x + y * y) + 1e-9
        if distance_m > self.body.radius_m + self.movers[i, RADIUS] + 2:
            return distance_m, 0
        cdef double c = cos(at.yaw), s = sin(at.yaw), ahead = c * x + s * y, left = c * y - s * x
        return (
            self.body.gap_m(ahead, left) - self.movers[i, RADIUS],
            (at.forward_m_s * ahead + at.left_m_s * left) / distance_m,
        )

    cdef bint runs_into_mover(self, State* at, double time_s) noexcept:
        cdef double gap_m, towards_m_s
        cdef Py_ssize_t i
        for i in range(self.movers.shape[0]):
            gap_m, towards_m_s = self.meeting(at, i, time_s)
            if gap_m < T[8] and towards_m_s > T[9] * hypot(at.forward_m_s, at.left_m_s):
                return True
        return False

    cdef double risk_per_s(self, State* at, double time_s) noexcept:
        """A prediction spreads with time, and so grows wider and weaker."""
        cdef double gap_m, towards_m_s, spread_m, risk = 0
        cdef Py_ssize_t i
        for i in range(self.movers.shape[0]):
            gap_m, towards_m_s = self.meeting(at, i, time_s)
            spread_m = T[0] + time_s * (T[1] + T[2] * self.movers[i, DOUBT])
            if gap_m < 3 * spread_m:
                risk += (
                    T[3] * (1 + T[4] * max(towards_m_s, 0)) * exp(-T[6] * time_s) * T[0] / spread_m
                    * (exp(-0.5 * (gap_m / spread_m) ** 2) if gap_m > 0 else 1 - gap_m / 0.3)
                )
        return risk
