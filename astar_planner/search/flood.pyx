"""A* run a slice at a time, for the costs that it leaves in the cells rather than for a route."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX, INT64_MAX, int32_t, int64_t

from astar_planner.search.astar cimport NO_TARGET
from astar_planner.search.core.labels cimport g_of
from astar_planner.search.core.moves cimport INFINITE, STRAIGHT
from astar_planner.search.core.space cimport SearchSpace
from astar_planner.search.core.stop cimport EXHAUSTED, FOUND, Outcome, Stop


cdef class Flood(AStar):
    """Its costs are exact, whatever heuristic the settings name."""

    def __init__(self, SearchSpace space, heuristic="octile"):
        super().__init__(space, heuristic, 1)

    def begin_flood(self, cell, until=None):
        """Start to label every cell that (row, col) can reach, or to search for `until`."""
        cdef int target = NO_TARGET if until is None else self.space.index_of(until)
        self.begin(self.space.index_of(cell), target)

    def flood(self, Stop stop not None, int64_t expansions=INT64_MAX):
        """Go on for up to `expansions` more. Returns whether the search has ended."""
        cdef Outcome outcome
        with nogil:
            outcome = self.resume(stop, self.expansions + min(expansions, INFINITE))
        return outcome == EXHAUSTED or outcome == FOUND

    def labels_at(self, const Py_ssize_t[:, :] cells):
        """The g of N x 2 cells, in weighted cells; infinite where the search has not been."""
        result = np.empty(cells.shape[0])
        cdef double[::1] costs = result
        cdef Py_ssize_t at
        cdef int64_t g
        for at in range(cells.shape[0]):
            g = g_of(self.store.labels, self.space.index_of((cells[at, 0], cells[at, 1])))
            costs[at] = g / <double>STRAIGHT if g < INFINITE else INFINITY
        return result

    def copy_labels(self, size_t first, int32_t[:] out):
        """Copy the g of padded cells from `first` on, capped to fit 32 bits."""
        cdef Py_ssize_t at
        if first + out.shape[0] > self.store.size:
            raise IndexError("The range runs off the grid.")
        with nogil:
            for at in range(out.shape[0]):
                out[at] = min(g_of(self.store.labels, first + at), <int64_t>INT32_MAX)
