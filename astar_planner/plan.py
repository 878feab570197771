"""The planner's answer."""

import math
from dataclasses import dataclass, field

import numpy as np

from astar_planner.common.arrays import Floats, Indices
from astar_planner.status import Status


@dataclass(frozen=True, eq=False)
class Plan:
    """A path, or the reason that there is none, with the evidence for either."""

    status: Status
    message: str
    # N x 3: x, y, yaw in the map's frame, from the start to the goal. Empty without a path.
    poses: Floats = field(default_factory=lambda: np.empty((0, 3)))
    # M x 2: row, col, before smoothing.
    cells: Indices = field(default_factory=lambda: np.empty((0, 2), np.intp))
    cost: float = math.inf  # of `cells`, in weighted metres
    length_m: float = 0.0  # of `poses`
    expansions: int = 0
    seconds: float = 0.0
    repaired: bool = False
    method: str = ""  # "A*", "D* Lite" and so on
    bound: float = 1.0  # `cost` is at most this many times the least possible
    lead_out: int = 0  # how many poses at the start lead the robot out of a blocked place
    # Whether the body was checked at each pose's yaw, so that the robot must keep to those yaws.
    has_headings: bool = False

    @property
    def found(self) -> bool:
        return len(self.poses) > 0
