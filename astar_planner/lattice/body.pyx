"""The cells that a body touches as it moves. Lengths are in cells."""

from libc.math cimport INFINITY, cos, fabs, floor, hypot, sin, sqrt
from libc.stdint cimport uint8_t

from astar_planner.costmap.cost_grid cimport LETHAL, NO_INFORMATION
from astar_planner.lattice.poses cimport poses_from, wrapped


cdef class Body:
    """A union of convex pieces, against the squares of solid cells. Touching counts.

    Between two poses a piece stays within the outline of both its places and the lines between
    their corners, but for the bulge of an arc over its chord. That is added as a margin, and
    `max_turn` a step keeps it to about a tenth of a cell.
    """

    def __init__(self, SearchSpace space not None, pieces):
        self.space = space
        self.pieces.resize(len(pieces))
        for at, piece in enumerate(pieces):
            for x, y in piece:
                self.pieces[at].push_back(Point(x, y))
                self.reach = max(self.reach, hypot(x, y))
        self.max_turn = min(0.1, sqrt(0.2 / max(self.reach, 1.0)))
        self.highest_solid = LETHAL if space.settings.allow_unknown else NO_INFORMATION

    def boxes_swept(self, array, double margin):
        """Boxes (top, left, bottom, right) of the cells touched along poses, on a map or not."""
        cdef vector[Pose] poses = poses_from(array)
        cdef int top = <int>floor(array[:, 1].min() - self.reach) - 2
        cdef vector[vector[Span]] rows
        rows.resize(<int>floor(array[:, 1].max() + self.reach) + 3 - top)
        cdef size_t at, piece, row
        for at in range(poses.size()):
            for piece in range(self.pieces.size()):
                self._cover(piece, poses[at - (at > 0)], poses[at], margin)
                for row in range(self.spans.size()):
                    _merge(rows.at(self.first_row - top + row), self.spans[row])

        boxes, above = [], {}
        for row in range(rows.size()):
            here = {}
            for span in rows[row]:
                columns = <int>floor(span.left), <int>floor(span.right) + 1
                if columns not in above:
                    above[columns] = [top + <int>row, columns[0], 0, columns[1]]
                    boxes.append(above[columns])
                here[columns] = above[columns]
                here[columns][2] = top + <int>row + 1
            above = here
        return boxes

    cdef bint step_is_clear(self, Pose a, Pose b, double margin) noexcept nogil:
        """For poses on the map, no more than a cell and `max_turn` apart."""
        cdef double far = self.reach + 1 + margin
        cdef int row
        for row in range(<int>floor(a.y - far), <int>floor(a.y + far) + 1):
            if not self._row_is_clear(row, a.x - far, a.x + far):
                break
        else:
            return True  # open floor, whatever the heading

        cdef size_t piece
        for piece in range(self.pieces.size()):
            self._cover(piece, a, b, margin)
            for row in range(<int>self.spans.size()):
                if not self._row_is_clear(
                    self.first_row + row, self.spans[row].left, self.spans[row].right
                ):
                    return False
        return True

    cdef bint can_turn_at(self, Pose pose) noexcept nogil:
        """Whether the disc that encloses the body is clear."""
        cdef double aside, half
        cdef int row
        for row in range(<int>floor(pose.y - self.reach), <int>floor(pose.y + self.reach) + 1):
            aside = max(row - pose.y, pose.y - row - 1, 0.0)
            half = sqrt(max(self.reach * self.reach - aside * aside, 0.0))
            if not self._row_is_clear(row, pose.x - half, pose.x + half):
                return False
        return True

    cdef bint _row_is_clear(self, int row, double left, double right) noexcept nogil:
        if not (0 <= row < self.space.grid.height and 0 <= left and right < self.space.grid.width):
            return False
        cdef const uint8_t* costs = self.space.moves.costs + self.space.index(row, 0)
        cdef uint8_t solid = 0, highest = self.highest_solid
        cdef int col
        for col in range(<int>left, <int>right + 1):  # no early exit, so that it vectorises
            solid |= is_solid(costs[col], highest)
        return not solid

    cdef void _cover(self, size_t piece, Pose a, Pose b, double margin) noexcept nogil:
        cdef double turn = fabs(wrapped(b.yaw - a.yaw)), low = INFINITY, high = -INFINITY
        margin += turn * (hypot(b.x - a.x, b.y - a.y) + self.reach * turn) / 4
        _place(self.pieces[piece], a, self.before)
        _place(self.pieces[piece], b, self.after)
        cdef size_t corner, previous = self.before.size() - 1
        for corner in range(self.before.size()):
            low = min(low, self.before[corner].y, self.after[corner].y)
            high = max(high, self.before[corner].y, self.after[corner].y)
        self.first_row = <int>floor(low - margin)
        cdef Span empty = Span(INFINITY, -INFINITY)
        self.spans.assign(<int>floor(high + margin) + 1 - self.first_row, empty)
        for corner in range(self.before.size()):
            self._cover_line(self.before[previous], self.before[corner], margin)
            self._cover_line(self.after[previous], self.after[corner], margin)
            self._cover_line(self.before[corner], self.after[corner], margin)
            previous = corner

    cdef void _cover_line(self, Point a, Point b, double margin) noexcept nogil:
        """Widen the spans to hold a line between two of the corners that sized them."""
        if a.y > b.y:
            a, b = b, a
        cdef bint level = b.y - a.y < 1e-12
        cdef double slope = 0 if level else (b.x - a.x) / (b.y - a.y), enter, leave
        cdef Span* span
        cdef int row
        for row in range(<int>floor(a.y - margin), <int>floor(b.y + margin) + 1):
            enter = a.x + slope * (max(row - margin, a.y) - a.y)
            leave = b.x if level else a.x + slope * (min(row + 1 + margin, b.y) - a.y)
            span = &self.spans[row - self.first_row]
            span.left = min(span.left, min(enter, leave) - margin)
            span.right = max(span.right, max(enter, leave) + margin)


cdef void _place(vector[Point]& corners, Pose pose, vector[Point]& placed) noexcept nogil:
    cdef double c = cos(pose.yaw), s = sin(pose.yaw)
    placed.clear()
    for corner in corners:
        placed.push_back(
            Point(pose.x + c * corner.x - s * corner.y, pose.y + s * corner.x + c * corner.y)
        )


cdef void _merge(vector[Span]& row, Span new) noexcept nogil:
    cdef size_t at
    for at in range(row.size()):
        if new.left <= row[at].right and row[at].left <= new.right:
            row[at] = Span(min(row[at].left, new.left), max(row[at].right, new.right))
            return
    row.push_back(new)
