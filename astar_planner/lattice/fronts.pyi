from collections.abc import Mapping

from astar_planner.common.arrays import Indices
from astar_planner.lattice.graph import LatticeGraph
from astar_planner.lattice.states import LatticeState
from astar_planner.search import Stop
from astar_planner.status import Status

class Fronts:
    bound: float
    expansions: int
    out_of_memory: bool
    def __init__(self, graph: LatticeGraph, weight: float) -> None: ...
    def begin(
        self,
        starts: Mapping[LatticeState, float],
        goals: Mapping[LatticeState, float],
        known_cost: float,
    ) -> None: ...
    def take_turn(self, stop: Stop) -> Status | None: ...
    def end(self) -> tuple[LatticeState, list[int], LatticeState] | None: ...
    def touched(self) -> Indices: ...
