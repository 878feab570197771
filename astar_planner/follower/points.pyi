from collections.abc import Sequence

from astar_planner.common.arrays import Floats, Mask

class Points:
    def __init__(self, points: Floats, frame: Sequence[float] = ...) -> None: ...
    def are_near(self, others: Floats, within_m: float) -> Mask: ...
