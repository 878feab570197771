"""Finding how the pose's error changed between two views, from what stood still in the first.

This is ICP with a point-to-line metric. Where the surfaces do not fix the answer, as along a
corridor, the given poses stand.
"""

from libc.math cimport INFINITY, ceil, fabs, hypot, sqrt
from libcpp.vector cimport vector

from astar_planner.geometry.pose import Pose
from astar_planner.perception.views cimport STILL, SURE, View, Window

cdef double LARGEST_STEP_M = 0.12, LARGEST_STEP_RAD = 0.08  # that it searches for
cdef double USUAL_STEP_M = 0.03, USUAL_STEP_RAD = 0.02
cdef double NOISE_M = 0.02, NOISE_RAD = 0.005
cdef double SPACING_M = 0.15
# With fewer anchors, someone who sets off could be taken for the world moving the other way.
cdef int FEWEST_ANCHORS = 20, MOST_ANCHORS = 120
cdef double LOST_SHARE = 0.2


cdef struct Anchor:
    double x, y  # from the later view's sensor
    double normal_x, normal_y  # both 0 on something too thin to have a face
    Window window


cdef struct Equations:
    double left[3][3]
    double right[3]


def alignment(View view, View earlier):
    """The transform that carries this view onto the earlier one's still returns, or None if
    there are too few of those."""
    cdef vector[Anchor] anchors
    for beam in still_beams(earlier):
        anchors.push_back(anchor_at(earlier, beam, view))
    cdef double[3] step = [0, 0, 0]  # x, y, and yaw about the sensor
    cdef double leniency
    if <int>anchors.size() < FEWEST_ANCHORS:
        return None
    for leniency in (8, 4, 4, 2, 2, 1):
        improve(step, anchors, view, leniency)
    return Pose(view.x, view.y, -step[2]).apply(Pose(-view.x - step[0], -view.y - step[1]))


def contradicts(View view, View earlier):
    """Whether the view sees through so much of what stood still that one of the poses is wrong."""
    cdef vector[int] beams = still_beams(earlier)
    cdef int beam, lost = 0
    for beam in beams:
        lost += view.passes(earlier, beam) == SURE
    return lost > LOST_SHARE * max(<int>beams.size(), FEWEST_ANCHORS)


cdef vector[int] still_beams(View view) noexcept:
    """Spread out, so that a thing counts by its size and not by how near it is."""
    cdef vector[int] beams
    cdef int beam = 0
    while beam < view.count:
        if view.roles[beam] == STILL:
            if beams.empty() or view.apart_m(beam, beams.back()) > SPACING_M:
                beams.push_back(beam)
                beam += view.count // MOST_ANCHORS
        beam += 1
    return beams


cdef Anchor anchor_at(View earlier, int beam, View view) noexcept:
    cdef double x = earlier.points[beam, 0], y = earlier.points[beam, 1]
    cdef Window window = view.window(x, y, LARGEST_STEP_M, LARGEST_STEP_RAD)
    cdef double gap_m = earlier.ranges[beam] * fabs(earlier.step), along_x = 0, along_y = 0
    cdef int side, other, reach = <int>ceil(min(SPACING_M / 2 / gap_m, earlier.count))
    for side in (-1, 1):
        other = earlier.wrapped(beam + side * reach)
        if other >= 0 and earlier.apart_m(beam, other) < 2 * SPACING_M + 3 * gap_m:
            along_x += side * (earlier.points[other, 0] - x)
            along_y += side * (earlier.points[other, 1] - y)
    cdef double length = max(hypot(along_x, along_y), 1e-9)
    return Anchor(x - view.x, y - view.y, -along_y / length, along_x / length, window)


cdef void improve(double* step, vector[Anchor]& anchors, View view, double leniency) noexcept:
    """Pair each anchor with its nearest return, and find the step by weighted least squares."""
    cdef Equations sums = Equations(
        [[USUAL_STEP_M ** -2, 0, 0], [0, USUAL_STEP_M ** -2, 0], [0, 0, USUAL_STEP_RAD ** -2]],
        [0, 0, 0],
    )
    cdef Anchor anchor
    cdef double x, y, noise_m, off_m, weight
    cdef int nearest
    for anchor in anchors:
        x = view.x + anchor.x + step[0] - step[2] * anchor.y
        y = view.y + anchor.y + step[1] + step[2] * anchor.x
        nearest = nearest_return(view, anchor.window, x, y)
        if nearest < 0:
            continue
        x, y = view.points[nearest, 0] - x, view.points[nearest, 1] - y
        noise_m, off_m = NOISE_M + NOISE_RAD * anchor.window.distance_m, sqrt(x * x + y * y)
        weight = (noise_m * (1 + (off_m / (leniency * noise_m)) ** 2)) ** -2  # Geman and McClure
        x = view.points[nearest, 0] - view.x - anchor.x
        y = view.points[nearest, 1] - view.y - anchor.y
        if anchor.normal_x or anchor.normal_y:
            add(&sums, anchor, anchor.normal_x, anchor.normal_y, x, y, weight)
        else:
            add(&sums, anchor, 1, 0, x, y, weight)
            add(&sums, anchor, 0, 1, x, y, weight)
    solve(&sums, step)


cdef int nearest_return(View view, Window window, double x, double y) noexcept:
    cdef int at, beam, nearest = -1
    cdef double squared, least = INFINITY
    for at in range(window.first, window.last + 1):
        beam = view.wrapped(at)
        if beam >= 0:
            squared = (view.points[beam, 0] - x) ** 2 + (view.points[beam, 1] - y) ** 2
            if squared < least:
                nearest, least = beam, squared
    return nearest


cdef void add(
    Equations* sums, Anchor anchor, double normal_x, double normal_y, double x, double y,
    double weight,
) noexcept:
    """Ask that the step move the anchor as far along this normal as (x, y) does."""
    cdef double[3] slopes = [normal_x, normal_y, anchor.x * normal_y - anchor.y * normal_x]
    cdef int row, col
    for row in range(3):
        sums.right[row] += weight * slopes[row] * (x * normal_x + y * normal_y)
        for col in range(3):
            sums.left[row][col] += weight * slopes[row] * slopes[col]


cdef void solve(Equations* sums, double* step) noexcept:
    """Gauss-Jordan elimination. The matrix is positive definite, so no pivot is 0."""
    cdef int pivot, row, col
    cdef double factor
    for pivot in range(3):
        for row in range(3):
            if row != pivot:
                factor = sums.left[row][pivot] / sums.left[pivot][pivot]
                sums.right[row] -= factor * sums.right[pivot]
                for col in range(3):
                    sums.left[row][col] -= factor * sums.left[pivot][col]
    for row in range(3):
        step[row] = sums.right[row] / sums.left[row][row]
