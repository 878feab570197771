"""Joining what the lidars see with what the planner knows, in the path's frame."""

from __future__ import annotations

import math

import numpy as np

from astar_planner.common.arrays import Floats, Mask
from astar_planner.follower.collision_monitor import CollisionMonitor
from astar_planner.follower.motion_estimator import MotionEstimator
from astar_planner.follower.points import Points
from astar_planner.follower.rollout import HORIZON_S, Scene
from astar_planner.follower.settings import FollowerSettings
from astar_planner.geometry.pose import Pose
from astar_planner.path.meeting import Movers
from astar_planner.perception.scan import Scan
from astar_planner.perception.surroundings import Surroundings

_MOVER_SPREAD_M = 0.2
_LONGEST_RESPONSE_S = 0.7
_BEHIND = np.array([[-1.0, -0.5], [-1.0, 0.5]])
_NOTHING = Surroundings(-math.inf)


class SceneBuilder:
    def __init__(self, settings: FollowerSettings) -> None:
        self.configure(settings)
        self.expect(_NOTHING)
        self.scans: dict[str, Scan] = {}  # the latest from each lidar

    def configure(self, settings: FollowerSettings) -> None:
        self._settings = settings
        top_m_s = settings.max_speed_m_s
        ahead_s = max(HORIZON_S, top_m_s / (2 * settings.acceleration_m_s2)) + _LONGEST_RESPONSE_S
        self.reach_m = settings.enclosing_radius_m + top_m_s * ahead_s + 0.5

    def expect(self, surroundings: Surroundings) -> None:
        self._known, self._slow_zones = surroundings, Points(surroundings.slow_zones)

    def knows_floor(self, now_s: float) -> bool:
        """Whether the planner has lately said what lies beside the path."""
        return abs(now_s - self._known.stamp_s) < self._settings.scan_timeout_s

    def sees_behind(self, robot: Pose) -> bool:
        return bool(self._in_view(robot, robot.apply_to_points(_BEHIND)).all())

    @property
    def sight_m(self) -> float:
        return self._known.sight_m

    def around(
        self, robot: Pose, monitor: CollisionMonitor, estimator: MotionEstimator, now_s: float
    ) -> Scene:
        returns = robot.apply(estimator.odometry.inverse()).apply_to_points(monitor.points)
        movers = self._known.movers[: None if self.knows_floor(now_s) else 0].copy()
        movers[:, :2] += movers[:, 2:4] * (now_s - self._known.stamp_s)
        places = movers[:, :2].copy().view(complex)
        apart_m = np.abs(returns.view(complex).T - places)
        is_moving = (apart_m < movers[:, 4:5] + _MOVER_SPREAD_M).any(axis=0)
        movers[:, :2] += movers[:, 2:4] * estimator.base.traits.response_s
        still, remembered = Points(returns[~is_moving]), self._known.obstacles
        # A remembered point this near a return is the same surface, misplaced by pose error.
        is_seen = still.are_near(remembered, self._known.pose_error_m)
        is_seen[is_seen] = self._in_view(robot, remembered[is_seen])
        remembered = remembered[~is_seen]
        moving = Points(returns[is_moving])
        settings = self._settings
        traffic = Movers(movers, settings.enclosing_radius_m, settings.outline)
        return Scene(settings, still, moving, Points(remembered), self._slow_zones, traffic)

    def _in_view(self, robot: Pose, points: Floats) -> Mask:
        is_in_view = np.zeros(len(points), bool)
        for scan in self.scans.values():
            first, last = scan.angles[0], scan.angles[-1]
            x, y, yaw = robot.apply(scan.mount).apply(Pose(0.0, 0.0, (first + last) / 2))
            dx, dy = points[:, 0] - x, points[:, 1] - y
            half_view = min(abs(last - first) / 2 + abs(scan.angle_increment), math.pi)
            ahead = dx * math.cos(yaw) + dy * math.sin(yaw)
            is_in_view |= ahead >= math.cos(half_view) * np.hypot(dx, dy)
        return is_in_view
