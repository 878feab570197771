from collections.abc import Sequence

from astar_planner.common.arrays import Floats, Mask
from astar_planner.lattice.body import Body
from astar_planner.search import SearchSpace

PLANNING_MARGIN: float
_Place = Sequence[float | None] | Floats  # x, y, and a yaw or None for any

class Vehicle:
    body: Body
    halo: Body
    crowding: float
    feelers: Floats
    pivots: bool
    slides: bool
    gears: tuple[bool, ...]
    radius: float
    gear_effort: float
    lead_out_length: float
    def __init__(self, space: SearchSpace) -> None: ...
    def effort(self, poses: Floats) -> float: ...
    def cost(self, poses: Floats) -> float: ...
    def running_cost(self, poses: Floats) -> float: ...
    def fits(self, spot: _Place, padded: bool = ...) -> bool: ...
    def room_to_turn(self, poses: Floats) -> Mask: ...
    def curve(self, start: _Place, end: _Place, reverse: bool, radius: float) -> Floats: ...
    def slide(self, start: _Place, end: _Place) -> Floats: ...
    def link(
        self,
        start: _Place,
        end: _Place,
        reverse: bool,
        max_cost: float = ...,
        max_turning: float = ...,
        leads_out: bool = ...,
    ) -> tuple[float, Floats] | None: ...
