from collections.abc import Sequence

from astar_planner.lattice.primitives import Primitive
from astar_planner.lattice.vehicle import Vehicle
from astar_planner.maps import Cell
from astar_planner.search import SearchSpace

class LatticeGraph:
    overestimate: float
    def __init__(
        self,
        space: SearchSpace,
        vehicle: Vehicle,
        primitives: Sequence[Primitive],
        feeler_cells: Sequence[Sequence[Cell]],
    ) -> None: ...
