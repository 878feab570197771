from collections.abc import Callable

from astar_planner.common.arrays import Floats, Indices
from astar_planner.maps import Spot
from astar_planner.search.core.route import Route
from astar_planner.search.core.space import SearchSpace
from astar_planner.search.core.steps import Steps
from astar_planner.search.core.stop import Stop
from astar_planner.settings import Settings

class Search:
    space: SearchSpace
    honours_costs: bool
    repairs: bool
    may_be_smoothed: bool
    uses_landmarks: bool
    judges_endpoints: bool
    checks_body: bool
    motion_models: tuple[str, ...]
    repair_count: int
    repair_expansions: int
    resume: Callable[[Spot, Spot, Stop], Route] | None
    @classmethod
    def check_limits(cls, settings: Settings, resolution_m: float) -> None: ...
    def __init__(self, space: SearchSpace) -> None: ...
    def find(self, start: Spot, goal: Spot, stop: Stop) -> Route: ...
    def find_in_steps(self, start: Spot, goal: Spot, stop: Stop) -> Steps[Route]: ...
    def forget(self) -> None: ...
    def prepare(self) -> None: ...
    def prepare_slice(self) -> bool: ...
    def touched(self) -> Indices: ...
    def path_cost(self, points: Floats) -> float: ...
