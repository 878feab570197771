"""The floor that the robot has just driven over, which it may back along without seeing it."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.geometry.pose import Pose, wrap_angle

STEP_M = 0.05
_STEP_RAD = 0.1
_MOST_POSES = 250  # a little over 12 m of straight driving
_NOISE_M = 0.02  # a shorter move may be only the pose's jitter
_MOST_SKID = 0.15  # sideways, for each metre driven


class Trail:
    def __init__(self) -> None:
        self._poses: deque[Pose] = deque(maxlen=_MOST_POSES)

    def add(self, robot: Pose) -> None:
        """Backing up uses the trail up, so it only ever holds driving forwards and turning."""
        poses = self._poses
        while poses and robot.inverse().apply(poses[-1]).x > _NOISE_M:
            poses.pop()
        if (
            not poses
            or robot.distance_to(poses[-1]) >= STEP_M
            or abs(wrap_angle(robot.yaw - poses[-1].yaw)) >= _STEP_RAD
        ):
            poses.append(robot)

    def shift(self, correction: Pose) -> None:
        """Localisation has jumped, which is no motion."""
        self._poses = deque(map(correction.apply, self._poses), _MOST_POSES)

    def retraced(self, robot: Pose) -> Floats:
        """N x 3 poses from the robot backwards, with no skid that the wheels could not make."""
        path = [robot]
        for pose in reversed(self._poses):
            here, turn = path[-1], wrap_angle(pose.yaw - path[-1].yaw)
            midway = here._replace(yaw=here.yaw + turn / 2)
            ahead_m, left_m, _ = midway.inverse().apply(pose)
            if ahead_m < -_NOISE_M:
                left_m = math.copysign(min(abs(left_m), -_MOST_SKID * ahead_m), left_m)
                pieces = math.ceil(-ahead_m / (2 * STEP_M))  # if poses came seldom
                for share in np.arange(1, pieces + 1) / pieces:
                    x, y, _ = midway.apply(Pose(share * ahead_m, share * left_m))
                    path.append(Pose(x, y, wrap_angle(here.yaw + share * turn)))
            elif abs(turn) >= _STEP_RAD / 2:
                path.append(here._replace(yaw=pose.yaw))
        return np.array(path)
