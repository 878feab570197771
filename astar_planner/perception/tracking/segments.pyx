"""Cutting a sweep into convex pieces: a leg, a body, or the sides of a cart."""

from libc.math cimport copysign, cos, fabs, fmax, hypot, sin, sqrt

from astar_planner.perception.sensor.sweep cimport REPEATED, STILL, UNDECIDED, Label

cdef double GAP_M = 0.1, NOTCH_M = 0.06
cdef double WIDEST_PERSON_M = 0.8, LONGEST_MOVER_M = 3.0
# The middle of a disc lies this share of its radius behind the mean of its visible face.
cdef double DEPTH_SHARE = 0.8, DEEPEST_M = 0.3


def segments_of(Sweep sweep):
    """The pieces of all that may move. The sweep learns that the rest is still."""
    cdef int first, last
    for first, last in runs(sweep, REPEATED):
        # Someone who sets off is new only along one edge, but has to be followed whole.
        if extent_m(sweep, first, last) < WIDEST_PERSON_M and count(sweep, first, last, UNDECIDED):
            recast(sweep, first, last, REPEATED, UNDECIDED)
    recast(sweep, 0, sweep.count - 1, REPEATED, STILL)
    cdef list segments = []
    for first, last in runs(sweep, UNDECIDED):
        if extent_m(sweep, first, last) < LONGEST_MOVER_M:
            first = cut_notches(sweep, first, first, last, segments)
            segments.append(Segment(sweep, first, last))
        else:
            recast(sweep, first, last, UNDECIDED, STILL)
    return segments


cdef list runs(Sweep sweep, Label also):
    """The first and last beam of each unbroken surface of returns that are undecided or of this
    label."""
    cdef list found = []
    cdef int beam, first = -1, last = -1
    for beam in range(sweep.count):
        if sweep.label_of[beam] != UNDECIDED and sweep.label_of[beam] != also:
            continue
        if first < 0:
            first = beam
        elif not sweep.are_joined(last, beam):
            found.append((first, last))
            first = beam
        last = beam
    return [*found, (first, last)] if first >= 0 else found


cdef double extent_m(Sweep sweep, int first, int last) noexcept:
    """Not simply from end to end: the walls of a room end where they begin."""
    cdef double farthest_m = 0
    cdef int beam
    for beam in range(first, last + 1):
        farthest_m = fmax(farthest_m, sweep.apart_m(first, beam))
    return farthest_m


cdef int count(Sweep sweep, int first, int last, Label label) noexcept:
    cdef int beam, total = 0
    for beam in range(first, last + 1):
        total += sweep.label_of[beam] == label
    return total


cdef void recast(Sweep sweep, int first, int last, Label old, Label new) noexcept:
    cdef int beam
    for beam in range(first, last + 1):
        if sweep.label_of[beam] == old:
            sweep.label_of[beam] = new


cdef int cut_notches(Sweep sweep, int begun, int first, int last, list segments) except -1:
    """Simplify the outline as Douglas and Peucker do, and end a segment at each hollow corner,
    which is where two things meet. Returns the first beam of the segment still unfinished."""
    cdef double x = sweep.places[first, 0], y = sweep.places[first, 1]
    cdef double chord_x = sweep.places[last, 0] - x, chord_y = sweep.places[last, 1] - y
    cdef double left, most = NOTCH_M * sweep.apart_m(first, last)
    cdef int beam, corner = -1
    for beam in range(first + 1, last):
        left = chord_x * (sweep.places[beam, 1] - y) - chord_y * (sweep.places[beam, 0] - x)
        if sweep.label_of[beam] and fabs(left) > fabs(most):
            most, corner = left, beam
    if corner < 0:
        return begun
    begun = cut_notches(sweep, begun, first, corner, segments)
    if most * sweep.step < 0:  # the sensor is on the left of an anticlockwise sweep
        segments.append(Segment(sweep, begun, corner))
        begun = corner + 1
        while not sweep.label_of[begun]:  # `last` has a return
            begun += 1
    return cut_notches(sweep, begun, corner, last, segments)


cdef bint is_hidden(Sweep sweep, int end, int outward) noexcept:
    cdef int beside = sweep.wrapped(end + outward)
    return beside < 0 or sweep.clear_m[beside] < sweep.ranges[end] + GAP_M


cdef class Segment:
    def __init__(self, Sweep sweep, int first, int last):
        self.sweep, self.first, self.last = sweep, first, last
        self.first_is_hidden = is_hidden(sweep, first, -1)
        self.last_is_hidden = is_hidden(sweep, last, 1)
        cdef double bearing = sweep.yaw + sweep.first_angle + sweep.step * (first + last) / 2
        cdef double depths_m = 0
        self.ahead_x, self.ahead_y = cos(bearing), sin(bearing)
        cdef int beam
        for beam in range(first, last + 1):
            if sweep.label_of[beam]:
                depths_m += (sweep.places[beam, 0] - sweep.x) * self.ahead_x
                depths_m += (sweep.places[beam, 1] - sweep.y) * self.ahead_y
                self.returns += 1
        self.range_m = depths_m / self.returns
        self.x = sweep.x + self.range_m * self.ahead_x
        self.y = sweep.y + self.range_m * self.ahead_y
        cdef double half_angle = fabs(sweep.step) * (last - first + 1) / 2
        self.half_width_m = fabs(sin(half_angle)) * (sweep.ranges[first] + sweep.ranges[last]) / 2

    cdef Centre centre(self, double radius_m) noexcept:
        """Of the thing that this is a face of. If part is hidden, it is taken to have this radius
        and is placed by the edge that shows, so that a passing shadow does not move it."""
        cdef double hidden_m = 0, aside_m = 0
        if self.first_is_hidden or self.last_is_hidden:
            hidden_m = max(radius_m - self.half_width_m, 0)
            aside_m = (radius_m - self.half_width_m) * (self.last_is_hidden - self.first_is_hidden)
            aside_m *= copysign(1, self.sweep.step)
        radius_m = self.half_width_m + hidden_m
        cdef double depth_m = sqrt(radius_m * radius_m - hidden_m * hidden_m)
        depth_m = DEPTH_SHARE * min(depth_m, DEEPEST_M)
        return Centre(
            self.x + depth_m * self.ahead_x - aside_m * self.ahead_y,
            self.y + depth_m * self.ahead_y + aside_m * self.ahead_x,
            radius_m,
            hidden_m if self.first_is_hidden and self.last_is_hidden else hidden_m / 3,
        )

    cdef double reach_from(self, double x, double y) noexcept:
        """How far the farther end lies from a point."""
        return max(
            hypot(self.sweep.places[self.first, 0] - x, self.sweep.places[self.first, 1] - y),
            hypot(self.sweep.places[self.last, 0] - x, self.sweep.places[self.last, 1] - y),
        )
