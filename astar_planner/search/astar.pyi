from astar_planner.search.core.base import Search
from astar_planner.search.core.space import SearchSpace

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
