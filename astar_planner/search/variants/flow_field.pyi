from astar_planner.common.arrays import Floats
from astar_planner.search.astar import AStar
from astar_planner.search.core.space import SearchSpace

class FlowField(AStar):
    def __init__(self, space: SearchSpace) -> None: ...
    def costs_to_goal(self) -> Floats: ...
