"""Following the floor outwards from a depth sensor, over ramps and up to drops."""

import numpy as np

from libc.math cimport INFINITY

cdef enum:
    RINGS = 80

cdef double RING_M = 0.1
cdef double STEEPEST = 0.167  # 9.5 degrees: a ramp of 8, and the robot's own pitch
cdef double ROUGHNESS_M = 0.04
cdef double DROP_M = 0.1
# A base frame may be this far above the floor, so the nearest points may be this far below it.
cdef double HIGHEST_BASE_M = 0.3
# The stretch over which a surface shows its own slope.
cdef double SLOPE_FROM_M = 0.2, SLOPE_WITHIN_M = 0.8


cdef struct Sample:
    # The mean of the points in one ring, on one bearing.
    double distance_m, height_m, count


def follow_floor(
    const double[:] distances_m, const Py_ssize_t[:] bearings, const double[:] heights_m,
    int bearing_count, double sensor_height_m,
):
    """Returns the floor's height under each point, and a row for each bearing: the distance and
    the height at which floor is first seen, and the distance to a drop (infinite for none)."""
    cdef Py_ssize_t at, count = distances_m.shape[0]
    if not count == bearings.shape[0] == heights_m.shape[0]:
        raise ValueError("Each point needs a distance, a bearing and a height.")
    cdef double[:, :, ::1] sums = np.zeros((bearing_count, RINGS, 3))
    cdef double[:, ::1] floor_m = np.empty((bearing_count, RINGS))
    cdef Sample* sample
    for at in range(count):
        if not (0 <= bearings[at] < bearing_count and distances_m[at] >= 0):
            raise ValueError("A point's bearing or distance is out of range.")
        # Nothing above the steepest ramp can be floor.
        if distances_m[at] < RINGS * RING_M and heights_m[at] < STEEPEST * distances_m[at] + DROP_M:
            sample = <Sample*>&sums[bearings[at], ring_of(distances_m[at]), 0]
            sample.count += 1
            sample.distance_m += (distances_m[at] - sample.distance_m) / sample.count
            sample.height_m += (heights_m[at] - sample.height_m) / sample.count

    under, findings = np.empty(count), np.empty((bearing_count, 3))
    cdef double[::1] under_view = under
    cdef double[:, ::1] found = findings
    for at in range(bearing_count):
        follow_bearing(<Sample*>&sums[at, 0, 0], sensor_height_m, &floor_m[at, 0], &found[at, 0])
    for at in range(count):
        under_view[at] = floor_m[bearings[at], ring_of(distances_m[at])]
    return under, findings


cdef inline int ring_of(double distance_m) noexcept nogil:
    return <int>min(distance_m / RING_M, RINGS - 1.0)


cdef void follow_bearing(
    const Sample* samples, double sensor_height_m, double* floor_m, double* found
) noexcept nogil:
    cdef double level_m = 0, reached_m = 0, gap_m, fall_m, most_fall_m, rise_m
    cdef double first_m = INFINITY, first_level_m = 0, drop_m = INFINITY
    cdef int ring
    for ring in range(RINGS):
        if samples[ring].count and drop_m == INFINITY:
            gap_m, fall_m = samples[ring].distance_m - reached_m, level_m - samples[ring].height_m
            rise_m = max(STEEPEST * min(gap_m, 2 * RING_M), slope_at(samples, ring) * gap_m)
            most_fall_m = max(STEEPEST * gap_m, HIGHEST_BASE_M * (reached_m == 0))
            if reached_m == 0 and fall_m > most_fall_m:
                # The edge is under the view, no farther off than where this ray passed it.
                drop_m = gap_m * max(sensor_height_m, 0.0) / (max(sensor_height_m, 0.0) + fall_m)
            elif fall_m > max(DROP_M, most_fall_m):
                drop_m = reached_m
            elif -fall_m <= rise_m + ROUGHNESS_M:  # or else something stands on the floor here
                level_m -= min(max(fall_m, -rise_m), most_fall_m)
                if reached_m == 0:
                    first_m, first_level_m = gap_m, level_m
                reached_m = samples[ring].distance_m
        floor_m[ring] = level_m
    found[0], found[1], found[2] = first_m, first_level_m, drop_m


cdef double slope_at(const Sample* samples, int ring) noexcept nogil:
    """The rise of the surface just beyond a sample, if that is a ramp's; otherwise 0. Only such a
    surface shows that the floor rose where it was not seen: the top of a box is level."""
    cdef double run_m, slope
    cdef int beyond
    for beyond in range(ring + 1, RINGS):
        run_m = samples[beyond].distance_m - samples[ring].distance_m
        if samples[beyond].count and run_m >= SLOPE_FROM_M:
            slope = (samples[beyond].height_m - samples[ring].height_m) / run_m
            return slope if run_m <= SLOPE_WITHIN_M and slope <= STEEPEST else 0
    return 0
