from enum import IntEnum

from astar_planner.common.arrays import Bytes, Floats, Indices, Mask
from astar_planner.geometry.pose import Pose
from astar_planner.perception.scan import Scan

class Label(IntEnum):
    STILL = 1
    MOBILE = 4

class Sweep:
    scan: Scan
    stamp_s: float
    sensor: Pose
    turn_rad: float
    timing_error_rad: float
    twist_rad: float
    reliability: float
    may_overlook: bool
    bodies: list[Floats]
    # Each has an entry for every beam.
    directions: Floats
    points: Floats
    surface_widths_m: Floats
    labels: Bytes
    hit: Mask
    is_thin: Mask
    on_walls: Mask
    is_moving: Mask
    def __init__(self, scan: Scan, hit: Mask, first: Pose, last: Pose) -> None: ...
    def weigh_silence(self, sectors: Indices, returned_s: Floats, return_rates: Floats) -> None: ...
    def shift(self, correction: Pose) -> None: ...
    def angles_towards(self, points: Floats) -> Floats: ...
    def emptiness_at(
        self,
        points: Floats,
        errors_m: Floats | float,
        widths_m: Floats | float = ...,
        since_s: Floats | float = ...,
        is_lenient: bool = ...,
    ) -> Floats: ...
