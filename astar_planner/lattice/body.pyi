from collections.abc import Sequence

from astar_planner.common.arrays import Floats
from astar_planner.search import SearchSpace

class Body:
    reach: float
    max_turn: float
    def __init__(self, space: SearchSpace, pieces: Sequence[Floats]) -> None: ...
    def boxes_swept(self, array: Floats, margin: float) -> list[list[int]]: ...
