"""The costs that a goal's tree stands on: the live costs, without the rises that may yet pass.

A rise has settled once it has stood through a whole period, so a passer-by or a noisy beam never
reaches the tree. The caller says when a period ends.
"""

cimport cython
from libc.stdlib cimport calloc, free
from libc.string cimport memcmp, memcpy

from astar_planner.costmap.cost_grid cimport INSCRIBED, NO_INFORMATION

cdef enum:
    BYTES_A_BOX = 4096  # copying this many takes about as long as going through one logged box


@cython.final
cdef class SettledCosts:
    """Every box comes from the grid's log, which holds only cells on the map."""

    def __init__(self, SearchSpace space not None):
        self.space, self.moves = space, space.moves
        self.costs.assign(space.grid.cells, space.grid.cells + <size_t>space.size)
        self.moves.costs = self.costs.data()
        self.oldest = self.period_began = self.reviewed = space.grid.revision
        self.least = <uint8_t*>calloc(self.costs.size(), 1)
        if self.least == NULL:
            raise MemoryError()

    def __dealloc__(self):
        free(self.least)

    cdef void copy_all(self) noexcept nogil:
        """Agree with the live costs, however far their log has moved on."""
        cdef size_t boxes = self.space.grid.revision - self.oldest
        if boxes * BYTES_A_BOX > self.costs.size() or not self.space.grid.remembers(self.oldest):
            memcpy(self.costs.data(), self.space.grid.cells, self.costs.size())
            self.oldest = self.space.grid.revision
        self.take(ALL)

    cdef void review(self) noexcept nogil:
        """Bring `least` and `fallen` up to date with the live costs."""
        cdef const uint8_t* live = self.space.grid.cells
        cdef const uint8_t* costs = self.costs.data()
        cdef uint8_t* least = self.least
        cdef int row, cell, first
        cdef bint fell
        cdef Box box
        while self.reviewed < self.space.grid.revision:
            box, fell = self.space.grid.change(self.reviewed), False
            for row in range(box.top, box.bottom):
                first = self.space.index(row, box.left)
                for cell in range(first, first + box.right - box.left):
                    fell |= rank(live[cell]) < rank(costs[cell])
                    least[cell] = cheaper(least[cell], live[cell])
            if fell:
                self.fallen.push_back(box)
            self.reviewed += 1

    cdef vector[Box] take(self, Changes changes) noexcept nogil:
        """Take in changes that have been reviewed. Returns the boxes in which a cost changed."""
        cdef vector[Box] boxes, changed
        cdef int64_t revision, now = self.space.grid.revision
        cdef int row, first, width
        cdef bint agrees = True
        cdef Box box
        boxes.swap(self.fallen)
        if changes != FALLS:
            for revision in range(self.oldest, now):
                boxes.push_back(self.space.grid.change(revision))
        for box in boxes:
            if self.take_box(box, changes):
                changed.push_back(box)
        if changes != FALLS:
            for box in boxes:  # a second pass, since boxes overlap
                for row in range(box.top, box.bottom):
                    first, width = self.space.index(row, box.left), box.right - box.left
                    if differ(self, first, width):
                        memcpy(self.least + first, self.space.grid.cells + first, width)
                        agrees = False
            self.oldest = now if agrees else self.period_began
            self.period_began = self.reviewed = now
        return changed

    cdef bint take_box(self, Box box, Changes changes) noexcept nogil:
        cdef const uint8_t* live = self.space.grid.cells
        cdef uint8_t* costs = self.costs.data()
        cdef uint8_t cost
        cdef bint changed = False
        cdef int row, cell, first
        for row in range(box.top, box.bottom):
            first = self.space.index(row, box.left)
            if not differ(self, first, box.right - box.left):
                continue
            for cell in range(first, first + box.right - box.left):
                cost = live[cell] if changes == ALL else costs[cell]
                if changes == SETTLED and rank(self.least[cell]) > rank(cost):
                    cost = self.least[cell]
                cost = cheaper(cost, live[cell])
                changed |= cost != costs[cell]
                costs[cell] = cost
        return changed


cdef inline bint differ(SettledCosts self, int first, int count) noexcept nogil:
    return memcmp(self.costs.data() + first, self.space.grid.cells + first, count) != 0


cdef inline uint8_t rank(uint8_t cost) noexcept nogil:
    """Orders costs by how dear a cell is. Unknown cells may be passable, so they precede walls."""
    return INSCRIBED if cost == NO_INFORMATION else cost + (cost >= INSCRIBED)


cdef inline uint8_t cheaper(uint8_t first, uint8_t second) noexcept nogil:
    return first if rank(first) < rank(second) else second
