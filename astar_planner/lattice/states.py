"""The lattice's states, and the legs that a path is made of."""

import math
from typing import NamedTuple

from astar_planner.common.arrays import Floats
from astar_planner.maps import Spot

# Each heading points at a cell's centre, so that straight moves stay on the lattice. They are
# within a degree of being evenly spread.
_QUADRANT = [(1, 0), (5, 1), (5, 2), (3, 2), (1, 1), (2, 3), (2, 5), (1, 5)]
_HALF = _QUADRANT + [(-dy, dx) for dx, dy in _QUADRANT]
DIRECTIONS = _HALF + [(-dx, -dy) for dx, dy in _HALF]
HEADINGS = len(DIRECTIONS)
YAWS = [math.atan2(dy, dx) for dx, dy in DIRECTIONS]


class LatticeState(NamedTuple):
    """The centre of a cell, a heading and a gear."""

    row: int
    col: int
    layer: int  # the heading, plus HEADINGS in reverse gear

    @property
    def spot(self) -> Spot:
        return Spot.centre_of((self.row, self.col), YAWS[self.layer % HEADINGS])


def layer_of(heading: int, reverse: bool) -> int:
    return heading % HEADINGS + HEADINGS * reverse


class Leg(NamedTuple):
    """A stretch in one gear."""

    cost: float
    poses: Floats  # from the last pose of the leg before
    reverse: bool
