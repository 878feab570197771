"""Exact distances to nearby obstacles, and the costs that follow from them."""

import numpy as np

from libc.stdint cimport int32_t, uint8_t

from astar_planner.costmap.cost_grid cimport INSCRIBED, NO_INFORMATION


def squared_distances(const uint8_t[:, ::1] sources, int reach, wanted):
    """Squared distance, in cells, from each cell in the box `wanted` to the nearest source.

    Distances past `reach` all read reach * reach + 1. The transform is separable: first the
    distance within each column, then the best column within reach. Both passes vectorise.
    """
    cdef int height = sources.shape[0], width = sources.shape[1], top, left, bottom, right
    top, left, bottom, right = wanted
    if not (0 <= top < bottom <= height and 0 <= left < right <= width and 0 <= reach < 2 ** 14):
        raise ValueError("The wanted box or the reach is out of range.")
    cdef int32_t far = reach + 1, too_far = reach * reach + 1
    result = np.full((bottom - top, right - left), too_far, np.int32)
    cdef int32_t[:, ::1] nearest = result
    cdef int32_t[:, ::1] vertical = np.empty((height, width), np.int32)
    # One row of squared vertical distances, with room to look `reach` past either end.
    cdef int32_t[::1] squares = np.full(width + 2 * reach, too_far, np.int32)
    cdef int row
    with nogil:
        for row in range(height):
            _sweep_down(
                &vertical[row, 0], &vertical[row - 1, 0] if row else NULL, &sources[row, 0],
                width, far,
            )
        for row in range(height - 2, top - 1, -1):
            _sweep_up(&vertical[row, 0], &vertical[row + 1, 0], width)
        for row in range(top, bottom):
            if _square(&squares[reach], &vertical[row, 0], width) <= reach:
                _best_column(&nearest[row - top, 0], &squares[reach + left], right - left, reach)
    return result


cdef void _sweep_down(
    int32_t* row, const int32_t* above, const uint8_t* sources, int width, int32_t far
) noexcept nogil:
    cdef int col
    for col in range(width):
        row[col] = (min(above[col] + 1, far) if above else far) * (sources[col] == 0)


cdef void _sweep_up(int32_t* row, const int32_t* below, int width) noexcept nogil:
    cdef int col
    for col in range(width):
        row[col] = min(row[col], below[col] + 1)


cdef int32_t _square(int32_t* squares, const int32_t* row, int width) noexcept nogil:
    """Also returns the row's least distance, so that open rows can be skipped."""
    cdef int32_t least = row[0]
    cdef int col
    for col in range(width):
        least = min(least, row[col])
        squares[col] = row[col] * row[col]
    return least


cdef void _best_column(
    int32_t* nearest, const int32_t* squares, int width, int reach
) noexcept nogil:
    cdef int col, shift
    cdef const int32_t* left
    cdef const int32_t* right
    for shift in range(reach + 1):
        left, right = squares - shift, squares + shift
        for col in range(width):
            nearest[col] = min(nearest[col], min(left[col], right[col]) + shift * shift)


def inflated(
    const uint8_t[:, :] occupancy,
    const uint8_t[::1] cost_by_occupancy,
    const int32_t[:, ::1] squares,
    const uint8_t[::1] cost_by_square,
):
    """Each cell's own cost or its inflation, whichever is higher. As in Nav2, an unknown cell
    stays unknown unless inflation blocks it."""
    cdef int height = squares.shape[0], width = squares.shape[1], row, col
    if occupancy.shape[0] != height or occupancy.shape[1] != width or len(cost_by_occupancy) != 256:
        raise ValueError("The arrays do not match.")
    result = np.empty((height, width), np.uint8)
    cdef uint8_t[:, ::1] costs = result
    cdef uint8_t own, near
    cdef unsigned int last = cost_by_square.shape[0] - 1
    with nogil:
        for row in range(height):
            for col in range(width):
                own = cost_by_occupancy[occupancy[row, col]]
                near = cost_by_square[min(<unsigned int>squares[row, col], last)]
                costs[row, col] = near if own == NO_INFORMATION and near >= INSCRIBED else max(
                    own, near
                )
    return result
