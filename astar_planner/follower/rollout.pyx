"""Driving the steering law forward in imagination, past walls and among things that move."""

from libc.math cimport INFINITY, cos, exp, fabs, hypot, sin, sqrt

from astar_planner.follower.points cimport Body, Points
from astar_planner.follower.steering cimport Aim, State, Steering, aim_of, speed_of

cdef enum:  # the columns of Surroundings.movers
    X, Y, VX, VY, RADIUS, DOUBT

HORIZON_S = 3.0
cdef double AHEAD_S = HORIZON_S, STEP_S = 0.15, BRAKING_STEP_S = 0.05
cdef double LATER_S = 2, LATER_STEP_S = 0.25

# Less than the padding of a path with headings, or the robot would be stopped on it.
cdef double MARGIN_M = 0.012
# Any gap over the margin may be crept through. Beyond that, speed needs room.
cdef double CREEP_M_S = 0.15, ROOM_S = 0.04
cdef double AMPLE_M = 0.15  # a wider gap is not measured
cdef double DODGING_M = 0.5  # a dodge wants the room of one who is this far off the path
cdef double ZONE_REACH_M = 0.3  # for the spacing of a zone's points, pose error and motor lag

# A prediction spreads with time, the faster the more its velocity is in doubt and the higher it is.
cdef double SPREAD_M = 0.06, SPREAD_PER_DOUBT = 0.15, SPREAD_PER_SPEED = 0.025, FADES_PER_S = 0.45
cdef double RIGHT_OF_WAY_S = 0.2  # a mover claims the floor just ahead too: it may be early
# A second in contact is as bad as losing this many, and worse for each m/s of driving into it.
cdef double CONTACT_S = 200, WORSE_PER_M_S = 4, TWICE_AS_BAD_M = 0.15
cdef double MOVER_MARGIN_M = 0.08, TOWARDS_SHARE = 0.2, FAR_M = 2


cdef class Scene:
    """All that is round the robot, in the path's frame. Movers are as at a rollout's start."""

    cdef Body body
    cdef Points seen_still, seen_moving, remembered, slow_zones
    cdef const double[:, :] movers
    # Of the last `cost_s`: what movers added, how far it got, and what stopped it or slowed it.
    cdef readonly double risk_s, reached_m, blocked_at_m
    cdef readonly bint is_tight

    def __init__(
        self,
        Body body not None,
        Points seen_still not None,
        Points seen_moving not None,
        Points remembered not None,
        Points slow_zones not None,
        const double[:, :] movers not None,
    ):
        if movers.shape[1] != 6:
            raise ValueError("Movers need six columns.")
        self.body, self.seen_still, self.seen_moving = body, seen_still, seen_moving
        self.remembered, self.slow_zones, self.movers = remembered, slow_zones, movers

    @property
    def has_movers(self):
        return self.movers.shape[0] > 0

    def has_room_to_turn(self, pose):
        cdef double x = pose[0], y = pose[1], reach_m = self.body.radius_m + 2 * MARGIN_M
        return INFINITY == min(
            self.seen_still.least_value(x, y, reach_m), self.remembered.least_value(x, y, reach_m)
        )

    def cost_s(
        self, Steering steering not None, choice, double full_m_s, double near_end_m, double bound_s
    ):
        """The seconds that a choice loses against full speed, with its risks counted as time.

        It gives up once past `bound_s`. A block within `near_end_m` of the end is an arrival.
        """
        cdef Aim aim = aim_of(choice)
        cdef State state = steering.start, before
        cdef double lost_s = 0, time_s = 0, gained_s, tightness, off_m
        cdef double gap_m = self.still_gap_m(&state)
        # From afar, noise may take up the margin. From within it, the robot will go no nearer.
        cdef double least_m = gap_m - 1e-9 if gap_m < MARGIN_M + 0.005 else 0
        cdef bint is_held = False
        self.risk_s, self.is_tight, self.blocked_at_m = 0, False, INFINITY
        while time_s < AHEAD_S - 1e-9 and lost_s + self.risk_s < bound_s:
            if 0 < aim.dodge_s < time_s + STEP_S / 2:
                aim.dodge_s, aim.top_m_s = 0, full_m_s
            time_s, before, gained_s = time_s + STEP_S, state, 0
            if not is_held:
                steering.steer(&state, aim, STEP_S)
                steering.move(&state, STEP_S)
                gap_m = self.still_gap_m(&state)
                off_m = DODGING_M if aim.dodge_s else max(fabs(aim.offset_m), fabs(state.aside_m))
                tightness = self.tightness(&state, gap_m, off_m)
                self.is_tight |= tightness > 0
                if gap_m < min(least_m, MARGIN_M):
                    is_held, state = True, before
                    state.forward_m_s = state.left_m_s = 0
                    if steering.length_m - state.along_m > near_end_m:
                        self.blocked_at_m, lost_s = state.along_m, lost_s + AHEAD_S
                else:
                    # On the path a tight place is slow, but better than standing before it.
                    gained_s = min((state.along_m - before.along_m) / full_m_s, STEP_S)
                    gained_s -= tightness * (0.9 * fabs(gained_s) + STEP_S * off_m)
            # Early progress counts for more, or near the end there would be no hurry.
            lost_s += (STEP_S - gained_s) * (1.25 - 0.5 * time_s / AHEAD_S)
            if hypot(steering.length_m - state.along_m, state.aside_m) > near_end_m:  # else arrived
                self.risk_s += STEP_S * self.risk(&state, time_s)
        self.reached_m, lost_s = state.along_m, lost_s + steering.way_back_m(&state) / full_m_s
        if lost_s + self.risk_s < bound_s and steering.length_m - state.along_m > near_end_m:
            self.risk_s += self.later_risk_s(state)
        return lost_s + self.risk_s

    def touches_between(self, start, motion):
        """Whether the body runs into anything still on a short motion from a pose."""
        cdef State state
        state.x, state.y, state.yaw = start
        cdef double ahead = motion[0], left = motion[1], turn = motion[2]
        cdef double c = cos(state.yaw), s = sin(state.yaw)
        cdef double seen_m = self.seen_gap_m(&state, 0)
        cdef double remembered_m = self.remembered_gap_m(&state, 0)
        cdef int steps = 1 + <int> ((hypot(ahead, left) + fabs(turn) * self.body.radius_m) / 0.05)
        for _ in range(steps):
            state.x += (c * ahead - s * left) / steps
            state.y += (s * ahead + c * left) / steps
            state.yaw += turn / steps
            if self.seen_gap_m(&state, 0) < seen_m:
                return True
            if self.remembered_gap_m(&state, 0) < remembered_m:
                return True
        return False

    def stop_after(self, Steering steering not None, choice, velocity, double for_s):
        """Keep a velocity for a while, then brake along the choice's curve.

        Returns whether that is safe, and by how much the body clears everything. What is within
        the margin already only forbids going nearer. The place where a mover is now is unsafe, in
        case it stops, but takes nothing from the clearance: that is no cause for a sudden stop.
        """
        cdef State state = steering.start
        state.forward_m_s, state.turn_rad_s, state.left_m_s = velocity
        cdef double seen_limit_m = self.seen_gap_m(&state, MARGIN_M) - 1e-9
        cdef double remembered_limit_m = self.remembered_gap_m(&state, MARGIN_M) - 1e-9
        cdef double moving_limit_m = self.moving_gap_m(&state, MOVER_MARGIN_M) - 1e-9
        cdef double time_s = 0, least_m = AMPLE_M, room_m, seen_m, remembered_m, mover_m
        cdef bint is_safe = True
        cdef Aim braking = aim_of(choice)
        braking.top_m_s = 0
        while speed_of(&state) + fabs(state.turn_rad_s) > 1e-9:
            steering.move(&state, BRAKING_STEP_S)
            time_s, room_m = time_s + BRAKING_STEP_S, self.room_m(&state)
            seen_m = self.seen_gap_m(&state, 2 * MARGIN_M + room_m)
            remembered_m = self.remembered_gap_m(&state, 2 * MARGIN_M + room_m)
            mover_m = self.gap_to_movers_ahead_m(&state, time_s)
            least_m = min(
                least_m,
                seen_m - min(seen_limit_m, 0),
                remembered_m - min(remembered_limit_m, 0),
                mover_m,
            )
            is_safe = (
                is_safe
                and seen_m >= seen_limit_m + room_m
                and remembered_m >= remembered_limit_m + room_m
                and self.moving_gap_m(&state, AMPLE_M + room_m) >= moving_limit_m + room_m
                and mover_m >= MOVER_MARGIN_M
                and speed_of(&state) <= self.slow_zones.least_value(state.x, state.y, ZONE_REACH_M)
            )
            if time_s >= for_s:
                steering.steer(&state, braking, BRAKING_STEP_S)
        return is_safe, least_m

    cdef double room_m(self, State* at) noexcept:
        """What the fastest part of the body needs beyond the margin. It exceeds half a braking
        step's travel, so no corner can pass through a point between two steps."""
        cdef double speed_m_s = speed_of(at)
        if not self.body.corners.empty():
            speed_m_s += fabs(at.turn_rad_s) * self.body.radius_m
        return ROOM_S * max(speed_m_s - CREEP_M_S, 0)

    cdef double tightness(self, State* at, double gap_m, double off_m) noexcept:
        """From 0 where there is room enough to 1 in contact. Off the path it wants more room."""
        cdef double enough_m = min(3 * MARGIN_M + self.room_m(at) + off_m / 4, AMPLE_M)
        return (1 - min(max(gap_m / enough_m, 0), 1)) ** 2

    cdef double seen_gap_m(self, State* at, double up_to_m) noexcept:
        return self.seen_still.gap_m(self.body, at.x, at.y, at.yaw, up_to_m)

    cdef double moving_gap_m(self, State* at, double up_to_m) noexcept:
        return self.seen_moving.gap_m(self.body, at.x, at.y, at.yaw, up_to_m)

    cdef double remembered_gap_m(self, State* at, double up_to_m) noexcept:
        return self.remembered.gap_m(self.body, at.x, at.y, at.yaw, up_to_m)

    cdef double still_gap_m(self, State* at) noexcept:
        return self.remembered_gap_m(at, self.seen_gap_m(at, AMPLE_M))

    cdef (double, double) meeting(self, State* at, Py_ssize_t i, double time_s) noexcept:
        """The gap to where a mover will be, and the robot's speed towards it."""
        cdef double x = self.movers[i, X] + time_s * self.movers[i, VX] - at.x
        cdef double y = self.movers[i, Y] + time_s * self.movers[i, VY] - at.y
        cdef double distance_m = sqrt(x * x + y * y) + 1e-9
        if distance_m > self.body.radius_m + self.movers[i, RADIUS] + FAR_M:
            return distance_m, 0
        cdef double c = cos(at.yaw), s = sin(at.yaw), ahead = c * x + s * y, left = c * y - s * x
        return (
            self.body.gap_m(ahead, left) - self.movers[i, RADIUS],
            (at.forward_m_s * ahead + at.left_m_s * left) / distance_m,
        )

    cdef double gap_to_movers_ahead_m(self, State* at, double time_s) noexcept:
        """To the nearest of those that the robot is driving towards, and gaining on."""
        cdef double gap_m, towards_m_s, away_m_s, least_m = AMPLE_M
        cdef Py_ssize_t i
        for i in range(self.movers.shape[0]):
            gap_m, towards_m_s = self.meeting(at, i, time_s)
            if towards_m_s > TOWARDS_SHARE * speed_of(at) and gap_m < least_m:
                away_m_s = (self.meeting(at, i, time_s + STEP_S)[0] - gap_m) / STEP_S
                if away_m_s < towards_m_s:
                    least_m = gap_m
        return least_m

    cdef double later_risk_s(self, State at) noexcept:
        """Of going straight on past the horizon, or waiting in someone's way would seem safe."""
        cdef double c = cos(at.yaw), s = sin(at.yaw), time_s = AHEAD_S, risk_s = 0
        while time_s < AHEAD_S + LATER_S:
            time_s += LATER_STEP_S
            at.x += LATER_STEP_S * (c * at.forward_m_s - s * at.left_m_s)
            at.y += LATER_STEP_S * (s * at.forward_m_s + c * at.left_m_s)
            risk_s += LATER_STEP_S * self.risk(&at, time_s)
        return risk_s

    cdef double risk(self, State* at, double time_s) noexcept:
        """The seconds that each second here costs. As a prediction spreads it grows weaker."""
        cdef double gap_m, towards_m_s, spread_m, nearness, risk = 0
        cdef Py_ssize_t i
        for i in range(self.movers.shape[0]):
            gap_m, towards_m_s = self.meeting(at, i, time_s)
            if gap_m > FAR_M:
                continue
            gap_m = min(gap_m, self.meeting(at, i, time_s + RIGHT_OF_WAY_S)[0])
            spread_m = SPREAD_M + time_s * (
                SPREAD_PER_DOUBT * self.movers[i, DOUBT]
                + SPREAD_PER_SPEED * hypot(self.movers[i, VX], self.movers[i, VY])
            )
            if gap_m < 3 * spread_m:
                nearness = exp(-(gap_m / spread_m) ** 2 / 2)
                if gap_m < 0:
                    nearness = 1 - gap_m / TWICE_AS_BAD_M
                risk += nearness * (1 + WORSE_PER_M_S * max(towards_m_s, 0)) * SPREAD_M / spread_m
        return CONTACT_S * risk * exp(-FADES_PER_S * time_s)
