from collections.abc import Sequence

from astar_planner.fleet.reservations import Reservations
from astar_planner.fleet.roadmap import Roadmap
from astar_planner.search import Stop
from astar_planner.status import Status

class Trip:
    def __init__(
        self,
        roadmap: Roadmap,
        approach: Sequence[Sequence[float]],
        goal: Sequence[float],
        ticks_a_cell: float,
    ) -> None: ...
    @property
    def solo_ticks(self) -> float: ...
    def measure(self, stop: Stop) -> bool: ...
    def schedule(
        self, others: Reservations, radius: float, radius_at_start: float, delay: float, stop: Stop
    ) -> tuple[Status, list[tuple[float, float, float, float]], int]: ...
