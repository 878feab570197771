"""Where a detour leads: back to where a path starts, off to open floor, or up to a blockage."""

from __future__ import annotations

import dataclasses
import math
from typing import Any

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.costmap.boxes import Box
from astar_planner.costmap.obstacle_layer import Marks
from astar_planner.costmap.values import LETHAL, NO_INFORMATION
from astar_planner.errors import InputError
from astar_planner.geometry.pose import Pose
from astar_planner.maps.grid import OCCUPIED, UNKNOWN, cells_under
from astar_planner.navigator.jobs.job import Goal
from astar_planner.navigator.recovery.detour import SEARCH_S
from astar_planner.navigator.route.frontier import clear_part
from astar_planner.navigator.route.held_path import HeldPath
from astar_planner.plan import Plan
from astar_planner.planner import Planner
from astar_planner.search import Steps
from astar_planner.search.core.steps import standing

SPARE_POSES = 4  # the robot may stop a little short of the last


def way_back(planner: Planner, trail: Floats, goal: Goal) -> Steps[Floats]:
    """The trail, as far as the first place that has a path to the goal. Empty if none has."""
    if planner.settings.motion_model == "omnidirectional":
        return trail[:0]
    # Ever farther back, since the trail may well have begun in another tight place. Then bisect.
    near, far = 0, len(trail)
    while far - near > 1:
        at = min(max(3 * near, 8), far - 1) if far == len(trail) else (near + far) // 2
        plan = yield from planner.query_in_steps(trail[at].tolist(), goal, SEARCH_S)
        near, far = (near, at) if plan.found else (at, far)
    return trail[: far + 1 + SPARE_POSES if far < len(trail) else 0]


def way_off(planner: Planner, robot: Pose, path: Floats) -> Steps[HeldPath | None]:
    """For a body that `planner` takes for a disc: the lattice's way to some way along the path."""
    yield from standing(planner.stop)
    grid, reach_m = planner.grid, 4 * planner.settings.enclosing_radius_m
    spot = path[np.append(robot.distances_to(path) < reach_m / 2, False).argmin() - 1]
    box = Box.around(cells_under(grid.to_grid(np.array([robot]))))
    box = box.grown(math.ceil(reach_m / grid.resolution_m), planner.costs.shape)
    costs = planner.costs[box.slices]
    occupancy = np.select([costs == LETHAL, costs == NO_INFORMATION], [OCCUPIED, UNKNOWN])
    settings = dataclasses.replace(planner.settings, algorithm="lattice", map_is_costmap=False)
    nearby = planner.costmap.part_of_grid(box).with_occupancy(occupancy)
    try:
        swept = Planner(nearby, settings, planner.stop)
    except InputError:  # the body is too large for the lattice
        return None
    plan = yield from swept.query_in_steps(robot, spot[:2].tolist(), SEARCH_S)
    return HeldPath(plan, swept) if plan.found else None


def first_on(way: Plan, planner: Planner, marks: Marks) -> Any:
    """The mark that `way` runs into first."""
    blocked_at = Pose(*[way.poses[0], *clear_part(way.poses, planner, 0)][-1])
    return marks[blocked_at.distances_to(marks["point"]).argmin()]


def viewpoint(way: Plan, planner: Planner, robot: Pose, mark: Floats, short_by_m: float) -> Pose:
    """Facing the mark, this far short of where it blocks `way`, or nearer if the robot is."""
    ahead = clear_part(way.poses, planner, short_by_m)[robot.distances_to(way.poses).argmin() :]
    x, y, yaw = ahead[-1].tolist() if len(ahead) else robot
    return Pose(x, y, yaw if way.has_headings else math.atan2(mark[1] - y, mark[0] - x))
