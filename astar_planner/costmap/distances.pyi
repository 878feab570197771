import numpy as np
from numpy.typing import NDArray

from astar_planner.common.arrays import Bytes

def squared_distances(
    sources: Bytes, reach: int, wanted: tuple[int, int, int, int]
) -> NDArray[np.int32]: ...
def inflated(
    occupancy: Bytes, cost_by_occupancy: Bytes, squares: NDArray[np.int32], cost_by_square: Bytes
) -> Bytes: ...
