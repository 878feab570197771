from astar_planner.common.arrays import Bytes, Floats, Indices, Mask, Occupancy

def cast(
    occupancy: Occupancy, wall: int, x: float, y: float, angles: Floats, reach: float
) -> Floats: ...
def crossed_unknown(
    occupancy: Occupancy,
    wall: int,
    overlay: Bytes,
    seen_bit: int,
    x: float,
    y: float,
    angles: Floats,
    ends: Floats,
) -> Indices: ...
def near_wall(occupancy: Occupancy, wall: int, points: Floats, within: Floats) -> Mask: ...
