# Turn, straight, turn: the curves of Dubins (1957) that have a straight part. With a radius of 0
# the turns are on the spot. Lengths are in cells.

from libc.math cimport M_PI, atan2, ceil, cos, fabs, hypot, isnan, sin, sqrt
from libcpp.vector cimport vector

from astar_planner.lattice.poses cimport Pose, blend, wrapped


cdef struct Turn:
    double x, y  # its centre
    double radius  # positive to the left
    double angle


cdef struct Curve:
    Turn first, last
    double course, straight  # the direction of travel on the straight part, and its length
    double facing  # the body's heading less the direction of travel: 0, or pi in reverse


cdef inline bint fit(
    Curve* curve, Pose a, Pose b, double radius_a, double radius_b, bint reverse
) noexcept nogil:
    """Join two poses, if circles of these signed radii allow it. A yaw of NaN needs no turn."""
    curve.facing = M_PI * reverse
    cdef double leaving = a.yaw - curve.facing, arriving = b.yaw - curve.facing
    curve.first, curve.last = _beside(a, leaving, radius_a), _beside(b, arriving, radius_b)
    cdef double dx = curve.last.x - curve.first.x, dy = curve.last.y - curve.first.y
    cdef double across = curve.last.radius - curve.first.radius
    cdef double squared = dx * dx + dy * dy - across * across
    if squared < -1e-9:
        return False
    curve.straight = sqrt(max(squared, 0.0))
    if hypot(dx, dy) > 1e-6:
        curve.course = atan2(dy, dx) - atan2(across, curve.straight)
    else:
        curve.course = leaving if not isnan(leaving) else arriving if not isnan(arriving) else 0
    curve.first.angle = _angle(curve.course - leaving, curve.first.radius)
    curve.last.angle = _angle(arriving - curve.course, curve.last.radius)
    return True


cdef inline void sample(const Curve* curve, double max_turn, vector[Pose]& poses) noexcept nogil:
    """Poses at most a cell and `max_turn` apart. Each step lies within one part of the curve."""
    poses.assign(1, _on(curve, curve.first, -curve.first.angle))
    _sample_turn(curve, curve.first, -curve.first.angle, max_turn, poses)
    sample_slide(_on(curve, curve.last, 0), max_turn, poses)
    _sample_turn(curve, curve.last, 0, max_turn, poses)


cdef inline void sample_slide(Pose end, double max_turn, vector[Pose]& poses) noexcept nogil:
    """Go on from the last pose in a straight line, turning evenly on the way."""
    cdef Pose start = poses.back()
    cdef int step, steps = steps_for(
        hypot(end.x - start.x, end.y - start.y), wrapped(end.yaw - start.yaw), max_turn
    )
    for step in range(1, steps + 1):
        poses.push_back(blend(start, end, step / <double>steps))


cdef inline int steps_for(double length, double angle, double max_turn) noexcept nogil:
    """None for a motion so small that it is only rounding."""
    return <int>ceil(max(length, fabs(angle) / max_turn) - 1e-6)


cdef inline Turn _beside(Pose pose, double course, double radius) noexcept nogil:
    if isnan(course):
        return Turn(pose.x, pose.y, 0, 0)
    return Turn(pose.x - radius * sin(course), pose.y + radius * cos(course), radius, 0)


cdef inline double _angle(double change, double radius) noexcept nogil:
    """A circle is driven one way round only. On the spot the shorter way serves."""
    if isnan(change):
        return 0
    change = wrapped(change)
    if radius * change < -1e-7:
        return change + (2 * M_PI if radius > 0 else -2 * M_PI)
    return change


cdef inline Pose _on(const Curve* curve, Turn turn, double past_straight) noexcept nogil:
    cdef double course = curve.course + past_straight
    return Pose(
        turn.x + turn.radius * sin(course),
        turn.y - turn.radius * cos(course),
        course + curve.facing,
    )


cdef inline void _sample_turn(
    const Curve* curve, Turn turn, double begin, double max_turn, vector[Pose]& poses
) noexcept nogil:
    cdef int step, steps = steps_for(fabs(turn.angle * turn.radius), turn.angle, max_turn)
    for step in range(1, steps + 1):
        poses.push_back(_on(curve, turn, begin + turn.angle * step / steps))
