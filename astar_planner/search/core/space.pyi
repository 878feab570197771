import numpy as np
from numpy.typing import NDArray

from astar_planner.common.arrays import Mask
from astar_planner.costmap.cost_grid import CostGrid
from astar_planner.settings import Settings

class SearchSpace:
    grid: CostGrid
    settings: Settings
    resolution_m: float
    is_passable: Mask
    landmarks: NDArray[np.int32] | None
    def __init__(
        self, grid: CostGrid, settings: Settings, resolution_m: float = ..., blocked_from: int = ...
    ) -> None: ...
    @property
    def size(self) -> int: ...
    def use_settings(self, settings: Settings) -> None: ...
    def use_landmarks(self, table: NDArray[np.int32] | None) -> None: ...
