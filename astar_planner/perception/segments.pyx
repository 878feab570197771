"""Cutting a view into convex pieces: a leg, a body, or the sides of a cart."""

from libc.math cimport copysign, cos, fabs, fmax, hypot, sin, sqrt

from astar_planner.perception.views cimport (
    FAMILIAR, NOT_SHOWN, NOTHING, STILL, SURE, UNDECIDED, Role,
)

cdef double GAP_M = 0.1, NOTCH_M = 0.06
cdef double WIDEST_PERSON_M = 0.8, LONGEST_MOVER_M = 3.0
# The middle of a disc lies this share of its radius behind the mean of its visible face.
cdef double DEPTH_SHARE = 0.8, DEEPEST_M = 0.3
cdef int SAMPLES = 5


def segments_of(View view):
    """The pieces of all that may move. The view learns that the rest is still."""
    cdef int first, last
    for first, last in runs(view, FAMILIAR):
        # Someone who sets off is new only along one edge, but has to be followed whole.
        if extent_m(view, first, last) < WIDEST_PERSON_M and count(view, first, last, UNDECIDED):
            recast(view, first, last, FAMILIAR, UNDECIDED)
    recast(view, 0, view.count - 1, FAMILIAR, STILL)
    cdef list segments = []
    for first, last in runs(view, UNDECIDED):
        if extent_m(view, first, last) < LONGEST_MOVER_M:
            first = cut_notches(view, first, first, last, segments)
            segments.append(Segment(view, first, last))
        else:
            recast(view, first, last, UNDECIDED, STILL)
    return segments


cdef list runs(View view, Role also):
    """The first and last beam of each unbroken surface of returns that are undecided or of this
    role. One beam that failed is no break."""
    cdef list found = []
    cdef int beam, first = -1, last = -1
    for beam in range(view.count):
        if view.roles[beam] != UNDECIDED and view.roles[beam] != also:
            continue
        if first < 0:
            first = beam
        elif not are_joined(view, last, beam):
            found.append((first, last))
            first = beam
        last = beam
    return [*found, (first, last)] if first >= 0 else found


cdef inline bint are_joined(View view, int last, int beam) noexcept:
    if beam > last + (2 if view.roles[last + 1] == NOTHING else 1):
        return False
    return view.apart_m(last, beam) <= GAP_M + 2 * view.ranges[last] * fabs(view.step)


cdef double extent_m(View view, int first, int last) noexcept:
    """Not simply from end to end: the walls of a room end where they begin."""
    cdef double farthest_m = 0
    cdef int beam
    for beam in range(first, last + 1):
        farthest_m = fmax(farthest_m, view.apart_m(first, beam))
    return farthest_m


cdef int count(View view, int first, int last, Role role) noexcept:
    cdef int beam, total = 0
    for beam in range(first, last + 1):
        total += view.roles[beam] == role
    return total


cdef void recast(View view, int first, int last, Role old, Role new) noexcept:
    cdef int beam
    for beam in range(first, last + 1):
        if view.roles[beam] == old:
            view.roles[beam] = new


cdef int cut_notches(View view, int begun, int first, int last, list segments) except -1:
    """Simplify the outline as Douglas and Peucker do, and end a segment at each hollow corner,
    which is where two things meet. Returns the first beam of the segment still unfinished."""
    cdef double x = view.points[first, 0], y = view.points[first, 1]
    cdef double chord_x = view.points[last, 0] - x, chord_y = view.points[last, 1] - y
    cdef double left, most = NOTCH_M * view.apart_m(first, last)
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
        cdef double bearing = view.yaw + view.angles[first] + view.step * (last - first) / 2
        cdef double depths_m = 0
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


cdef Emptiness emptiness_of(list segments, View other) except *:
    """The best evidence that another view sees through some part of these."""
    cdef Emptiness best = NOT_SHOWN
    cdef Segment segment
    cdef int sample, steps, beam
    for segment in segments:
        steps = min(segment.last - segment.first, SAMPLES - 1)
        for sample in range(steps + 1):
            beam = segment.first + (segment.last - segment.first) * sample // max(steps, 1)
            if best != SURE and segment.view.roles[beam]:
                best = max(best, other.sees_through(segment.view, beam))
    return best
