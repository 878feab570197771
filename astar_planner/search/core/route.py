"""What every search returns."""

import math
from typing import NamedTuple

import numpy as np

from astar_planner.common.arrays import Floats, Indices
from astar_planner.maps import Spot
from astar_planner.status import Status


class Route(NamedTuple):
    """A search's answer, in cells and grid coordinates."""

    status: Status
    method: str  # the procedure that gave this answer, such as "A*" or "D* Lite"
    expansions: int = 0
    cells: Indices = np.empty((0, 2), np.intp)
    cost: float = math.inf  # in weighted cells
    repaired: bool = False  # whether an earlier search's work was reused
    bound: float = 1.0  # `cost` is at most this many times the least possible
    # Where the route does not run through cell centres. N x 2 are the corners of an any-angle
    # route from start to goal. N x 3 add headings, and are used exactly as they are.
    points: Floats | None = None
    reason: str = ""  # for a failure that the search can explain better than the planner
    note: str = ""  # a remark on a found route, in whole sentences, for the plan's message
    end: Spot | None = None  # where the route ends, if the search itself moved a blocked goal
