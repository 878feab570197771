"""The floor that the robot has just driven over, which it may back along without seeing it."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.geometry.pose import Pose, wrap_angle
from astar_planner.settings import Settings

_STEP_M, _STEP_RAD = 0.05, 0.1
_MOST_POSES = 250  # a little over 12 m of straight driving
_NOISE_M = 0.02  # of a pose or a range
# Two poses are the same place if a point this far ahead of the robot hardly differs between them.
_ARM_M, _SAME_PLACE_M = 0.5, 0.035


class Trail:
    def __init__(self) -> None:
        self._poses: deque[Pose] = deque(maxlen=_MOST_POSES)

    def add(self, robot: Pose) -> None:
        poses = self._poses
        if (
            not poses
            or robot.distance_to(poses[-1]) >= _STEP_M
            or abs(wrap_angle(robot.yaw - poses[-1].yaw)) >= _STEP_RAD
        ):
            poses.append(robot)

    def shift(self, correction: Pose) -> None:
        """Localisation has jumped, which is no motion."""
        self._poses = deque(map(correction.apply, self._poses), _MOST_POSES)

    def retraced(self, robot: Pose, span_m: float = math.inf) -> Floats:
        """N x 3 poses from the robot that undo its driving, leaving out any moves that came to
        nothing. All its driving since the last of them spans `span_m` at most, backing included,
        so no series of these gets any farther."""
        path, latest = [robot], np.array([robot, *reversed(self._poses)])
        spans = np.maximum.accumulate(latest[:, :2]) - np.minimum.accumulate(latest[:, :2])
        earlier = latest[np.hypot(*spans.T) <= span_m][:0:-1]
        while len(earlier := _before_first_visit(earlier, path[-1])):
            path += _steps_towards(path[-1], Pose(*earlier[-1].tolist()))
            earlier = earlier[:-1]
        return np.array(path)


def _before_first_visit(poses: Floats, place: Pose) -> Floats:
    ahead_m, left_m = place.inverse().apply_to_points(poses[:, :2]).T
    turns = np.abs((poses[:, 2] - place.yaw + math.pi) % math.tau - math.pi)
    is_there = (np.abs(ahead_m) <= _STEP_M) & (np.abs(left_m) + _ARM_M * turns < _SAME_PLACE_M)
    return poses[: np.append(is_there, True).argmax()]


def _steps_towards(here: Pose, there: Pose) -> list[Pose]:
    turn, length_m = wrap_angle(there.yaw - here.yaw), here.distance_to(there)
    if length_m <= _NOISE_M:
        return [here._replace(yaw=there.yaw)] if abs(turn) >= _STEP_RAD / 2 else []
    count = 1 + math.ceil(length_m / (2 * _STEP_M))
    return [
        Pose(*at) for at in np.linspace(here, (*there[:2], here.yaw + turn), count)[1:].tolist()
    ]


def with_headings(poses: Floats) -> Floats:
    """Some planners leave every yaw at 0, so a controller takes such a path to have no headings."""
    poses[poses[:, 2] == 0, 2] = 1e-9
    return poses


def clear_of(points: Floats, poses: Floats, body: Settings) -> Floats:
    """The poses before the first that takes one of N x 2 points deeper into the body."""
    offsets = points @ [1, 1j] - (poses[:, :2] @ [1, 1j])[:, None]
    at, near = np.nonzero(np.abs(offsets) < body.enclosing_radius_m)
    local = offsets[at, near] * np.exp(-1j * poses[at, 2])
    gaps_m = body.distances_m(np.column_stack([local.real, local.imag]))
    is_inside = gaps_m < gaps_m[at == 0].min(initial=0) - _NOISE_M
    return poses[: at[is_inside].min(initial=len(poses))]
