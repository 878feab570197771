"""A beam that steps from cell to cell (Amanatides and Woo, 1987), in grid coordinates."""

from libc.math cimport INFINITY, cos, fabs, sin
from libc.stdint cimport int8_t


cdef struct Ray:
    int row, col, row_step, col_step
    double travelled, next_row, next_col, per_row, per_col


cdef inline Ray ray_from(double x, double y, double angle) noexcept nogil:
    """(x, y) must be on the map."""
    cdef double dx = cos(angle), dy = sin(angle)
    cdef Ray ray
    ray.row, ray.col, ray.travelled = <int>y, <int>x, 0
    ray.row_step, ray.col_step = 1 if dy > 0 else -1, 1 if dx > 0 else -1
    ray.per_row, ray.per_col = 1 / max(fabs(dy), 1e-12), 1 / max(fabs(dx), 1e-12)
    ray.next_row = ray.per_row * (ray.row + 1 - y if dy > 0 else y - ray.row)
    ray.next_col = ray.per_col * (ray.col + 1 - x if dx > 0 else x - ray.col)
    return ray


cdef inline bint advance(Ray* ray, int height, int width) noexcept nogil:
    """Enter the next cell. Returns whether it is on the map, and so safe to index."""
    if ray.next_row < ray.next_col:
        ray.row, ray.travelled = ray.row + ray.row_step, ray.next_row
        ray.next_row += ray.per_row
    else:
        ray.col, ray.travelled = ray.col + ray.col_step, ray.next_col
        ray.next_col += ray.per_col
    return 0 <= ray.row < height and 0 <= ray.col < width


cdef inline double range_to_wall(
    const int8_t[:, ::1] occupancy, int wall, double x, double y, double angle, double reach
) noexcept nogil:
    """Infinite from off the map, or if no wall lies within `reach`."""
    cdef int height = occupancy.shape[0], width = occupancy.shape[1]
    if not (0 <= x < width and 0 <= y < height):
        return INFINITY
    cdef Ray ray = ray_from(x, y, angle)
    while ray.travelled <= reach:
        if occupancy[ray.row, ray.col] >= wall:
            return ray.travelled
        if not advance(&ray, height, width):
            break
    return INFINITY
