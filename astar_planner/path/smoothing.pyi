from astar_planner.common.arrays import Floats
from astar_planner.search import SearchSpace

def shaped(space: SearchSpace, points: Floats, smooth: bool) -> Floats: ...
