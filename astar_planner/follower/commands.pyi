from collections.abc import Sequence

from astar_planner.common.arrays import Floats

class CommandHistory:
    def add(self, from_s: float, until_s: float, velocity: Sequence[float]) -> None: ...
    def motion(
        self, from_s: float, until_s: float, delay_s: float, lag_s: float
    ) -> tuple[float, float, float]: ...
    def motions(self, from_s: float, until_s: float, models: Floats) -> Floats: ...
