"""Which manoeuvre of the path the robot is on, and the last ones that set it on the goal."""

from __future__ import annotations

import math

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.errors import InputError
from astar_planner.follower.manoeuvres import is_spin, manoeuvre_along, stretches_of
from astar_planner.follower.rollout import Scene
from astar_planner.follower.settings import FollowerSettings, Limits
from astar_planner.follower.steering import Steering
from astar_planner.follower.velocity import Velocity
from astar_planner.geometry.pose import MAX_COORDINATE, Pose, step_lengths, wrap_angle

# Shares of the arrival tolerances. There are two, so that noise cannot start it off again.
_AIMED_AT, _PUT_UP_WITH = 0.3, 0.75
_END_M, _END_RAD = 0.01, 0.0125
_SHUNT_M, _SHUNTS_WITHIN_M = 0.4, 0.15
_LONGEST_LINK_M, _LAST_LINK_M = 1.5, 0.2
_VERDICT_S = 1.2

Place = tuple[Pose, Velocity, float]  # with the curvature that a car is steering


class PathProgress:
    def __init__(self, settings: FollowerSettings) -> None:
        self.settings = settings
        self.path: Floats = np.empty((0, 3))
        self._stretches: list[Floats] = []
        self._steering: Steering | None = None
        self._made_for: object = None
        self._is_correcting = False
        self._stretch, self._moved_s, self._pivot_m = self.path, -math.inf, 0.0

    @property
    def is_under_way(self) -> bool:
        return self._steering is not None

    def follow(self, path: Floats) -> None:
        """The rest of the same path changes nothing: near a cusp, the planner's idea of what is
        left can be a manoeuvre out."""
        if path.ndim != 2 or path.shape[1] != 3 or not (np.abs(path) <= MAX_COORDINATE).all():
            raise InputError("A path must be N x 3 finite numbers: x, y and yaw.")
        if self._is_rest_of_path(path):
            return
        self.path, self._steering, self._is_correcting = path, None, False
        self._stretches = stretches_of(path, self.settings) if len(path) > 1 else []
        # A few centimetres are not worth turning to face, but a turn on the spot has its side.
        if step_lengths(path).sum() < _PUT_UP_WITH * self.settings.arrival_tolerance_m:
            self._stretches = [each for each in self._stretches if is_spin(each)]

    def steering(self, place: Place, limits: Limits, scene: Scene, now_s: float) -> Steering | None:
        """Along the present manoeuvre, placed at the robot; None once there is nothing to do."""
        settings, (robot, velocity, _) = self.settings, place
        self._moved_s = now_s if any(velocity) else self._moved_s
        self._pivot_m = limits.pivot_m
        for _ in range(len(self._stretches) + 2):
            if self._steering is None:
                if not self._stretches and len(self.path):
                    self._is_correcting = True
                    self._stretches = self._corrections(robot, scene, now_s - self._moved_s)
                if not self._stretches:
                    return None
                self._stretch, self._made_for = self._stretches.pop(0), None
                self._steering = Steering()
            if self._made_for != (settings, limits):
                self._made_for = settings, limits
                is_last = all(map(is_spin, self._stretches)) and not self._is_correcting
                end_yaw = self.path[-1, 2] if is_last else None
                manoeuvre = manoeuvre_along(self._stretch, settings, limits, end_yaw)
                self._steering.configure(manoeuvre, settings, limits)
            self._steering.place(*place)
            if self._steering.is_spin:
                done_within = min(_AIMED_AT * settings.arrival_tolerance_rad, _END_RAD)
            else:
                done_within = min(_AIMED_AT * settings.arrival_tolerance_m, _END_M)
            if self._steering.left_m > done_within:
                break
            self._steering = None
        return self._steering

    def _corrections(self, robot: Pose, scene: Scene, stood_s: float) -> list[Floats]:
        """What takes the robot from where the path has left it to within the tolerances."""
        settings, end = self.settings, Pose(*self.path[-1].tolist())
        is_car, turn = settings.motion_model == "car", wrap_angle(end.yaw - robot.yaw)
        allowed_rad = _PUT_UP_WITH * settings.arrival_tolerance_rad
        if settings.arrival_tolerance_rad >= math.pi:
            end, turn = end._replace(yaw=robot.yaw), 0.0
        # A turn on the spot leaves the pivot where it is, so that is what must reach its place.
        pivot, end_pivot = (each.apply(Pose(self._pivot_m, 0.0)) for each in (robot, end))
        off_m = pivot.distance_to(end_pivot)
        if off_m <= _PUT_UP_WITH * settings.arrival_tolerance_m:
            if abs(turn) <= allowed_rad:
                return []
            if not is_car:
                return [np.array([robot, (robot.x, robot.y, robot.yaw + turn)])]
        # Within the tolerance, the planner may be about to say that the robot has arrived.
        if stood_s <= (_VERDICT_S if off_m <= settings.arrival_tolerance_m else 0):
            return []
        if settings.motion_model == "omnidirectional":
            return [np.array([robot, (end.x, end.y, robot.yaw)])]
        is_boxed_in = settings.outline and not scene.has_room_to_turn(robot)
        if is_car or (is_boxed_in and off_m < _SHUNTS_WITHIN_M):
            # It cannot turn here, so it backs off and comes in again.
            end = end if is_car else end._replace(yaw=robot.yaw)
            behind = end.apply(Pose(-_SHUNT_M - is_car * settings.min_turning_radius_m, 0.0))
            return [np.array([end, behind]), np.array([behind, end])]
        yaw = math.atan2(end_pivot.y - pivot.y, end_pivot.x - pivot.x)
        line = [
            each._replace(yaw=yaw).apply(Pose(-self._pivot_m, 0.0)) for each in (pivot, end_pivot)
        ]
        spin = np.array([robot, (robot.x, robot.y, yaw)])
        return [*stretches_of(spin, settings), np.array(line)]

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
        last_link_m = _LAST_LINK_M + 4 * abs(self._pivot_m)  # room to allow for the pivot
        longest_m = _LONGEST_LINK_M if len(link) < len(path) - 1 else last_link_m
        joins_at = path[len(link) :][:1, :2]
        return is_straight and bool((np.hypot(*(joins_at - link[0, :2]).T) < longest_m).any())
