from astar_planner.geometry.pose import Pose
from astar_planner.perception.tracking.segments import Segment

class Track:
    parts: list[Segment]
    def is_moving(self) -> bool: ...
    def shift(self, correction: Pose) -> None: ...
