"""Putting obstacles where a robot is about to drive, on any map."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from astar_planner.maps.grid import OCCUPIED
from astar_planner.planner import Planner
from astar_planner.settings import Settings
from astar_planner.sim.obstacle import Obstacle
from astar_planner.sim.robot import SimulatedRobot
from astar_planner.sim.world import World

_SPARE_ROOM_M = 0.12
_CLEAR_OF_ENDS_M = 1.5
_APPEARS_WITHIN_M = 1.8
_PACE_M = 0.9


def surprises(world: World, robot: SimulatedRobot, goal: Sequence[float]) -> list[Obstacle]:
    """Boxes that appear on the robot's route, and one that paces across it. A way always stays."""
    roomy = Settings(robot_radius_m=robot.radius_m + _SPARE_ROOM_M)
    planner = Planner(world.truth, roomy)
    plan = planner.plan(robot.pose, goal)
    placed: list[Obstacle] = []
    for share, paces in ((0.2, False), (0.45, True), (0.7, False)):
        for nudge in (0, 0.04, 0.08, 0.12, 0.16) if plan.found else ():
            x, y, yaw = plan.poses[round((share + nudge) * (len(plan.poses) - 1))].tolist()
            if min(robot.pose.distance_to((x, y)), math.dist(goal[:2], (x, y))) < _CLEAR_OF_ENDS_M:
                continue
            obstacle = Obstacle(x, y, appears_within_m=_APPEARS_WITHIN_M)
            box = world.box_around(x, y, obstacle.size_m / 2)
            before = planner.grid.occupancy[box.slices].copy()
            if before.size == 0:
                continue
            planner.update(np.full_like(before, OCCUPIED), box.top, box.left)
            if (detour := planner.replan(robot.pose)).found:
                if paces:
                    obstacle.paces_to = x - _PACE_M * math.sin(yaw), y + _PACE_M * math.cos(yaw)
                    obstacle.appears_within_m = math.inf
                placed.append(obstacle)
                plan = detour
                break
            planner.update(before, box.top, box.left)
    return placed
