"""Cutting a view into convex pieces: a leg, a body, or the sides of a cart."""

from libc.math cimport copysign, cos, fabs, hypot, sin, sqrt

from astar_planner.perception.views cimport NOTHING, STILL, UNDECIDED

cdef double GAP_M = 0.1, NOTCH_M = 0.06
cdef double LONGEST_MOVER_M = 3.0
# The middle of a disc lies this share of its radius behind the mean of its visible face.
cdef double DEPTH_SHARE = 0.8, DEEPEST_M = 0.3
cdef int SAMPLES = 5


def segments_of(View view):
    """The pieces of all that may move. A run of returns too long for that is called still."""
    cdef list segments = []
    cdef int first = 0, last, beam
    while first < view.count:
        last = first
        if view.roles[first] == UNDECIDED:
            last = end_of_run(view, first)
            if apart_m(view, first, last) < LONGEST_MOVER_M:
                segments.append(Segment(view, cut_notches(view, first, first, last, segments), last))
            else:
                for beam in range(first, last + 1):
                    view.roles[beam] = STILL if view.roles[beam] else NOTHING
        first = last + 1
    return segments


cdef inline double apart_m(View view, int beam, int other) noexcept:
    cdef double x = view.points[beam, 0] - view.points[other, 0]
    cdef double y = view.points[beam, 1] - view.points[other, 1]
    return sqrt(x * x + y * y)


cdef int end_of_run(View view, int last) noexcept:
    """The last beam on the same surface. One beam that failed does not end it."""
    cdef int beam
    while True:
        beam = last + 1
        if beam < view.count and view.roles[beam] == NOTHING:
            beam += 1
        if beam >= view.count or view.roles[beam] != UNDECIDED:
            return last
        if apart_m(view, last, beam) > GAP_M + 2 * view.ranges[last] * fabs(view.step):
            return last
        last = beam


cdef int cut_notches(View view, int begun, int first, int last, list segments) except -1:
    """Simplify the outline as Douglas and Peucker do, and end a segment at each hollow corner,
    which is where two things meet. Returns the first beam of the segment still unfinished."""
    cdef double x = view.points[first, 0], y = view.points[first, 1]
    cdef double chord_x = view.points[last, 0] - x, chord_y = view.points[last, 1] - y
    cdef double left, most = NOTCH_M * apart_m(view, first, last)
    cdef int beam, corner = -1
    for beam in range(first + 1, last):
        left = chord_x * (view.points[beam, 1] - y) - chord_y * (view.points[beam, 0] - x)
        if view.roles[beam] and fabs(left) > fabs(most):
            most, corner = left, beam
    if corner < 0:
        return begun
    begun = cut_notches(view, begun, first, corner, segments)
    if most * view.step < 0:  # the sensor is on the left of an anticlockwise sweep
        segments.append(Segment(view, begun, corner))
        begun = corner + 1 if view.roles[corner + 1] else corner + 2
    return cut_notches(view, begun, corner, last, segments)


cdef bint is_hidden(View view, int end, int outward) noexcept:
    cdef int beside = view.wrapped(end + outward)
    return beside < 0 or view.clear_m[beside] < view.ranges[end] + GAP_M


cdef class Segment:
    def __init__(self, View view, int first, int last):
        self.view, self.first, self.last = view, first, last
        self.first_is_hidden = is_hidden(view, first, -1)
        self.last_is_hidden = is_hidden(view, last, 1)
        cdef double bearing = view.first_bearing + view.step * (first + last) / 2, depths_m = 0
        self.ahead_x, self.ahead_y = cos(bearing), sin(bearing)
        cdef int beam, returns = 0
        for beam in range(first, last + 1):
            if view.roles[beam]:
                depths_m += (view.points[beam, 0] - view.x) * self.ahead_x
                depths_m += (view.points[beam, 1] - view.y) * self.ahead_y
                returns += 1
        self.range_m = depths_m / returns
        self.x, self.y = view.x + self.range_m * self.ahead_x, view.y + self.range_m * self.ahead_y
        cdef double half_angle = fabs(view.step) * (last - first + 1) / 2
        self.half_width_m = fabs(sin(half_angle)) * (view.ranges[first] + view.ranges[last]) / 2

    cdef Centre centre(self, double radius_m) noexcept:
        """Of the thing that this is a face of. If part is hidden, it is taken to have this radius
        and is placed by the edge that shows, so that a passing shadow does not move it."""
        cdef double hidden_m = 0, aside_m = 0
        if self.first_is_hidden or self.last_is_hidden:
            hidden_m = max(radius_m - self.half_width_m, 0)
            aside_m = (radius_m - self.half_width_m) * (self.last_is_hidden - self.first_is_hidden)
            aside_m *= copysign(1, self.view.step)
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
            hypot(self.view.points[self.first, 0] - x, self.view.points[self.first, 1] - y),
            hypot(self.view.points[self.last, 0] - x, self.view.points[self.last, 1] - y),
        )

    cdef bint is_missing_from(self, View other, double slack) except -1:
        """Whether another view sees through any part of it."""
        cdef int sample, beam, span = self.last - self.first, steps = min(span, SAMPLES - 1)
        for sample in range(steps + 1):
            beam = self.first + span * sample // max(steps, 1)
            if self.view.roles[beam] and other.sees_through(self.view, beam, slack):
                return True
        return False
