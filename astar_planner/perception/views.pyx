"""Scans placed in the world, and what two of them say about each other."""

import numpy as np

from libc.math cimport INFINITY, M_PI, NAN, atan2, ceil, cos, fabs, floor, hypot, round, sin, sqrt

cdef double TRACKED_WITHIN_M = 10.0
cdef double SURE_SHARE_OF_RANGE = 0.8  # near its limit, a lidar misses dark things
cdef double RANGE_NOISE_M = 0.03, SAME_SURFACE_M = 0.15
# How far a pose's error changes between two scans: at once, and with each second between them.
cdef double JITTER_M = 0.04, DRIFT_M_S = 0.03, JITTER_RAD = 0.008, DRIFT_RAD_S = 0.03
cdef int STILL_SAMPLES = 90, PLACES_THAT_DISAGREE = 3
cdef double PLACES_APART_M = 1.0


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

    def move(self, by):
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

    def slack_with(self, View earlier):
        """How many times the usual pose error lies between two views, judged by what stood still.

        It is infinite if they cannot be compared, as when the pose or the sensor has frozen.
        """
        cdef int beam, last = 0, places, stride = earlier.count // STILL_SAMPLES + 1
        cdef double slack
        for slack in (1, 2, 4):
            places, beam = 0, 0
            while beam < earlier.count:
                if earlier.roles[beam] == STILL and self.passes(earlier, beam, slack / 2):
                    if places == 0 or PLACES_APART_M < hypot(
                        earlier.points[beam, 0] - earlier.points[last, 0],
                        earlier.points[beam, 1] - earlier.points[last, 1],
                    ):
                        places, last = places + 1, beam
                beam += stride
            if places < PLACES_THAT_DISAGREE:
                return slack
        return INFINITY

    def settle(self, View earlier, double slack):
        """Call still each return where the earlier view had one on something that never moved."""
        cdef int beam, at, other
        cdef Window window
        for beam in range(self.count):
            if self.roles[beam] != UNDECIDED:
                continue
            window = earlier.window(self, beam, slack)
            for at in range(window.first, window.last + 1):
                other = earlier.wrapped(at)
                if other >= 0 and earlier.roles[other] != MOBILE:
                    if fabs(earlier.ranges[other] - window.distance_m) < window.depth_error_m:
                        self.roles[beam] = STILL
                        break

    cdef int wrapped(self, int beam) noexcept:
        """The beam that points this way, which is safe as an index, or -1 if there is none."""
        if not 0 <= beam < self.count:
            beam = (beam % self.beams_a_turn + self.beams_a_turn) % self.beams_a_turn
        return beam if beam < self.count else -1

    cdef Window window(self, View other, int beam, double slack) noexcept:
        """The beams that may point at another view's return, given the error in the poses."""
        cdef double x = other.points[beam, 0] - self.x, y = other.points[beam, 1] - self.y
        cdef double apart_s = fabs(self.stamp_s - other.stamp_s), distance_m = sqrt(x * x + y * y)
        cdef double error_m = slack * (JITTER_M + DRIFT_M_S * apart_s)
        cdef double error_rad = slack * (JITTER_RAD + DRIFT_RAD_S * apart_s)
        cdef double spread = (error_rad + error_m / max(distance_m, error_m)) / fabs(self.step)
        cdef double bearing = atan2(y, x) - self.first_bearing, turn = 2 * M_PI / fabs(self.step)
        cdef double middle = bearing / self.step - turn * floor(bearing / self.step / turn)
        spread = min(spread, self.count)
        return Window(
            <int>floor(middle - spread), <int>ceil(middle + spread), distance_m,
            error_m + RANGE_NOISE_M,
        )

    cdef bint is_wider_than(self, int beam, double width_m) noexcept:
        """Whether the surface that a beam hit goes on so far to one side of it."""
        cdef double beams = 0.8 * width_m / (self.ranges[beam] * fabs(self.step))
        cdef int side, other, reach = <int>ceil(min(beams, self.count))
        for side in (-1, 1):
            other = self.wrapped(beam + side * reach)
            if other >= 0 and fabs(self.ranges[other] - self.ranges[beam]) < SAME_SURFACE_M:
                return True
        return False

    cdef bint passes(self, View other, int beam, double slack) noexcept:
        """Whether, from above, every beam that may point at another view's return goes past it."""
        cdef Window window = self.window(other, beam, slack)
        cdef int at, own
        for at in range(window.first, window.last + 1):
            own = self.wrapped(at)
            if own < 0 or self.clear_m[own] <= window.distance_m + window.depth_error_m:
                return False
        # Dust is gone by the next scan, and a chair's leg can hide between two beams.
        return other.is_wider_than(beam, window.distance_m * fabs(self.step))

    cdef bint sees_through(self, View other, int beam, double slack) except -1:
        """Whether this view shows the place of another's return to be empty."""
        if not self.passes(other, beam, slack):
            return False
        if self.scan.seen_clear is None:
            return True
        point = self.sensor.inverse().apply_to_points(np.asarray(other.points[beam:beam + 1]))
        return self.scan.looks_through(point, other.scan.heights_m[beam:beam + 1])[0]
