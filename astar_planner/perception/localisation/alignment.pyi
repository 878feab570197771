from astar_planner.common.arrays import Indices, Mask
from astar_planner.geometry.pose import Pose
from astar_planner.perception.sensor.sweep import Sweep

def alignment(
    moved: Sweep, beams: Indices, fixed: Sweep, within_m: float, within_rad: float
) -> tuple[Pose, float] | None: ...
def spread_out(sweep: Sweep, is_chosen: Mask) -> Indices: ...
