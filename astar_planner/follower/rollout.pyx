"""Driving the steering law forward in imagination, past walls and among things that move."""

from libc.math cimport INFINITY, cbrt, cos, exp, fabs, hypot, sin
from libcpp.vector cimport vector

from astar_planner.follower.points cimport Points
from astar_planner.follower.steering cimport Aim, State, Steering, aim_of, speed_of
from astar_planner.geometry.body cimport Point, corners_of
from astar_planner.path.meeting cimport Meeting, Movers, Passing

HORIZON_S = 3.0
AMONG_MOVERS_S = 5.0  # longer than any dodge, so that each must leave a way on
cdef double AHEAD_S = HORIZON_S, STEP_S = 0.15, BRAKING_STEP_S = 0.05

# Less than the padding of a path with headings, or the robot would be stopped on it.
cdef double MARGIN_M = 0.012
# Up to a berth of a few times a lidar's error, speed is in proportion to the gap. Then it soars.
cdef double BERTH_M = 0.1, BERTH_M_S = 0.4, CREEP_M_S = 0.1, BEYOND_BERTH_PER_S = 40
cdef double ZONE_REACH_M = 0.3  # for the spacing of a zone's points, pose error and motor lag
# The gap that it would like to have. The more movers, the likelier that what stands is a person.
cdef double AMPLE_M = 0.15, AMPLE_IN_A_CROWD_M = 0.7
# A dodge may run beside something, but this close behind it, it will take long to get on again.
cdef double WAY_ON_M = 0.4, CORNERED_S = 10
# A dodge that turns its back on the path needs a U-turn to get on again.
cdef double TURNED_AWAY_RAD = 1.1, TURNED_AWAY_S = 6  # a second, for each radian beyond that
cdef double CONTACT_S = 200  # a second in contact with a mover is as bad as losing this many
cdef double FADES_PER_S = 0.8  # a later meeting may yet be avoided, but less so in a crowd
cdef double CROWD = 5, MOST_CROWDING = 6
cdef double MOVER_MARGIN_M = 0.08, TOWARDS_SHARE = 0.2
cdef double LEG_MARGIN_M = 0.2  # a lidar sees only someone's legs, and the body is wider


cdef class Scene:
    """All that is round the robot, in the path's frame. Movers are as at a rollout's start."""

    cdef vector[Point] corners
    cdef double radius_m
    cdef Points seen, seen_moving, remembered, slow_zones
    cdef readonly Movers movers
    cdef readonly double crowding  # 1 unless the movers are a crowd
    # Of the last `cost_s`: what movers added, and what stopped it or slowed it.
    cdef readonly double risk_s, blocked_at_m
    cdef readonly bint is_tight

    def __init__(
        self,
        settings,
        Points seen not None,
        Points seen_moving not None,
        Points remembered not None,
        Points slow_zones not None,
        Movers movers not None,
    ):
        self.corners, self.radius_m = corners_of(settings.outline), settings.enclosing_radius_m
        self.seen, self.seen_moving, self.remembered = seen, seen_moving, remembered
        self.slow_zones, self.movers = slow_zones, movers
        self.crowding = min(max((len(movers) / CROWD) ** 2, 1), MOST_CROWDING)

    def has_room_to_turn(self, pose):
        cdef double x = pose[0], y = pose[1], reach_m = self.radius_m + 2 * MARGIN_M
        return INFINITY == min(
            self.seen.least_value(x, y, reach_m), self.remembered.least_value(x, y, reach_m)
        )

    def cost_s(
        self, Steering steering not None, choice, double full_m_s, double near_end_m, double bound_s
    ):
        """The seconds that a choice loses against full speed, with its risks counted as time.

        It gives up once past `bound_s`. A block within `near_end_m` of the end is an arrival.
        """
        cdef Aim aim = aim_of(choice)
        cdef State state = steering.start, before
        cdef double horizon_s = AMONG_MOVERS_S if self.movers.rows.size() else AHEAD_S
        cdef double wanted_m = min(AMPLE_M * (1 + self.movers.rows.size()), AMPLE_IN_A_CROWD_M)
        cdef double lost_s = 0, time_s = 0, gained_s, share, lack
        cdef double contact_s = CONTACT_S * STEP_S
        cdef double fade = exp(-FADES_PER_S * STEP_S / cbrt(self.crowding))
        cdef double gap_m = self.still_gap_m(&state, AMPLE_M)
        # From afar, noise may take up the margin. From within it, the robot will go no nearer.
        cdef double least_m = min(gap_m - 1e-9, MARGIN_M) if gap_m < MARGIN_M + 0.005 else 0
        cdef bint is_held = False, is_dodge = aim.dodge_s > 0, has_way_on = is_dodge
        self.risk_s, self.is_tight, self.blocked_at_m = 0, False, INFINITY
        while time_s < horizon_s - 1e-9 and lost_s + self.risk_s < bound_s:
            if 0 < aim.dodge_s < time_s + STEP_S / 2:
                aim.dodge_s, aim.top_m_s = 0, full_m_s
            time_s, before, gained_s = time_s + STEP_S, state, 0
            if not is_held:
                steering.steer(&state, aim, STEP_S)
                steering.move(&state, STEP_S)
                gap_m = self.still_gap_m(&state, wanted_m)
                is_held = gap_m < least_m
                if has_way_on and gap_m < wanted_m and self.is_cornered(steering, state):
                    has_way_on, lost_s = False, lost_s + CORNERED_S
                self.is_tight |= gap_m < wanted_m
                if is_held:
                    state = before
                    state.forward_m_s = state.left_m_s = 0
                    if steering.length_m - state.along_m > near_end_m and (
                        is_dodge or time_s <= AHEAD_S
                    ):
                        self.blocked_at_m, lost_s = state.along_m, lost_s + AHEAD_S
                else:  # a tight place is slow, but on the path it is better than standing
                    lack = (1 - max(gap_m, 0) / wanted_m) ** 2
                    share = min(allowed_m_s(gap_m) / (self.pace_m_s(&state) + 1e-9), 1)
                    gained_s = min((state.along_m - before.along_m) / full_m_s, STEP_S)
                    gained_s -= (1 - share * (1 - 0.9 * lack)) * fabs(gained_s)
                    gained_s -= is_dodge * STEP_S * TURNED_AWAY_S * max(
                        steering.askew_rad(&state) - TURNED_AWAY_RAD, 0
                    )
            # Early progress counts for more, or near the end there would be no hurry.
            lost_s += (STEP_S - gained_s) * (1.25 - 0.5 * time_s / horizon_s)
            contact_s *= fade
            if (steering.length_m - state.along_m) ** 2 + state.aside_m ** 2 > near_end_m ** 2:
                self.risk_s += contact_s * self.meeting(&state, time_s).risk  # until it arrives
        return lost_s + steering.way_back_m(&state) / full_m_s + self.risk_s

    def touches_between(self, start, motion):
        """Whether the body runs into anything still on a short motion from a pose."""
        cdef State state
        state.x, state.y, state.yaw = start
        cdef double ahead = motion[0], left = motion[1], turn = motion[2]
        cdef double c = cos(state.yaw), s = sin(state.yaw), least_m = self.still_gap_m(&state, 0)
        cdef int steps = 1 + <int> min((hypot(ahead, left) + fabs(turn) * self.radius_m) / 0.05, 99)
        for _ in range(steps):
            state.x += (c * ahead - s * left) / steps
            state.y += (s * ahead + c * left) / steps
            state.yaw += turn / steps
            if self.still_gap_m(&state, 0) < least_m:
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
        cdef double seen_limit_m = self.gap_m(self.seen, &state, MARGIN_M) - 1e-9
        cdef double remembered_limit_m = self.gap_m(self.remembered, &state, MARGIN_M) - 1e-9
        cdef double moving_limit_m = self.gap_m(self.seen_moving, &state, LEG_MARGIN_M) - 1e-9
        cdef double time_s = 0, least_m = AMPLE_M, seen_m, remembered_m, mover_m
        cdef bint is_safe = True
        cdef Aim braking = aim_of(choice)
        braking.top_m_s = 0
        while speed_of(&state) + fabs(state.turn_rad_s) > 1e-9:
            steering.move(&state, BRAKING_STEP_S)
            time_s += BRAKING_STEP_S
            seen_m = self.gap_m(self.seen, &state, AMPLE_M)
            remembered_m = self.gap_m(self.remembered, &state, AMPLE_M)
            mover_m = self.meeting(&state, time_s).gap_m
            least_m = min(
                least_m,
                seen_m - min(seen_limit_m, 0),
                remembered_m - min(remembered_limit_m, 0),
                mover_m,
            )
            is_safe = (
                is_safe
                and seen_m >= seen_limit_m
                and remembered_m >= remembered_limit_m
                and self.pace_m_s(&state) <= allowed_m_s(min(seen_m, remembered_m))
                and self.gap_m(self.seen_moving, &state, LEG_MARGIN_M) >= moving_limit_m
                and mover_m >= MOVER_MARGIN_M
                and speed_of(&state) <= self.slow_zones.least_value(state.x, state.y, ZONE_REACH_M)
            )
            if time_s >= for_s:
                steering.steer(&state, braking, BRAKING_STEP_S)
        return is_safe, least_m

    cdef bint is_cornered(self, Steering steering, State state) noexcept:
        state = steering.shifted_along(state, WAY_ON_M)
        return self.still_gap_m(&state, 0) < 0

    cdef double pace_m_s(self, State* at) noexcept:
        """Of the fastest part of the body's outline, but for a disc's turning."""
        return speed_of(at) + (0 if self.corners.empty() else fabs(at.turn_rad_s) * self.radius_m)

    cdef double gap_m(self, Points points, State* at, double up_to_m) noexcept:
        return points.gap_m(self.corners, self.radius_m, at.x, at.y, at.yaw, up_to_m)

    cdef double still_gap_m(self, State* at, double up_to_m) noexcept:
        return self.gap_m(self.remembered, at, self.gap_m(self.seen, at, up_to_m))

    cdef Meeting meeting(self, State* at, double time_s) noexcept:
        """The risk from all movers, and the least gap to those that the robot is gaining on."""
        cdef Meeting each, total = Meeting(INFINITY, 0, 0, 0)
        cdef double c = cos(at.yaw), s = sin(at.yaw)
        cdef Passing robot = Passing(
            time_s, at.x, at.y, c, s,
            c * at.forward_m_s - s * at.left_m_s, s * at.forward_m_s + c * at.left_m_s,
        )
        cdef size_t i
        for i in range(self.movers.rows.size()):
            each = self.movers.meeting(&self.movers.rows[i], &robot)
            total.risk += each.risk
            if each.towards_m_s > max(TOWARDS_SHARE * speed_of(at), each.away_m_s):
                total.gap_m = min(total.gap_m, each.gap_m)
        return total


cdef inline double allowed_m_s(double gap_m) noexcept:
    """No corner can pass through a point between two braking steps at this pace."""
    if gap_m < BERTH_M:
        return max(BERTH_M_S * gap_m / BERTH_M, CREEP_M_S)
    return BERTH_M_S + BEYOND_BERTH_PER_S * (gap_m - BERTH_M) if gap_m < AMPLE_M else INFINITY
