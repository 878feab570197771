from astar_planner.common.arrays import Floats, Indices

def follow_floor(
    distances_m: Floats,
    bearings: Indices,
    heights_m: Floats,
    bearing_count: int,
    sensor_height_m: float,
) -> tuple[Floats, Floats]: ...
