"""One tracked thing: a constant-velocity Kalman filter, its shape, and whether it has moved."""

from itertools import cycle

import numpy as np

from astar_planner.geometry.pose import Pose

from libc.math cimport INFINITY, atan2, cos, exp, fabs, hypot, sin, sqrt

from astar_planner.perception.sensor.sweep cimport MOBILE, STILL, UNDECIDED, Window

cdef double WALKING_M_S = 1.0  # the standard deviation of a new track's velocity
cdef double WANDER_M2_S3 = 0.1  # the variance that a velocity gains in a second
cdef double NOISE_M = 0.02, NOISE_RAD = 0.005  # of a measured centre
cdef double SWING_SHARE = 0.15  # of the legs' spread, by which their middle misses the body's
cdef double ADAPTS = 0.3  # the share of each measurement that a track's shape takes on
cdef double BODY_RADIUS_M = 0.25  # a body is wider than the legs that a lidar sees
cdef double STICKS_OUT_M = 0.2  # a foot or a corner, past the radius
cdef double STRIDE_M = 0.9  # from the heel of one foot to the toe of the other
cdef double WIDEST_GATE_M = 0.7
cdef double RESTING_M_S = 0.3
cdef double PAUSE_S = 10  # after which someone who stands is not expected to go on
cdef double WALKED_M = 1.3  # false movers on real recordings seldom get this far, least with a map
cdef double WIDEST_LEG_M = 0.24, LEGS_M = 0.12  # the last from the middle of the body
cdef double MISSED_FOR_S = 1.0, HIDDEN_FOR_S = 3.0  # how long it is kept, in view and out of it
OUTLINE = BODY_RADIUS_M * np.exp(1j * np.radians(np.arange(0, 360, 20)))
cdef double MOST_EVIDENCE = 2.5, EVIDENCE_FADES_S = 1.2
MOVER_LABELS = cycle(range(MOBILE, 256))


cdef class Track:
    def __init__(self, Segment segment):
        self.arrived_s = self.left_s = self.hidden_s = -INFINITY
        self.mover_label = next(MOVER_LABELS)
        cdef Centre centre = segment.centre(segment.half_width_m)
        self.x, self.y, self.part_radius_m = centre.x, centre.y, centre.radius_m
        self.stamp_s = self.born_s = self.seen_s = segment.sweep.stamp_s
        self.position_variance, self.velocity_variance = 1e3, WALKING_M_S * WALKING_M_S
        self.radius_m, self.parts = centre.radius_m, [segment]

    cpdef bint is_moving(self) noexcept:
        return self.evidence >= 1

    cdef bint is_walker(self) noexcept:
        """Moving, or only pausing."""
        return self.is_moving() or (self.has_walked and self.stamp_s - self.moved_s < PAUSE_S)

    cpdef bint stands_on_legs(self) noexcept:
        if self.is_moving() or self.is_coasting():
            return False
        return self.has_walked and 2 * self.part_radius_m < WIDEST_LEG_M

    def outline(self):
        """N x 2 points round the body."""
        return (complex(self.x, self.y) + OUTLINE)[:, None].view(float)

    cdef void add_evidence(self, double evidence, double share_mapped) noexcept:
        self.evidence = min(max(self.evidence + evidence, 0), MOST_EVIDENCE)
        if self.is_moving():
            self.moved_s = self.stamp_s
            self.has_walked |= hypot(self.came_x, self.came_y) > WALKED_M / (1 + 2 * share_mapped)

    cdef bint covers(self, double x, double y) noexcept:
        """Whether it is a mover that accounts for a return here. Any other return gets marked."""
        cdef double reach_m = max(self.radius_m, BODY_RADIUS_M) + STICKS_OUT_M
        return self.is_moving() and (x - self.x) ** 2 + (y - self.y) ** 2 < reach_m * reach_m

    cdef int label(self) noexcept:
        if self.is_walker() or self.stands_on_legs():
            return self.mover_label
        is_resting = self.born_s < self.stamp_s and hypot(self.vx, self.vy) < RESTING_M_S
        return STILL if is_resting else UNDECIDED

    cdef bint is_in_sight(self, double now_s) noexcept:
        return fabs(now_s - self.seen_s) < MISSED_FOR_S

    cdef bint is_coasting(self) noexcept:
        """Out of sight, and carried on at its last velocity."""
        return not self.is_in_sight(self.stamp_s) and (self.vx != 0 or self.vy != 0)

    def coasts_into(self, walls):
        if not self.is_coasting():
            return False
        cdef double reach_m = HIDDEN_FOR_S * hypot(self.vx, self.vy)
        course = np.array([atan2(self.vy, self.vx)])
        return walls.ranges_from(Pose(self.x, self.y), course, reach_m)[0] < reach_m

    cdef bint is_lost(self, double now_s) noexcept:
        """Someone who stands out of sight stays known for longer than someone who walks."""
        if fabs(now_s - self.seen_s) >= (HIDDEN_FOR_S if self.vx or self.vy else PAUSE_S):
            return True
        return not self.is_in_sight(now_s) and fabs(now_s - self.hidden_s) >= MISSED_FOR_S

    cdef void look_for(self, Sweep sweep) noexcept:
        """No segment has matched. A walker may be hidden, or stand and be taken for furniture."""
        if not (self.is_walker() or self.stands_on_legs()):
            return
        cdef Window window = sweep.window(self.x, self.y, LEGS_M, 0)
        if not self.is_moving() and hypot(self.vx, self.vy) < RESTING_M_S:
            self.vx = self.vy = 0
            if sweep.has_return_in(window):
                self.seen_s = self.stamp_s
        if sweep.emptiness(window, LEGS_M, self.seen_s) == 0:
            self.hidden_s = self.stamp_s

    cdef void predict(self, double stamp_s) noexcept:
        """Backwards too, for a sensor whose scans arrive later than another's."""
        cdef double seconds = stamp_s - self.stamp_s, gained = WANDER_M2_S3 * fabs(seconds)
        self.x, self.y = self.x + self.vx * seconds, self.y + self.vy * seconds
        self.position_variance += seconds * (
            2 * self.covariance + seconds * (self.velocity_variance + gained / 3)
        )
        self.covariance += seconds * (self.velocity_variance + gained / 2)
        self.velocity_variance += gained
        self.evidence *= exp(-seconds / EVIDENCE_FADES_S)
        self.stamp_s = stamp_s

    cdef double gate_m(self) noexcept:
        """How far from the predicted centre a part may lie."""
        cdef double error_m = 3 * sqrt(self.position_variance)
        return max(min(STRIDE_M / 2 + error_m, WIDEST_GATE_M), self.radius_m + NOISE_M)

    cdef bint has_room_for(self, Segment segment) noexcept:
        """Whether this and its other parts could all be one thing."""
        cdef Centre new = segment.centre(self.part_radius_m), old
        cdef Segment part
        for part in self.parts:
            old = part.centre(self.part_radius_m)
            if hypot(new.x - old.x, new.y - old.y) + new.radius_m + old.radius_m > max(
                STRIDE_M, 2 * self.radius_m + NOISE_M
            ):
                return False
        return True

    cdef Centre measured(self) noexcept:
        """The mean of its parts' centres, by width. The radius is how far they lie from that."""
        cdef Centre centre, mean = Centre(0, 0, 0, 0)
        cdef double share, total_m = 0
        cdef Segment part
        for part in self.parts:
            total_m += part.half_width_m
        for part in self.parts:
            centre, share = part.centre(self.part_radius_m), part.half_width_m / total_m
            mean.x, mean.y = mean.x + share * centre.x, mean.y + share * centre.y
            mean.error_m += share * centre.error_m
        for part in self.parts:
            centre, share = part.centre(self.part_radius_m), part.half_width_m / total_m
            mean.radius_m += share * hypot(centre.x - mean.x, centre.y - mean.y)
        return mean

    cdef void correct(self) noexcept:
        cdef Centre centre = self.measured()
        cdef Segment part = self.parts[0]
        cdef double error_m = NOISE_M + NOISE_RAD * part.range_m + centre.error_m
        # Legs swing about the body, and one may hide the other.
        error_m += self.parts_spread_m * (1 if len(self.parts) == 1 else SWING_SHARE)
        cdef double variance = self.position_variance + error_m * error_m
        cdef double gain = self.position_variance / variance
        cdef double speed_gain = self.covariance / variance
        cdef double off_x = centre.x - self.x, off_y = centre.y - self.y
        self.x, self.y = self.x + gain * off_x, self.y + gain * off_y
        self.vx, self.vy = self.vx + speed_gain * off_x, self.vy + speed_gain * off_y
        self.velocity_variance -= speed_gain * self.covariance
        self.covariance *= 1 - gain
        self.position_variance *= 1 - gain
        self.came_x += self.vx * (self.stamp_s - self.seen_s)
        self.came_y += self.vy * (self.stamp_s - self.seen_s)
        self.seen_s = self.stamp_s
        self.learn_shape(centre)

    cdef void learn_shape(self, Centre before) noexcept:
        cdef Segment part, widest = self.parts[0]
        for part in self.parts:
            if part.half_width_m > widest.half_width_m:
                widest = part
        if widest.first_is_hidden or widest.last_is_hidden:
            self.part_radius_m = max(self.part_radius_m, widest.half_width_m)
        else:
            self.part_radius_m += ADAPTS * (widest.half_width_m - self.part_radius_m)
        if len(self.parts) > 1:
            self.parts_spread_m += ADAPTS * (before.radius_m - self.parts_spread_m)
        else:
            self.parts_spread_m *= 1 - ADAPTS / 3
        # A new idea of its size shifts its centre, and that is not motion.
        cdef Centre after = self.measured()
        self.x, self.y = self.x + after.x - before.x, self.y + after.y - before.y
        cdef double reach_m = 0
        for part in self.parts:
            reach_m = max(reach_m, part.reach_from(after.x, after.y))
        self.radius_m += ADAPTS * (reach_m - self.radius_m)

    def shift(self, correction):
        cdef double x = correction[0], y = correction[1]
        cdef double c = cos(correction[2]), s = sin(correction[2])
        self.x, self.y = x + c * self.x - s * self.y, y + s * self.x + c * self.y
        self.vx, self.vy = c * self.vx - s * self.vy, s * self.vx + c * self.vy

    cdef void describe(self, double now_s, double[::1] row) noexcept:
        """Fill in the six numbers of a row of `Surroundings.movers`."""
        cdef double seconds = now_s - self.stamp_s
        row[0], row[1] = self.x + self.vx * seconds, self.y + self.vy * seconds
        row[2], row[3], row[4] = self.vx, self.vy, max(self.radius_m, BODY_RADIUS_M)
        row[5] = sqrt(self.velocity_variance + WANDER_M2_S3 * fabs(seconds))
