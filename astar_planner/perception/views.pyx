"""Scans placed in the world, and what two of them say about each other."""

import numpy as np

cimport cython
from libc.math cimport M_PI, NAN, atan2, ceil, cos, fabs, floor, isnan, round, sin, sqrt

cdef double TRACKED_WITHIN_M = 10.0
cdef double SURE_SHARE_OF_RANGE = 0.8  # near its limit, a lidar misses dark things
cdef int MOST_FAILURES = 2  # more silent beams than this in one place mean open space
cdef double RANGE_NOISE_M = 0.03
# How far a pose's error changes between two scans: at once, and with each second between them.
cdef double JITTER_M = 0.04, DRIFT_M_S = 0.04, JITTER_RAD = 0.006, DRIFT_RAD_S = 0.04
cdef double ALIGNED_SHARE = 0.15  # of the heading's drift that is left after alignment
cdef double CURVES_BY_M = 0.17  # from one beam to the next, at the edge of a round body


@cython.final
cdef class View:
    def __init__(self, scan, robot, const uint8_t[:] returns, const uint8_t[:] on_walls):
        cdef const double[:] ranges = scan.ranges
        if not ranges.shape[0] == returns.shape[0] == on_walls.shape[0]:
            raise ValueError("Each mask needs an entry for every beam.")
        self.scan, self.stamp_s, self.step = scan, scan.stamp_s, scan.angle_increment
        self.count, self.beams_a_turn = ranges.shape[0], <int>round(2 * M_PI / fabs(self.step))
        self.ranges, self.clear_m = np.empty(self.count), np.empty(self.count)
        self.points, self.roles = np.empty((self.count, 2)), np.zeros(self.count, np.uint8)
        cdef double range_max = scan.range_max, range_m
        cdef int beam
        for beam in range(self.count):
            range_m = ranges[beam]
            self.ranges[beam] = range_m if returns[beam] else NAN
            if returns[beam] and range_m < TRACKED_WITHIN_M:
                self.roles[beam] = STILL if on_walls[beam] else UNDECIDED
            # Drivers write "no return" as 0, NaN or a large number.
            if range_m == 0 or not range_m < range_max:
                range_m = SURE_SHARE_OF_RANGE * range_max
            self.clear_m[beam] = range_m
        if scan.seen_clear is not None:
            self.clear_m = np.fmax(scan.seen_clear[:, 1], 0, dtype=float)
        self.sensor = scan.mount
        self.move(robot)

    def succeed(self, View earlier, correction):
        """Follow on from the view before, by the transform that aligns the two if one is known."""
        cdef double slid_rad = DRIFT_RAD_S * (self.stamp_s - earlier.stamp_s)
        if correction is not None:
            self.move(correction)
            slid_rad *= ALIGNED_SHARE
        self.drift_rad = earlier.drift_rad + slid_rad

    cdef move(self, by):
        """Apply a transform to the sensor's pose, and so to every return."""
        self.sensor = by.apply(self.sensor)
        self.x, self.y = self.sensor.x, self.sensor.y
        self.first_bearing = self.sensor.yaw + self.scan.angle_min
        cdef int beam
        cdef double bearing
        for beam in range(self.count):
            bearing = self.first_bearing + beam * self.step
            self.points[beam, 0] = self.x + self.ranges[beam] * cos(bearing)
            self.points[beam, 1] = self.y + self.ranges[beam] * sin(bearing)

    def settle(self, View earlier):
        """Call familiar each return where the earlier view had one on something that never moved."""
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
        cdef double middle = (atan2(y, x) - self.first_bearing) / self.step
        middle, spread = middle - turn * floor(middle / turn), min(spread, self.count)
        # Between two beams, a surface may be as rough as they are far apart.
        error_m += RANGE_NOISE_M + distance_m * fabs(self.step)
        return Window(<int>floor(middle - spread), <int>ceil(middle + spread), distance_m, error_m)

    cdef Window window_on(self, View other, int beam) noexcept:
        cdef double apart_s = fabs(self.stamp_s - other.stamp_s)
        return self.window(
            other.points[beam, 0], other.points[beam, 1],
            JITTER_M + DRIFT_M_S * apart_s, JITTER_RAD + fabs(self.drift_rad - other.drift_rad),
        )

    cdef bint is_wider_than(self, int beam, double width_m, double depth_m) noexcept:
        """Whether the surface that a beam hit goes on so far to one side, within this depth."""
        cdef double beams = 0.8 * width_m / (self.ranges[beam] * fabs(self.step))
        cdef int side, other, reach = <int>ceil(min(beams, self.count))
        for side in (-1, 1):
            other = self.wrapped(beam + side * reach)
            if other >= 0 and -CURVES_BY_M < self.ranges[other] - self.ranges[beam] < depth_m:
                return True
        return False

    cdef bint passes(self, View other, int beam) noexcept:
        """Whether, from above, every beam that may point at another view's return goes past it."""
        cdef Window window = self.window_on(other, beam)
        cdef int at, own, silent = 0
        for at in range(window.first, window.last + 1):
            own = self.wrapped(at)
            if own < 0 or self.clear_m[own] <= window.distance_m + window.depth_error_m:
                return False
            silent += isnan(self.ranges[own])
        # A chair's leg can hide between two beams, and a post behind one that failed.
        cdef int gaps = 1 + silent if silent <= MOST_FAILURES else 1
        cdef double hidden_m = gaps * window.distance_m * fabs(self.step)
        return other.is_wider_than(beam, hidden_m, window.depth_error_m)

    cdef bint sees_through(self, View other, int beam) except -1:
        """Whether this view shows the place of another's return to be empty."""
        if not self.passes(other, beam):
            return False
        if self.scan.seen_clear is None:
            return True
        point = self.sensor.inverse().apply_to_points(np.asarray(other.points[beam:beam + 1]))
        return self.scan.looks_through(point, other.scan.heights_m[beam:beam + 1])[0]
