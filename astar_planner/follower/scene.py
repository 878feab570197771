"""Joining what the lidars see with what the planner knows, in the path's frame."""

from __future__ import annotations

import math

import numpy as np

from astar_planner.follower.collision_monitor import CollisionMonitor
from astar_planner.follower.motion_estimator import MotionEstimator
from astar_planner.follower.points import Points
from astar_planner.follower.rollout import HORIZON_S, Scene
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
        path_from_odometry = robot.apply(estimator.odometry.inverse())
        returns = path_from_odometry.apply_to_points(monitor.points)
        is_recent = abs(now_s - self._known.stamp_s) < self._settings.scan_timeout_s
        movers = self._known.movers[: None if is_recent else 0].copy()
        movers[:, :2] += movers[:, 2:4] * (now_s - self._known.stamp_s)
        places = movers[:, :2].copy().view(complex)
        apart_m = np.abs(returns.view(complex).T - places)
        is_moving = (apart_m < movers[:, 4:5] + _MOVER_SPREAD_M).any(axis=0)
        movers[:, :2] += movers[:, 2:4] * estimator.base.traits.response_s
        courses = places + movers[:, 2:4].copy().view(complex) * np.arange(2 * HORIZON_S)
        movers = movers[(np.abs(courses - complex(robot.x, robot.y)) < self.reach_m).any(axis=1)]
        still, remembered = Points(returns[~is_moving]), self._known.obstacles
        # A remembered point this near a return is the same surface, misplaced by pose error.
        is_seen = still.are_near(remembered, self._known.pose_error_m)
        is_seen[is_seen] = monitor.covers(
            path_from_odometry.inverse().apply_to_points(remembered[is_seen])
        )
        remembered = remembered[~is_seen]
        moving = Points(returns[is_moving])
        settings = self._settings
        traffic = Movers(movers, settings.enclosing_radius_m, settings.outline)
        return Scene(settings, still, moving, Points(remembered), self._slow_zones, traffic)
