"""A scan placed in the world, which answers one question: did it see through this place?"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, M_PI, NAN, atan2, ceil, cos, fabs, floor, remainder, round, sin

from astar_planner.geometry.pose import Pose, wrap_angle

cdef double RANGE_NOISE_M = 0.03
# Returns lie on one surface if they are this near, plus what a slant adds to the beams' spacing.
cdef double GAP_M = 0.08, SLANT = 2.5
cdef int MOST_LOST_BEAMS = 4  # in a row, within one surface
cdef double UNPROVEN = 0.05  # the weight of silence from beams that have not lately returned
cdef double NEVER_SURE = 0.99


@cython.final
cdef class Sweep:
    """`first` and `last` are the robot's poses at the first and the last beam in the scan's list.
    Each beam is placed between them. `hit` says which returned from outside the body."""

    def __init__(self, scan, hit, first, last):
        self.scan, self.stamp_s, self.count = scan, scan.stamp_s, len(scan.ranges)
        cdef const double[:] angles = scan.angles
        if not self.count == angles.shape[0] == len(hit):
            raise ValueError("Each mask needs an entry for every beam.")
        self.reliability, self.bodies = 1, []
        self.hit, self.ranges = hit, np.where(hit, scan.ranges, NAN)
        self.on_walls, self.is_moving, self.is_thin = np.zeros((3, self.count), bool)
        self.is_on_wall = self.on_walls
        self.label_of = self.labels = np.where(hit, UNDECIDED, NO_RETURN).astype(np.uint8)
        self.clear_m = self.ranges if scan.seen_clear is None else scan.seen_clear
        self.is_silent = np.zeros(self.count, bool)

        first, last = first.apply(scan.mount), last.apply(scan.mount)
        cdef double most_rad = fabs(scan.angle_increment) * (self.count - 1) / 2
        self.turn_rad = min(max(wrap_angle(last.yaw - first.yaw), -most_rad), most_rad)
        self.travel_x, self.travel_y = last.x - first.x, last.y - first.y
        self.x, self.y = first.x + self.travel_x / 2, first.y + self.travel_y / 2
        self.yaw = first.yaw + self.turn_rad / 2
        # A steady turn only stretches the even spacing of the beams.
        self.first_angle = scan.angle_min - self.turn_rad / 2
        self.step = scan.angle_increment + self.turn_rad / max(self.count - 1, 1)
        self.beams_a_turn = max(<int>round(2 * M_PI / fabs(self.step)), 1)

        self.places = self.points = np.empty((self.count, 2))
        cdef int beam
        cdef double share, angle
        for beam in range(self.count):
            share = beam / <double>max(self.count - 1, 1) - 0.5
            angle = self.yaw + angles[beam] + share * self.turn_rad
            self.places[beam, 0] = self.x + share * self.travel_x + self.ranges[beam] * cos(angle)
            self.places[beam, 1] = self.y + share * self.travel_y + self.ranges[beam] * sin(angle)
        self.widths_m = self.surface_widths_m = np.zeros(self.count)
        self.measure_surfaces()

    def weigh_silence(self, sectors, returned_s, return_rates):
        """Until this is called, a beam that met nothing says nothing."""
        if len(sectors) != self.count or not 0 <= sectors.min() <= sectors.max() < len(returned_s):
            raise ValueError("Each beam needs a sector.")
        self.is_silent, self.sector_of, self.returned_s = self.scan.is_silent, sectors, returned_s
        self.return_rates, self.blind_within_m = return_rates, self.scan.range_min

    @property
    def sensor(self):
        return Pose(self.x, self.y, self.yaw)

    @property
    def directions(self):
        return self.yaw + self.first_angle + self.step * np.arange(self.count)

    def shift(self, correction):
        """What was at `pose` is now at `correction.apply(pose)`."""
        cdef double x = correction[0], y = correction[1], yaw = correction[2]
        cdef double c = cos(yaw), s = sin(yaw)
        cdef int beam
        for beam in range(self.count):
            self.places[beam, 0], self.places[beam, 1] = (
                x + c * self.places[beam, 0] - s * self.places[beam, 1],
                y + s * self.places[beam, 0] + c * self.places[beam, 1],
            )
        self.x, self.y = x + c * self.x - s * self.y, y + s * self.x + c * self.y
        self.yaw = remainder(self.yaw + yaw, 2 * M_PI)
        self.travel_x, self.travel_y = (
            c * self.travel_x - s * self.travel_y, s * self.travel_x + c * self.travel_y
        )

    def angles_towards(self, const double[:, :] points):
        """The scan's own angle of the beam that would point at each of N x 2 places."""
        cdef double[::1] positions = np.empty(points.shape[0])
        cdef Py_ssize_t at
        for at in range(points.shape[0]):
            positions[at] = self.position_of(points[at, 0], points[at, 1])
        return self.scan.angle_min + self.scan.angle_increment * np.asarray(positions)

    def emptiness_at(
        self, const double[:, :] points, errors_m, widths_m=INFINITY, since_s=0.0,
        bint is_lenient=False,
    ):
        """`emptiness` for each of N x 2 places, or -1 where a return lies there."""
        facts = np.empty((4, points.shape[0]))
        facts[0], facts[1], facts[2] = errors_m, widths_m, since_s
        cdef double[:, ::1] rows = facts
        cdef Window window
        cdef Py_ssize_t at
        for at in range(points.shape[0]):
            window = self.window(points[at, 0], points[at, 1], rows[0, at], 0)
            window.is_lenient = is_lenient
            rows[3, at] = self.emptiness(window, rows[1, at], rows[2, at])
            rows[3, at] -= self.has_return_in(window)
        return facts[3]

    cdef double emptiness(self, Window window, double width_m, double since_s) noexcept:
        """The chance that something this wide would have shown, had it been in the window.

        It is 1 if it would have stopped a beam that returned from beyond, and 0 if it may be
        hidden. Between those it rests on silence, and so on how often beams return from that
        range, and on whether these have returned anything since the time given.
        """
        cdef double spacing_m = window.distance_m * fabs(self.step), trust = 0
        cdef int at, beam, lost = 0, most_lost = 0, beams = window.last - window.first + 1
        for at in range(window.first, window.last + 1):
            beam = self.wrapped(at)
            if beam >= 0 and self.clear_m[beam] > window.distance_m + self.error_m(window, beam):
                lost, trust = 0, trust + 1
            elif beam >= 0 and self.is_silent[beam] and window.distance_m > self.blind_within_m:
                lost += 1
                most_lost = max(most_lost, lost)
                if self.returned_s[self.sector_of[beam]] >= since_s:
                    trust += 1
                elif self.returned_s[self.sector_of[beam]] < since_s:  # NaN if it may be dead
                    trust += UNPROVEN
            elif not window.is_lenient or abs(2 * at - window.first - window.last) < 2:
                return 0
            elif beam >= 0 and self.label_of[beam]:
                return 0
        if width_m > (most_lost + 1) * spacing_m and 4 * most_lost < beams:
            return 1
        trust *= min(width_m / spacing_m, NEVER_SURE) / beams
        if most_lost:
            trust *= self.return_rates[<int>min(window.distance_m, len(self.return_rates) - 1)]
        return trust

    cdef bint has_return_in(self, Window window, int mover=-1) noexcept:
        """Given one mover's label, it ignores all other movers."""
        cdef double distance_m = window.distance_m
        cdef int at, beam
        for at in range(window.first, window.last + 1):
            beam = self.wrapped(at)
            if beam >= 0 and fabs(self.ranges[beam] - distance_m) < self.error_m(window, beam):
                if mover < 0 or self.label_of[beam] < MOBILE or self.label_of[beam] == mover:
                    return True
        return False

    cdef Window window(self, double x, double y, double error_m, double error_rad) noexcept:
        """The beams that may point at a place, if it and the heading are this far out."""
        cdef double middle = self.position_of(x, y)
        cdef double share = min(middle / max(self.count - 1, 1), 1.0) - 0.5
        x, y = x - share * self.travel_x, y - share * self.travel_y
        if self.travel_x or self.travel_y:
            middle = self.position_of(x, y)
        cdef double distance_m = max(sqrt((x - self.x) ** 2 + (y - self.y) ** 2), error_m)
        cdef double spread = min((error_rad + error_m / distance_m) / fabs(self.step), self.count)
        # Between two beams, a surface may be as rough as they are far apart.
        error_m += RANGE_NOISE_M + distance_m * fabs(self.step)
        return Window(
            <int>floor(middle - spread), <int>ceil(middle + spread), distance_m, error_m, False
        )

    cdef double position_of(self, double x, double y) noexcept:
        """Where in the list of beams a place lies, with the list continued round the circle."""
        cdef double turn = 2 * M_PI / fabs(self.step)
        cdef double at = (atan2(y - self.y, x - self.x) - self.yaw - self.first_angle) / self.step
        return at - turn * floor(at / turn)

    cdef bint are_joined(self, int last, int beam) noexcept:
        cdef int between
        if beam > last + 1 + MOST_LOST_BEAMS:
            return False
        for between in range(last + 1, beam):
            if self.label_of[between]:
                return False
        return self.apart_m(last, beam) <= GAP_M + SLANT * self.ranges[last] * fabs(self.step)

    cdef void measure_surfaces(self) noexcept:
        """Give each return the least width of the unbroken surface that it lies on."""
        cdef uint8_t[::1] is_thin = self.is_thin
        cdef int beam, each, first = 0, last = -1
        for beam in range(self.count + 1):
            if beam < self.count and not self.label_of[beam]:
                continue
            if beam == self.count or last < 0 or not self.are_joined(last, beam):
                for each in range(first, last + 1):
                    self.widths_m[each] = (last - first) * fabs(self.step) * self.ranges[each]
                    is_thin[each] = self.label_of[each] and first == last
                first = beam
            last = beam
