from collections.abc import Sequence

from astar_planner.follower.points import Points
from astar_planner.follower.settings import FollowerSettings
from astar_planner.follower.steering import Steering
from astar_planner.path.meeting import Movers

HORIZON_S: float
AMONG_MOVERS_S: float

class Scene:
    movers: Movers
    crowding: float
    risk_s: float
    is_tight: bool
    blocked_at_m: float
    def __init__(
        self,
        settings: FollowerSettings,
        seen: Points,
        seen_moving: Points,
        remembered: Points,
        slow_zones: Points,
        movers: Movers,
    ) -> None: ...
    def has_room_to_turn(self, pose: Sequence[float]) -> bool: ...
    def cost_s(
        self,
        steering: Steering,
        choice: Sequence[float],
        full_m_s: float,
        near_end_m: float,
        bound_s: float,
    ) -> float: ...
    def touches_between(self, start: Sequence[float], motion: Sequence[float]) -> bool: ...
    def stop_after(
        self, steering: Steering, choice: Sequence[float], velocity: Sequence[float], for_s: float
    ) -> tuple[bool, float]: ...
