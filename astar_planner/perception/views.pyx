"""Scans placed in the world, and what two of them say about each other."""

import numpy as np

cimport cython
from libc.math cimport M_PI, NAN, atan2, ceil, cos, fabs, floor, round, sin, sqrt

cdef double TRACKED_WITHIN_M = 10.0
cdef double SURE_SHARE_OF_RANGE = 0.8  # near its limit, a lidar misses dark things
cdef double RANGE_NOISE_M = 0.03
# How far a pose's error changes between two scans: at once, and with each second between them.
cdef double JITTER_M = 0.04, DRIFT_M_S = 0.04, JITTER_RAD = 0.006, DRIFT_RAD_S = 0.04
# What alignment may get wrong: a small shift altogether, and this share of a turn.
cdef double ALIGNED_WITHIN_M = 0.015, ALIGNED_SHARE = 0.15
cdef double FLAT_M = 0.07, CURVED_M = 0.2  # from beam to beam: on a body's face, and at its edge


@cython.final
cdef class View:
    def __init__(self, scan, robot, const uint8_t[:] returns, const uint8_t[:] on_walls):
        cdef const double[:] ranges = scan.ranges
        self.scan, self.stamp_s, self.count = scan, scan.stamp_s, ranges.shape[0]
        self.angles, self.angle_min, self.step = scan.angles, scan.angle_min, scan.angle_increment
        if not self.count == self.angles.shape[0] == returns.shape[0] == on_walls.shape[0]:
            raise ValueError("Each mask needs an entry for every beam.")
        self.beams_a_turn = <int>round(2 * M_PI / fabs(self.step))
        self.is_silent = scan.is_silent
        self.ranges, self.clear_m = np.empty(self.count), np.empty(self.count)
        self.points, self.roles = np.empty((self.count, 2)), np.zeros(self.count, np.uint8)
        self.x, self.y, self.yaw = self.sensor = robot.apply(scan.mount)
        cdef double sure_m = SURE_SHARE_OF_RANGE * scan.range_max, bearing
        cdef int beam
        for beam in range(self.count):
            self.ranges[beam] = ranges[beam] if returns[beam] else NAN
            bearing = self.yaw + self.angles[beam]
            self.points[beam, 0] = self.x + self.ranges[beam] * cos(bearing)
            self.points[beam, 1] = self.y + self.ranges[beam] * sin(bearing)
            if returns[beam] and ranges[beam] < TRACKED_WITHIN_M:
                self.roles[beam] = STILL if on_walls[beam] else UNDECIDED
            self.clear_m[beam] = sure_m if self.is_silent[beam] else ranges[beam]
        for beam in range(1, self.count - 1):  # deskewing leaves single beams that say nothing
            if ranges[beam] < 0:
                self.clear_m[beam] = min(self.clear_m[beam - 1], self.clear_m[beam + 1])
        if scan.seen_clear is not None:
            self.clear_m = np.fmax(scan.seen_clear[:, 1], 0, dtype=float)
            self.is_silent = np.zeros(self.count, bool)

    def succeed(self, View earlier, correction):
        """Follow on from the last view, by the transform that aligns the two, if known."""
        cdef double seconds = self.stamp_s - earlier.stamp_s
        cdef double slid_m = DRIFT_M_S * seconds, slid_rad = DRIFT_RAD_S * seconds
        if correction is not None:
            given = self.sensor
            self.move(correction)
            slid_m = max(slid_m, min(given.distance_to(self.sensor), ALIGNED_WITHIN_M))
            slid_rad = ALIGNED_SHARE * (slid_rad + fabs(correction.yaw))
        self.drift_m, self.drift_rad = earlier.drift_m + slid_m, earlier.drift_rad + slid_rad

    cdef move(self, by):
        self.x, self.y, self.yaw = self.sensor = by.apply(self.sensor)
        self.points = by.apply_to_points(np.asarray(self.points))

    def settle(self, View earlier):
        """Call familiar each return where the earlier view had one on something not mobile."""
        cdef int beam, at, other
        cdef Window window
        for beam in range(self.count):
            if self.roles[beam] != UNDECIDED:
                continue
            window = earlier.window_on(self, beam)
            for at in range(window.first, window.last + 1):
                other = earlier.wrapped(at)
                if other >= 0 and earlier.roles[other] != MOBILE:
                    if fabs(earlier.ranges[other] - window.distance_m) < window.depth_error_m:
                        self.roles[beam] = FAMILIAR
                        break

    cdef Window window(self, double x, double y, double error_m, double error_rad) noexcept:
        """The beams that may point at a place, if it and the heading are this far out."""
        x, y = x - self.x, y - self.y
        cdef double distance_m = sqrt(x * x + y * y), turn = 2 * M_PI / fabs(self.step)
        cdef double spread = (error_rad + error_m / max(distance_m, error_m)) / fabs(self.step)
        cdef double middle = (atan2(y, x) - self.yaw - self.angle_min) / self.step
        middle, spread = middle - turn * floor(middle / turn), min(spread, self.count)
        # Between two beams, a surface may be as rough as they are far apart.
        error_m += RANGE_NOISE_M + distance_m * fabs(self.step)
        return Window(<int>floor(middle - spread), <int>ceil(middle + spread), distance_m, error_m)

    cdef Window window_on(self, View other, int beam) noexcept:
        return self.window(
            other.points[beam, 0], other.points[beam, 1],
            JITTER_M + fabs(self.drift_m - other.drift_m),
            JITTER_RAD + fabs(self.drift_rad - other.drift_rad),
        )

    cdef bint is_wider_than(self, int beam, double width_m) noexcept:
        """Whether a beam hit a face this wide, or its curved edge. Along a row of thin bars,
        neighbouring returns differ more in depth."""
        cdef double beams = 0.8 * width_m / (self.ranges[beam] * fabs(self.step))
        cdef int reach = <int>ceil(min(beams, self.count)), side, near, far
        for side in (-1, 1):
            near, far = beam + side * reach, beam + 2 * side * reach
            if fabs(self.depth_between_m(beam, near)) < FLAT_M:
                return True
            if 0 < self.depth_between_m(beam, near) < CURVED_M:
                if fabs(self.depth_between_m(near, far)) < FLAT_M:
                    return True
        return False

    cdef double depth_between_m(self, int beam, int other) noexcept:
        """How much deeper the first beam's return is. NaN unless both have one."""
        beam, other = self.wrapped(beam), self.wrapped(other)
        return self.ranges[beam] - self.ranges[other] if beam >= 0 and other >= 0 else NAN

    cdef Emptiness passes(self, View other, int beam) noexcept:
        """Whether, from above, every beam that may point at another view's return goes past it."""
        cdef Window window = self.window_on(other, beam)
        cdef int at, own
        for at in range(window.first, window.last + 1):
            own = self.wrapped(at)
            if own < 0 or self.clear_m[own] <= window.distance_m + window.depth_error_m:
                return NOT_SHOWN
        # A chair's leg can hide between two beams.
        if not other.is_wider_than(beam, window.distance_m * fabs(self.step)):
            return NOT_SHOWN
        # A beam that has a return in either view is alive. Only those likeliest to hit need be.
        cdef int margin = (window.last - window.first + 1) // 3
        for at in range(window.first + margin, window.last - margin + 1):
            own = self.wrapped(at)
            if self.is_silent[own] and other.is_silent[min(own, other.count - 1)]:
                return DOUBTFUL
        return SURE

    cdef Emptiness sees_through(self, View other, int beam) except *:
        """The same, and at the height of that return if this view is a cloud's."""
        cdef Emptiness emptiness = self.passes(other, beam)
        if emptiness and self.scan.seen_clear is not None:
            point = self.sensor.inverse().apply_to_points(np.asarray(other.points[beam:beam + 1]))
            if not self.scan.looks_through(point, other.scan.heights_m[beam:beam + 1])[0]:
                return NOT_SHOWN
        return emptiness
