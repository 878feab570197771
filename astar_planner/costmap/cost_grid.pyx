"""The costs that searches read, and a log of where they changed."""

import numpy as np

cdef enum:
    # A change is logged in blocks no larger than this, so its boxes hug the changed cells.
    BLOCK = 32


cdef class CostGrid:
    """Costs in one flat array with a lethal border, so that searches need no edge checks.

    Each logged box advances `revision`. `last_fall` is the revision just after the latest box
    in which some cell became cheaper.
    """

    def __init__(self, int height, int width):
        """Every cell starts lethal."""
        if height < 1 or width < 1 or (height + 2.0) * (width + 2.0) >= 2.0 ** 31:
            raise ValueError(f"Cannot index {width} x {height} cells.")
        padded = np.full((height + 2, width + 2), LETHAL, np.uint8)
        cdef uint8_t[:, ::1] view = padded
        self.cells = &view[0, 0]
        self.height, self.width, self.stride = height, width, width + 2
        self.costs = padded[1:height + 1, 1:width + 1]
        self.costs.flags.writeable = False

    def fill(self, int top, int left, costs):
        """Overwrite a rectangle without logging it: for a grid that nobody has read yet."""
        height, width = costs.shape
        self.costs.base[top + 1:top + 1 + height, left + 1:left + 1 + width] = costs

    def write(self, int top, int left, const uint8_t[:, :] costs):
        """Overwrite a rectangle, and log the cells that differ."""
        cdef int height = costs.shape[0], width = costs.shape[1], row, col
        if top < 0 or left < 0 or height > self.height - top or width > self.width - left:
            raise ValueError("The rectangle overhangs the grid.")
        for row in range(0, height, BLOCK):
            for col in range(0, width, BLOCK):
                write_block(
                    self, costs, top, left,
                    Box(row, col, min(row + BLOCK, height), min(col + BLOCK, width)),
                )

    def changes_since(self, int64_t revision):
        """(top, left, bottom, right) of each change; the whole grid if the log has moved on."""
        if not (0 <= revision and self.remembers(revision)):
            return [(0, 0, self.height, self.width)]
        cdef Box box
        boxes = []
        for past in range(revision, self.revision):
            box = self.change(past)
            boxes.append((box.top, box.left, box.bottom, box.right))
        return boxes


# Not a method: a view in the .pxd would slow the build of every module that cimports it.
cdef void write_block(
    CostGrid grid, const uint8_t[:, :] costs, int top, int left, Box block
) noexcept:
    cdef Box changed = Box(grid.height, grid.width, 0, 0)
    cdef bint fell = False
    cdef int row, col
    cdef uint8_t new
    cdef uint8_t* line
    for row in range(block.top, block.bottom):
        line = grid.cells + (top + row + 1) * grid.stride + left + 1  # `write` checked it
        for col in range(block.left, block.right):
            new = costs[row, col]
            if new == line[col]:
                continue
            # Unknown cells may be passable, so from blocked to unknown is a fall too.
            if new < min(line[col], INSCRIBED):
                fell = True
            elif new == NO_INFORMATION and line[col] >= INSCRIBED:
                fell = True
            line[col] = new
            changed.top = min(changed.top, top + row)
            changed.left = min(changed.left, left + col)
            changed.bottom = top + row + 1
            changed.right = max(changed.right, left + col + 1)
    if changed.bottom > 0:
        grid.log[grid.revision % LOG_SIZE] = changed
        grid.revision += 1
        if fell:
            grid.last_fall = grid.revision
