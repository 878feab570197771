"""Where beams and bodies meet the world's cells and round things.

A row of `beams` holds the x and y that a beam starts from, its direction, and how long ago it was
fired. Each has its own start, because the sensor moves during a sweep.
"""

import numpy as np

from libc.math cimport cos, sin, sqrt
from libc.stdint cimport int8_t

from astar_planner.perception.localisation.rays cimport range_to_wall


def ranges_to_cells(
    const int8_t[:, ::1] occupancy, int wall, const double[:, ::1] beams, double reach
):
    """In grid coordinates. A range is infinite if no wall lies within `reach`."""
    if beams.shape[1] != 4:
        raise ValueError("Each beam needs four numbers.")
    result = np.empty(beams.shape[0])
    cdef double[::1] ranges = result
    cdef Py_ssize_t at
    for at in range(beams.shape[0]):
        ranges[at] = range_to_wall(occupancy, wall, beams[at, 0], beams[at, 1], beams[at, 2], reach)
    return result


def stop_at_discs(
    double[::1] ranges, const double[:, ::1] beams, const double[:, ::1] discs, double reach
):
    """Shorten `ranges`. A disc is x, y, radius and velocity; a beam meets it where it then was."""
    if beams.shape[1] != 4 or discs.shape[1] != 5 or ranges.shape[0] != beams.shape[0]:
        raise ValueError("The ranges, the beams or the discs are malformed.")
    cdef Py_ssize_t at, disc
    cdef double along_x, along_y, age, x, y, aside, half_chord_squared, distance, nearest
    for at in range(beams.shape[0]):
        along_x, along_y, age = cos(beams[at, 2]), sin(beams[at, 2]), beams[at, 3]
        nearest = ranges[at]
        for disc in range(discs.shape[0]):
            x = discs[disc, 0] - age * discs[disc, 3] - beams[at, 0]
            y = discs[disc, 1] - age * discs[disc, 4] - beams[at, 1]
            aside = x * along_y - y * along_x
            half_chord_squared = discs[disc, 2] * discs[disc, 2] - aside * aside
            if half_chord_squared > 0 and x * along_x + y * along_y > 0:
                distance = max(x * along_x + y * along_y - sqrt(half_chord_squared), 0.0)
                if distance < min(nearest, reach):
                    nearest = distance
        ranges[at] = nearest


def nearest_wall(const int8_t[:, ::1] occupancy, int wall, double x, double y, double reach):
    """In grid coordinates: the nearest point of any wall's square within `reach`, or None."""
    cdef int height = occupancy.shape[0], width = occupancy.shape[1], row, col
    cdef double best = reach * reach, wall_x, wall_y, squared
    if not (-reach < x < width + reach and -reach < y < height + reach):
        return None
    nearest = None
    for row in range(max(<int>(y - reach), 0), min(<int>(y + reach) + 1, height)):
        for col in range(max(<int>(x - reach), 0), min(<int>(x + reach) + 1, width)):
            if occupancy[row, col] >= wall:
                wall_x, wall_y = min(max(x, col), col + 1), min(max(y, row), row + 1)
                squared = (wall_x - x) * (wall_x - x) + (wall_y - y) * (wall_y - y)
                if squared < best:
                    best, nearest = squared, (wall_x, wall_y)
    return nearest
