"""Which manoeuvre of the path the robot is on, and the last ones that set it on the goal."""

from __future__ import annotations

import math

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.errors import InputError
from astar_planner.follower.manoeuvres import is_spin, manoeuvre_along, stretches_of
from astar_planner.follower.settings import FollowerSettings
from astar_planner.follower.steering import Steering
from astar_planner.follower.velocity import Velocity
from astar_planner.geometry.pose import MAX_COORDINATE, Pose, step_lengths, wrap_angle

# Shares of the arrival tolerances. There are two, so that noise cannot start it off again.
_AIMED_AT, _PUT_UP_WITH = 0.3, 0.75
_END_M, _END_RAD = 0.01, 0.0125
_SHUNT_M, _SHUNTS_WITHIN_M = 0.4, 0.15
_LONGEST_LINK_M, _LAST_LINK_M = 1.5, 0.2
_VERDICT_S = 1.2


class PathProgress:
    def __init__(self, settings: FollowerSettings) -> None:
        self.settings = settings
        self.path: Floats = np.empty((0, 3))
        self._stretches: list[Floats] = []
        self._steering: Steering | None = None
        self._done_within, self._moved_s = 0.0, -math.inf

    def configure(self, settings: FollowerSettings) -> None:
        self.settings = settings
        if self._steering:
            self._steering.configure(settings)

    def follow(self, path: Floats) -> None:
        """The rest of the same path changes nothing: near a cusp, the planner's idea of what is
        left can be a manoeuvre out."""
        if path.ndim != 2 or path.shape[1] != 3 or not (np.abs(path) <= MAX_COORDINATE).all():
            raise InputError("A path must be N x 3 finite numbers: x, y and yaw.")
        if self._is_rest_of_path(path):
            return
        self.path, self._steering = path, None
        # A few centimetres are not worth turning to face, but a turn on the spot has its side.
        is_short = step_lengths(path).sum() < _PUT_UP_WITH * self.settings.arrival_tolerance_m
        self._stretches = stretches_of(path, self.settings) if len(path) > 1 else []
        if is_short:
            self._stretches = [each for each in self._stretches if is_spin(each)]

    def steering(
        self, robot: Pose, velocity: Velocity, is_held_up: bool, can_turn: bool, now_s: float
    ) -> Steering | None:
        """Along the present manoeuvre, placed at the robot; None once there is nothing to do."""
        self._moved_s = now_s if any(velocity) else min(self._moved_s, now_s)
        for _ in range(len(self._stretches) + 2):
            if self._steering is None:
                if not self._stretches and len(self.path):
                    self._stretches = self._corrections(robot, now_s - self._moved_s, can_turn)
                if not self._stretches:
                    return None
                self._steering = self._begin(self._stretches.pop(0))
            near_enough = _PUT_UP_WITH * self.settings.arrival_tolerance_m * is_held_up
            self._steering.place(robot, velocity)
            if self._steering.left_m > max(self._done_within, near_enough):
                break
            self._steering, is_held_up = None, False
        return self._steering

    def _begin(self, stretch: Floats) -> Steering:
        settings, manoeuvre = self.settings, manoeuvre_along(stretch, self.settings)
        if manoeuvre.is_spin:
            self._done_within = min(_AIMED_AT * settings.arrival_tolerance_rad, _END_RAD)
        else:
            self._done_within = min(_AIMED_AT * settings.arrival_tolerance_m, _END_M)
        return Steering(manoeuvre, settings)

    def _corrections(self, robot: Pose, stood_s: float, can_turn: bool) -> list[Floats]:
        """What takes the robot from where the path has left it to within the tolerances."""
        settings, end = self.settings, Pose(*self.path[-1].tolist())
        turn, off_m = wrap_angle(end.yaw - robot.yaw), robot.distance_to(end)
        is_car = settings.motion_model == "car"
        allowed_rad = _PUT_UP_WITH * settings.arrival_tolerance_rad
        is_askew = abs(turn) > (allowed_rad if is_car else min(allowed_rad, 2 * _END_RAD))
        is_askew &= settings.arrival_tolerance_rad < math.pi
        if off_m <= _PUT_UP_WITH * settings.arrival_tolerance_m and not (is_car and is_askew):
            return [np.array([robot, (robot.x, robot.y, robot.yaw + turn)])] if is_askew else []
        # Within the tolerance, the planner may be about to say that the robot has arrived.
        if stood_s <= (_VERDICT_S if off_m <= settings.arrival_tolerance_m else 0):
            return []
        if settings.motion_model == "omnidirectional":
            return [np.array([robot, (end.x, end.y, robot.yaw)])]
        if is_car or (settings.outline and not can_turn and off_m < _SHUNTS_WITHIN_M):
            # It cannot turn here, so it backs off and comes in again.
            end = end if is_car else end._replace(yaw=robot.yaw)
            behind = end.apply(Pose(-_SHUNT_M - is_car * settings.min_turning_radius_m, 0.0))
            return [np.array([end, behind]), np.array([behind, end])]
        facing = robot._replace(yaw=math.atan2(end.y - robot.y, end.x - robot.x))
        return stretches_of(np.array([robot, facing, end._replace(yaw=facing.yaw)]), settings)

    def _is_rest_of_path(self, path: Floats) -> bool:
        """It may begin with a short, straight link from the robot."""
        shared = min(len(path), len(self.path))
        if shared == 0:
            return False
        differs = np.flatnonzero((path[-shared:] != self.path[-shared:]).any(axis=1))
        link = path[: len(path) - shared + (differs[-1] + 1 if len(differs) else 0)]
        if len(link) == 0:
            return True
        is_straight = bool((link[:, 2] == link[0, 2]).all())
        # A long straight line to the same goal may well be another way there.
        longest_m = _LONGEST_LINK_M if len(link) < len(path) - 1 else _LAST_LINK_M
        joins_at = path[len(link) :][:1, :2]
        return is_straight and bool((np.hypot(*(joins_at - link[0, :2]).T) < longest_m).any())
