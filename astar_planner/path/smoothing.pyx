"""Straightening, rounding and spacing a chain of points, in grid coordinates."""

import numpy as np

from libc.math cimport ceil
from libcpp.algorithm cimport reverse
from libcpp.vector cimport vector

from astar_planner.path.rounding cimport corners_of, round_corner
from astar_planner.search.core.line_of_sight cimport (
    MARGIN, Point, between, distance, is_clear, pulled
)
from astar_planner.search.core.moves cimport Moves
from astar_planner.search.core.space cimport SearchSpace


def shaped(SearchSpace space not None, const double[:, :] points, bint smooth):
    """Points at most a cell apart along the chain, straightened and rounded first if `smooth`.

    The chain must be on the map and clear of blocked cells.
    """
    cdef vector[Point] chain = chain_of(space, points)
    with nogil:
        if smooth:
            chain = pulled(&space.moves, chain)
        if smooth and chain.size() > 2:
            # A pull overshoots each corner. One from the other end takes most of that back.
            reverse(chain.begin(), chain.end())
            chain = pulled(&space.moves, subdivided(chain))
            reverse(chain.begin(), chain.end())
            chain = subdivided(chain)
            for corner in corners_of(chain):
                round_corner(space, chain, corner)
        chain = spaced(&space.moves, chain)
    return array_of(chain)


def rounded_at(SearchSpace space not None, const double[:, :] points, int corner):
    """The same number of points, with the corner at one of them rounded if there is room."""
    cdef vector[Point] chain = chain_of(space, points)
    if 0 < corner < <int>chain.size() - 1:
        round_corner(space, chain, corner)
    return array_of(chain)


cdef vector[Point] chain_of(SearchSpace space, const double[:, :] points) except *:
    cdef vector[Point] chain
    cdef Py_ssize_t at
    if points.shape[0] < 2 or points.shape[1] != 2:
        raise ValueError("A chain is two or more points of two coordinates.")
    for at in range(points.shape[0]):
        if not (0 <= points[at, 0] < space.grid.width and 0 <= points[at, 1] < space.grid.height):
            raise ValueError("The chain leaves the map.")
        chain.push_back(Point(points[at, 0], points[at, 1]))
    return chain


cdef array_of(const vector[Point]& chain):
    result = np.empty((chain.size(), 2))
    cdef double[:, ::1] out = result
    cdef Py_ssize_t at
    for at in range(out.shape[0]):
        out[at, 0], out[at, 1] = chain[at].x, chain[at].y
    return result


cdef vector[Point] subdivided(const vector[Point]& corners) noexcept nogil:
    """The same line, with points added until none is over a cell from the next."""
    cdef vector[Point] chain = vector[Point](1, corners[0])
    cdef size_t at
    cdef int piece, pieces
    for at in range(1, corners.size()):
        pieces = <int>ceil(distance(corners[at - 1], corners[at]))
        for piece in range(1, pieces):
            chain.push_back(between(corners[at - 1], corners[at], piece / <double>pieces))
        chain.push_back(corners[at])
    return chain


cdef vector[Point] spaced(const Moves* moves, const vector[Point]& corners) noexcept nogil:
    """Points at equal distances along the line. A corner is kept only if cutting it would touch
    a blocked cell."""
    cdef size_t at, passed, link = 1, last = corners.size() - 1
    cdef vector[double] along = vector[double](last + 1)
    for at in range(last):
        along[at + 1] = along[at] + distance(corners[at], corners[at + 1])
    cdef int piece, pieces = max(<int>ceil(along[last]), 1)
    cdef vector[Point] chain = vector[Point](1, corners[0])
    cdef Point point
    cdef double wanted
    for piece in range(1, pieces + 1):
        wanted, passed = along[last] * piece / pieces, link
        while link < last and along[link] < wanted:
            link += 1
        point = corners[last] if piece == pieces else between(
            corners[link - 1],
            corners[link],
            (wanted - along[link - 1]) / (along[link] - along[link - 1]),
        )
        if link > passed and not is_clear(moves, chain.back(), point, MARGIN):
            for at in range(passed, link):
                chain.push_back(corners[at])
        chain.push_back(point)
    return chain
