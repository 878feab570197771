"""Finding how far one sweep's pose is out, by the returns of another.

This is ICP with a point-to-line metric. Where the surfaces do not fix the answer, as along a
corridor, the given poses stand.
"""

import numpy as np

from libc.math cimport INFINITY, ceil, fabs, hypot, sqrt
from libc.stdint cimport uint8_t
from libc.string cimport memset
from libcpp.vector cimport vector

from astar_planner.geometry.pose import Pose
from astar_planner.perception.sensor.sweep cimport Sweep, Window

cdef enum:
    UNKNOWNS = 4  # x, y, yaw about the sensor, and how much more yaw the last beam needs

cdef double NOISE_M = 0.02, NOISE_RAD = 0.005
cdef double SPACING_M = 0.15
# With fewer anchors, someone who sets off could be taken for the world moving the other way.
cdef int FEWEST_ANCHORS = 10, MOST_ANCHORS = 120, MOST_TRIED = 40
cdef double DEVIATIONS = 4  # of the usual error in the largest that is searched for


cdef struct Anchor:
    double x, y  # from the other sweep's sensor
    double normal_x, normal_y  # both 0 on something too thin to have a face
    double share  # of the other sweep, from -0.5 to 0.5


cdef struct Equations:
    double left[UNKNOWNS][UNKNOWNS]
    double right[UNKNOWNS]


def alignment(Sweep moved, beams, Sweep fixed, double within_m, double within_rad):
    """The transform that carries these returns of one sweep onto the other, and the twist
    that is then left across that other, in radians. None if there are too few."""
    cdef vector[Anchor] anchors
    for beam in np.arange(moved.count)[beams].tolist():
        anchors.push_back(anchor_at(moved, beam, fixed))
    if <int>anchors.size() < FEWEST_ANCHORS:
        return None
    cdef double[UNKNOWNS] step = [0, 0, 0, 0]
    cdef double reach
    for reach in (1, 0.5, 0.25, 0.1, 0):
        improve(step, anchors, fixed, within_m, within_rad, reach)
    pivot = Pose(fixed.x + step[0], fixed.y + step[1], step[2])
    return pivot.apply(Pose(-fixed.x, -fixed.y)), step[3]


def spread_out(Sweep sweep, const uint8_t[:] is_chosen):
    """A sample of the chosen returns, in which a thing counts by its size and not by its range."""
    cdef list beams = []
    cdef int beam = 0, last = -1
    while beam < min(sweep.count, is_chosen.shape[0]):
        if is_chosen[beam] and (last < 0 or sweep.apart_m(beam, last) > SPACING_M):
            beams.append(beam)
            last = beam
            beam += sweep.count // MOST_ANCHORS
        beam += 1
    return np.array(beams, np.intp)


cdef Anchor anchor_at(Sweep moved, int beam, Sweep fixed) noexcept:
    cdef double x = moved.places[beam, 0], y = moved.places[beam, 1]
    cdef double gap_m = moved.ranges[beam] * fabs(moved.step), along_x = 0, along_y = 0
    cdef int side, other, reach = <int>ceil(min(SPACING_M / 2 / gap_m, moved.count))
    for side in (-1, 1):
        other = moved.wrapped(beam + side * reach)
        if other >= 0 and moved.apart_m(beam, other) < 2 * SPACING_M + 3 * gap_m:
            along_x += side * (moved.places[other, 0] - x)
            along_y += side * (moved.places[other, 1] - y)
    cdef double length = max(hypot(along_x, along_y), 1e-9)
    cdef double share = min(fixed.position_of(x, y) / fixed.count, 1.0) - 0.5
    return Anchor(x - fixed.x, y - fixed.y, -along_y / length, along_x / length, share)


cdef void improve(
    double* step, vector[Anchor]& anchors, Sweep fixed, double within_m, double within_rad,
    double reach,
) noexcept:
    """Pair each anchor with its nearest return, and find the step by weighted least squares."""
    cdef Equations sums
    memset(&sums, 0, sizeof(sums))
    sums.left[0][0] = sums.left[1][1] = (DEVIATIONS / within_m) ** 2
    sums.left[2][2] = sums.left[3][3] = (DEVIATIONS / within_rad) ** 2
    cdef Anchor anchor
    cdef double x, y, yaw, range_m, noise_m, scale_m, weight
    cdef int nearest
    for anchor in anchors:
        yaw, range_m = step[2] + step[3] * anchor.share, sqrt(anchor.x ** 2 + anchor.y ** 2)
        x = fixed.x + anchor.x + step[0] - yaw * anchor.y
        y = fixed.y + anchor.y + step[1] + yaw * anchor.x
        noise_m = NOISE_M + NOISE_RAD * range_m
        scale_m = noise_m + reach * (within_m + within_rad * range_m)
        nearest = nearest_return(fixed, fixed.window(x, y, scale_m, 0), x, y)
        if nearest < 0:
            continue
        x, y = fixed.places[nearest, 0] - x, fixed.places[nearest, 1] - y
        weight = (noise_m * (1 + (x * x + y * y) / scale_m ** 2)) ** -2  # Geman and McClure
        x = fixed.places[nearest, 0] - fixed.x - anchor.x
        y = fixed.places[nearest, 1] - fixed.y - anchor.y
        if anchor.normal_x or anchor.normal_y:
            add(&sums, anchor, anchor.normal_x, anchor.normal_y, x, y, weight)
        else:
            add(&sums, anchor, 1, 0, x, y, weight)
            add(&sums, anchor, 0, 1, x, y, weight)
    solve(&sums, step)


cdef int nearest_return(Sweep sweep, Window window, double x, double y) noexcept:
    """Of a sample, if the window is wide: a coarse step needs no more."""
    cdef int at = window.first, stride = 1 + (window.last - window.first) // MOST_TRIED
    cdef int beam, nearest = -1
    cdef double squared, least = INFINITY
    while at <= window.last:
        beam, at = sweep.wrapped(at), at + stride
        if beam >= 0:
            squared = (sweep.places[beam, 0] - x) ** 2 + (sweep.places[beam, 1] - y) ** 2
            if squared < least:
                nearest, least = beam, squared
    return nearest


cdef void add(
    Equations* sums, Anchor anchor, double normal_x, double normal_y, double x, double y,
    double weight,
) noexcept:
    """Ask that the step move the anchor as far along this normal as (x, y) does."""
    cdef double lever_m = anchor.x * normal_y - anchor.y * normal_x
    cdef double[UNKNOWNS] slopes = [normal_x, normal_y, lever_m, lever_m * anchor.share]
    cdef int row, col
    for row in range(UNKNOWNS):
        sums.right[row] += weight * slopes[row] * (x * normal_x + y * normal_y)
        for col in range(UNKNOWNS):
            sums.left[row][col] += weight * slopes[row] * slopes[col]


cdef void solve(Equations* sums, double* step) noexcept:
    """Gauss-Jordan elimination. The matrix is positive definite, so no pivot is 0."""
    cdef int pivot, row, col
    cdef double factor
    for pivot in range(UNKNOWNS):
        for row in range(UNKNOWNS):
            if row != pivot:
                factor = sums.left[row][pivot] / sums.left[pivot][pivot]
                sums.right[row] -= factor * sums.right[pivot]
                for col in range(UNKNOWNS):
                    sums.left[row][col] -= factor * sums.left[pivot][col]
    for row in range(UNKNOWNS):
        step[row] = sums.right[row] / sums.left[row][row]
