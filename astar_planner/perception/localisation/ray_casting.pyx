"""Following beams across the grid. Everything here is in grid coordinates and cells."""

import numpy as np

from libc.math cimport fabs
from libc.stdint cimport int8_t, uint8_t
from libcpp.vector cimport vector

from astar_planner.perception.localisation.rays cimport Ray, advance, range_to_wall, ray_from


def cast(
    const int8_t[:, ::1] occupancy, int wall, double x, double y, const double[:] angles,
    double reach,
):
    """How far each beam goes before it enters a wall; infinite if none lies within `reach`."""
    result = np.empty(angles.shape[0])
    cdef double[::1] ranges = result
    cdef Py_ssize_t beam
    for beam in range(angles.shape[0]):
        ranges[beam] = range_to_wall(occupancy, wall, x, y, angles[beam], reach)
    return result


def crossed_unknown(
    const int8_t[:, ::1] occupancy, int wall, const uint8_t[:, ::1] overlay, int seen_bit,
    double x, double y, const double[:] angles, const double[:] ends,
):
    """N x 2 unknown cells without `seen_bit` that beams cross before their `ends`.

    A beam stops at a mapped wall: if it seems to pass one, the pose is off.
    """
    cdef int height = occupancy.shape[0], width = occupancy.shape[1]
    if overlay.shape[0] != height or overlay.shape[1] != width:
        raise ValueError("The overlay does not match the map.")
    if angles.shape[0] != ends.shape[0]:
        raise ValueError("Each beam needs an end.")
    cdef vector[Py_ssize_t] found
    cdef Py_ssize_t beam
    cdef Ray ray
    for beam in range(angles.shape[0] if 0 <= x < width and 0 <= y < height else 0):
        ray = ray_from(x, y, angles[beam])
        # Only cells that the beam has left again: the last one holds whatever it hit.
        while min(ray.next_row, ray.next_col) < ends[beam] and occupancy[ray.row, ray.col] < wall:
            if occupancy[ray.row, ray.col] < 0 and not overlay[ray.row, ray.col] & seen_bit:
                found.push_back(<Py_ssize_t>ray.row * width + ray.col)
            if not advance(&ray, height, width):
                break
    if found.empty():
        return np.empty((0, 2), np.intp)
    flat = np.unique(np.asarray(<Py_ssize_t[:found.size()]>found.data()))
    return np.column_stack(np.divmod(flat, width))


def near_wall(
    const int8_t[:, ::1] occupancy, int wall, const double[:, :] points, const double[:] within
):
    """Whether each point lies within its own distance of a wall's square."""
    cdef int height = occupancy.shape[0], width = occupancy.shape[1], row, col
    if points.shape[0] != within.shape[0] or points.shape[1] != 2:
        raise ValueError("Each point needs two coordinates and a distance.")
    result = np.zeros(points.shape[0], np.uint8)
    cdef uint8_t[::1] near = result
    cdef Py_ssize_t at
    cdef double x, y, reach, dx, dy
    for at in range(points.shape[0]):
        x, y, reach = points[at, 0], points[at, 1], within[at]
        for row in range(clipped(y - reach, height), clipped(y + reach + 1, height)):
            dy = max(fabs(row + 0.5 - y) - 0.5, 0.0)
            for col in range(clipped(x - reach, width), clipped(x + reach + 1, width)):
                if occupancy[row, col] >= wall:
                    dx = max(fabs(col + 0.5 - x) - 0.5, 0.0)
                    near[at] |= dx * dx + dy * dy <= reach * reach
            if near[at]:
                break
    return result.view(bool)


cdef inline int clipped(double value, int size) noexcept nogil:
    """Rounded down into 0 to `size`. NaN gives 0."""
    return <int>min(value, <double>size) if value > 0 else 0
