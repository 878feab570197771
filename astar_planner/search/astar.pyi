import numpy as np
from numpy.typing import NDArray

from astar_planner.common.arrays import Floats, Indices
from astar_planner.maps import Cell
from astar_planner.search.core.base import Search
from astar_planner.search.core.space import SearchSpace
from astar_planner.search.core.stop import Stop

class AStar(Search):
    method: str
    bound: float
    expansions: int
    def __init__(
        self,
        space: SearchSpace,
        heuristic: str | None = ...,
        h_weight: float | None = ...,
        g_weight: float = ...,
    ) -> None: ...
    def begin_flood(self, cell: Cell, until: Cell | None = ...) -> None: ...
    def flood(self, stop: Stop, expansions: int = ...) -> bool: ...
    def labels_at(self, cells: Indices) -> Floats: ...
    def copy_labels(self, first: int, out: NDArray[np.int32]) -> None: ...
