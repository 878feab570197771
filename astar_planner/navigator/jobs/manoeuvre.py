"""Spinning or driving straight on request, from wherever the robot stands."""

from __future__ import annotations

import math
from numbers import Real

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.errors import InputError
from astar_planner.geometry.pose import Pose, wrap_angle
from astar_planner.navigator.decision import Decision, State
from astar_planner.navigator.inputs.world_model import WorldModel
from astar_planner.navigator.jobs.job import Goal, Spin, Straight
from astar_planner.navigator.moment import Moment
from astar_planner.navigator.recovery.trail import clear_of, with_headings
from astar_planner.navigator.route.held_path import path_ids
from astar_planner.settings import Settings
from astar_planner.status import Status

_STEP_M, _STEP_RAD = 0.05, 0.1  # as on a lattice path
_MOST = 100  # metres or radians. More is a mistake, such as degrees for radians.


def check(order: Spin | Straight, settings: Settings) -> None:
    if not (isinstance(order[0], Real) and abs(order[0]) <= _MOST):
        raise InputError(f"{order._fields[0]} must be from -{_MOST} to {_MOST}, not {order[0]!r}.")
    if isinstance(order, Spin):
        if settings.motion_model == "car":
            raise InputError("A car cannot turn on the spot.")
    elif not (
        order.speed_m_s is None or (isinstance(order.speed_m_s, Real) and order.speed_m_s > 0)
    ):
        raise InputError(f"speed_m_s must be above 0, or None, not {order.speed_m_s!r}.")


class Manoeuvre:
    def __init__(self, order: Spin | Straight, world: WorldModel) -> None:
        self.goals: list[Goal] = []
        self.slow_zones = np.empty((0, 3))  # which hold the controller to the speed asked for
        self._order, self._world, self._id = order, world, next(path_ids)
        self._poses: Floats | None = None
        self._yaw = 0.0  # the robot's, unwrapped

    def decide(self, moment: Moment, stalled_s: float) -> Decision:
        robot, order = moment.robot, self._order
        if self._poses is None:
            most_m = moment.sight.may_reverse_m()
            if isinstance(order, Straight) and -order.distance_m > most_m:
                words = f"With no sensor behind, it backs up {most_m:g} m at most."
                return Decision(State.BAD_GOAL, words, is_permanent=True)
            self._poses, self._yaw = self._laid_out(robot), robot.yaw
        self._yaw += wrap_angle(robot.yaw - self._yaw)
        poses = self._poses
        is_spin = isinstance(order, Spin)
        apart = np.abs(poses[:, 2] - self._yaw) if is_spin else robot.distances_to(poses)
        rest = poses[min(apart.argmin(), len(poses) - 2) :]
        obstacles = self._world.surroundings(moment.now_s).obstacles
        if len(clear_of(obstacles, rest, self._world.costmap.settings)) < len(rest):
            words = "The robot's body would touch something. Clear the way, or ask for less."
            return Decision(Status.NO_PATH, words, is_permanent=True)
        # A whole turn ends where it began.
        is_near_end = not is_spin or apart[-1] <= 2 * _STEP_RAD
        words = "Turning on the spot." if is_spin else "Driving straight."
        return Decision(Status.OK, words, rest, self._id, ends_at_goal=is_near_end)

    def _laid_out(self, robot: Pose) -> Floats:
        order = self._order
        if isinstance(order, Spin):
            end, step = robot._replace(yaw=robot.yaw + order.angle_rad), _STEP_RAD
        else:
            end = robot.apply(Pose(order.distance_m, 0.0))._replace(yaw=robot.yaw)
            step = _STEP_M
        poses = np.linspace(robot, end, max(1 + math.ceil(abs(order[0]) / step), 3))
        self.goals = [end._replace(yaw=wrap_angle(end.yaw))]
        if isinstance(order, Straight) and order.speed_m_s:
            self.slow_zones = np.insert(poses[:, :2], 2, min(order.speed_m_s, _MOST), axis=1)
        return with_headings(poses)
