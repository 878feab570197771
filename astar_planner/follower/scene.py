"""Joining what the lidars see with what the planner knows, in the path's frame."""

from __future__ import annotations

import math

from astar_planner.follower.collision_monitor import CollisionMonitor
from astar_planner.follower.motion_estimator import MotionEstimator
from astar_planner.follower.points import Points
from astar_planner.follower.rollout import AMONG_MOVERS_S, HORIZON_S, Scene
from astar_planner.follower.settings import FollowerSettings
from astar_planner.geometry.pose import Pose
from astar_planner.path.meeting import Movers
from astar_planner.perception.surroundings import Surroundings

_MOVER_SPREAD_M = 0.2
_LONGEST_RESPONSE_S = 0.7
_NOTHING = Surroundings(-math.inf)


class SceneBuilder:
    def __init__(self, settings: FollowerSettings) -> None:
        self.configure(settings)
        self.expect(_NOTHING)

    def configure(self, settings: FollowerSettings) -> None:
        self._settings = settings
        top_m_s = settings.max_speed_m_s
        ahead_s = max(HORIZON_S, top_m_s / (2 * settings.acceleration_m_s2)) + _LONGEST_RESPONSE_S
        self.reach_m = settings.enclosing_radius_m + top_m_s * ahead_s + 0.5

    def expect(self, surroundings: Surroundings) -> None:
        self._known, self._slow_zones = surroundings, Points(surroundings.slow_zones)

    @property
    def sight_m(self) -> float:
        return self._known.sight_m

    def around(
        self, robot: Pose, monitor: CollisionMonitor, estimator: MotionEstimator, now_s: float
    ) -> Scene:
        settings, known = self._settings, self._known
        path_from_odometry = robot.apply(estimator.odometry.inverse())
        returns = path_from_odometry.apply_to_points(monitor.points)
        is_recent = abs(now_s - known.stamp_s) < settings.scan_timeout_s
        rows = known.movers[: None if is_recent else 0]
        movers = Movers(rows, settings.enclosing_radius_m, settings.outline)
        movers.advance(now_s - known.stamp_s)
        is_moving = movers.cover(returns, _MOVER_SPREAD_M)
        movers.advance(estimator.base.traits.response_s)
        movers.keep_near(robot.x, robot.y, self.reach_m, AMONG_MOVERS_S)
        still, moving = (Points(returns.compress(mask, 0)) for mask in (~is_moving, is_moving))
        # A remembered point this near a return is the same surface, misplaced by pose error.
        is_seen = still.are_near(known.obstacles, known.pose_error_m)
        is_seen &= monitor.covers(known.obstacles, path_from_odometry.inverse())
        remembered = Points(known.obstacles.compress(~is_seen, 0))
        return Scene(settings, still, moving, remembered, self._slow_zones, movers)
