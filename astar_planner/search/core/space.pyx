"""The graph that searches see: a cost grid under one set of move rules."""

import numpy as np

from astar_planner.costmap.cost_grid cimport INSCRIBED, LETHAL, NO_INFORMATION
from astar_planner.search.heuristics.metrics cimport MAX_LANDMARKS
from astar_planner.search.core.moves cimport DIAGONAL, EAST, NORTH, SOUTH, STRAIGHT, WEST


cdef class SearchSpace:
    """Step costs and landmarks, shared by any number of searches.

    `is_passable[cost]` says whether a cell with that cost may be entered.
    """

    def __init__(
        self, CostGrid grid not None, settings, double resolution_m=1.0, int blocked_from=INSCRIBED
    ):
        self.grid, self.settings, self.resolution_m = grid, settings, resolution_m
        self.is_passable = np.ones(256, bool)
        self.is_passable[blocked_from:LETHAL + 1] = False
        self.is_passable[NO_INFORMATION] = settings.allow_unknown

        weights = (1 + settings.cost_weight * np.arange(256) / 252) * self.is_passable
        shares = np.rint(np.outer([STRAIGHT, DIAGONAL], weights) / 2).astype(int)
        self.moves.share = shares.tolist()
        self.dearest_step = 2 * shares.max()
        self.moves.costs, self.moves.stride = grid.cells, grid.stride
        self.moves.count = settings.neighbours
        self.moves.dx = [1, -1, 0, 0, 1, -1, 1, -1]
        self.moves.dy = [0, 0, 1, -1, 1, -1, -1, 1]
        for move in range(8):
            self.moves.offset[move] = self.moves.dy[move] * grid.stride + self.moves.dx[move]
        for sides in range(16):
            self.moves.allowed[sides] = sides
            for move in range(4, self.moves.count):
                beside = 1 << (EAST if self.moves.dx[move] > 0 else WEST)
                beside |= 1 << (NORTH if self.moves.dy[move] > 0 else SOUTH)
                self.moves.allowed[sides] |= (sides & beside == beside) << move

    @property
    def size(self):
        """The number of cells in the padded grid."""
        return (self.grid.height + 2) * self.grid.stride

    def use_settings(self, settings):
        """Take settings that give the same moves and step costs."""
        self.settings = settings

    def use_landmarks(self, table):
        """Take a table of distances by [padded cell, landmark], or None to drop it."""
        cdef const int32_t[:, ::1] view
        self.landmark_count = 0
        if table is not None:
            view = table
            if view.shape[0] != self.size or not 0 < view.shape[1] <= MAX_LANDMARKS:
                raise ValueError("The landmark table does not fit this grid.")
            self.landmark_distances, self.landmark_count = &view[0, 0], view.shape[1]
        self.landmarks = table
        self.landmark_revision += 1

    cdef int index_of(self, cell) except -1:
        """The index of (row, col). Every cell that a caller gives a search passes this check."""
        row, col = cell
        if not (0 <= row < self.grid.height and 0 <= col < self.grid.width):
            raise IndexError(f"Cell {cell} is off the map.")
        return self.index(row, col)

    cdef int index_at(self, spot) except -1:
        """`index_of` the cell under a Spot, without asking Python for that cell."""
        cdef double x = spot[0], y = spot[1]
        if 0 <= x < self.grid.width and 0 <= y < self.grid.height:
            return self.index(<int>y, <int>x)
        return self.index_of(spot.cell)

    cdef object cells_of(self, const vector[int]& indices):
        """N x 2 rows and columns."""
        result = np.empty((indices.size(), 2), np.intp)
        cdef Py_ssize_t[:, ::1] cells = result
        cdef int stride = self.moves.stride
        cdef size_t at
        for at in range(indices.size()):
            cells[at, 0] = indices[at] // stride - 1
            cells[at, 1] = indices[at] % stride - 1
        return result
