import numpy as np
from numpy.typing import NDArray

from astar_planner.common.arrays import Bytes
from astar_planner.maps import Cell
from astar_planner.search.core.stop import Stop

def climb(
    clearance: NDArray[np.int32],
    forbidden: Bytes,
    exits: Bytes,
    start: Cell,
    slack: float,
    stop: Stop,
) -> tuple[list[int], NDArray[np.int32], float]: ...
