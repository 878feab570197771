from enum import IntEnum

from astar_planner.common.arrays import Bytes, Floats, Indices, Mask, Occupancy

class Verdict(IntEnum):
    UNSEEN = 0
    CONFIRMED = 1
    GONE = 2
    MISSED = 3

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
    starts: Floats,
    ends: Floats,
) -> Indices: ...
def near_wall(occupancy: Occupancy, wall: int, points: Floats, within: Floats) -> Mask: ...
def judge_marks(
    marks: Floats,
    x: float,
    y: float,
    first_angle: float,
    angle_step: float,
    beams: Floats,
    reach: float,
    slack: float,
    slack_per_cell: float,
) -> Bytes: ...
