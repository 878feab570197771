from astar_planner.perception.sensor.sweep import Sweep
from astar_planner.perception.tracking.track import Track
from astar_planner.perception.tracking.tracker import Memory

def find_repeats(sweep: Sweep, earlier: Sweep) -> None: ...
def weigh_motion(
    track: Track, sweep: Sweep, memories: list[Memory], share_mapped: float, movers: int
) -> None: ...
