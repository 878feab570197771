"""Dijkstra's search on a small window, where no step may lose clearance."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t
from libcpp.vector cimport vector

from astar_planner.search.core.moves cimport DIAGONAL, INFINITE, STRAIGHT
from astar_planner.search.core.queues cimport Entry, Heap
from astar_planner.search.core.stop cimport POLL_EVERY, Stop


def climb(
    const int32_t[:, ::1] clearance,
    const uint8_t[:, ::1] forbidden,
    const uint8_t[:, ::1] exits,
    start,
    double slack,
    Stop stop not None,
):
    """Find the nearest exit, and any other within `slack` cells more.

    Cells of clearance 0 are solid. A forbidden cell can be entered only from another. Returns
    the flat indices of the exits, nearest first, every cell's parent, and the distance searched.
    """
    cdef int height = clearance.shape[0], width = clearance.shape[1]
    cdef int row, col, to_row, to_col, cell, pops = 0
    row, col = start
    if not (
        0 <= row < height == forbidden.shape[0] == exits.shape[0]
        and 0 <= col < width == forbidden.shape[1] == exits.shape[1]
    ):
        raise ValueError("The layers or the start do not match the window.")
    parent_array = np.full(height * width, -1, np.int32)
    cdef int32_t[::1] parents = parent_array
    cdef int64_t[:, ::1] g = np.full((height, width), INFINITE, np.int64)
    cdef Heap queue = Heap()
    cdef Entry entry = Entry(0, 0, row * width + col)
    cdef int64_t offer
    cdef double limit = INFINITY
    cdef vector[int] found
    g[row, col] = 0
    queue.push(entry)
    with nogil:
        while queue.entries.size() and queue.entries[0].key <= limit:
            pops += 1
            if pops % POLL_EVERY == 0 and stop.is_due():
                break
            entry = queue.pop()
            row, col = entry.cell // width, entry.cell % width
            if entry.key > g[row, col]:
                continue
            if exits[row, col]:
                found.push_back(entry.cell)
                limit = min(limit, entry.key + slack * STRAIGHT)
                continue
            for to_row in range(max(row - 1, 0), min(row + 2, height)):
                for to_col in range(max(col - 1, 0), min(col + 2, width)):
                    offer = entry.key + (STRAIGHT if to_row == row or to_col == col else DIAGONAL)
                    if offer < g[to_row, to_col] and may_step(
                        clearance, forbidden, row, col, to_row, to_col
                    ):
                        cell = to_row * width + to_col
                        g[to_row, to_col], parents[cell] = offer, entry.cell
                        queue.push(Entry(offer, -clearance[to_row, to_col], cell))
    return found, parent_array, entry.key / <double>STRAIGHT


cdef inline bint may_step(
    const int32_t[:, ::1] clearance, const uint8_t[:, ::1] forbidden,
    int row, int col, int to_row, int to_col,
) noexcept nogil:
    return (
        clearance[to_row, to_col] >= clearance[row, col]
        and min(clearance[row, to_col], clearance[to_row, col]) > 0
        and forbidden[row, col]
        >= max(forbidden[to_row, to_col], forbidden[row, to_col], forbidden[to_row, col])
    )
