from astar_planner.common.arrays import Floats
from astar_planner.search.core.space import SearchSpace
from astar_planner.search.flood import Flood

class FlowField(Flood):
    def __init__(self, space: SearchSpace) -> None: ...
    def costs_to_goal(self) -> Floats: ...
