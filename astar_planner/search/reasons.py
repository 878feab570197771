"""The words for each way that a plan can fail: its cause, then its cure."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from astar_planner.common.arrays import Indices
from astar_planner.costmap import Costmap
from astar_planner.costmap.boxes import Box
from astar_planner.costmap.costmap import FORBIDDEN, MARKED
from astar_planner.costmap.values import LETHAL, NO_INFORMATION
from astar_planner.maps import Grid, Spot
from astar_planner.status import Status

if TYPE_CHECKING:
    from astar_planner.settings import Settings

CANCELLED = "The search was cancelled."
LEADS_OUT = "It first leads the robot out of a place where it may not be."
NO_PATH_CURE = "Open the way, or choose another goal."


def place(point: Sequence[float]) -> str:
    return f"({point[0]:.2f}, {point[1]:.2f})"


def off_map(name: str, point: Sequence[float], grid: Grid) -> str:
    near, far = grid.pose_at(Spot(0, 0)), grid.pose_at(Spot(grid.width, grid.height))
    return (
        f"The {name} {place(point)} is off the map, whose opposite corners are {place(near)} and "
        f"{place(far)}. Check that it is in metres, in the map's frame."
    )


def failure(
    status: Status,
    start: Sequence[float],
    goal: Sequence[float],
    costmap: Costmap,
    settings: Settings,
    limit_s: float,
) -> str:
    if status is Status.START_BLOCKED:
        return (
            f"The start {place(start)} {_obstruction(start, costmap)}, with no safe way out. "
            "Check the robot's pose, or move it clear."
        )
    if status is Status.GOAL_BLOCKED:
        return (
            f"The goal {place(goal)} {_obstruction(goal, costmap)}. Choose a goal with more room, "
            f"or raise goal_tolerance_m (now {settings.goal_tolerance_m:.2f}) to stop nearby."
        )
    if status is Status.NO_PATH:
        return f"{no_route(start, goal, costmap)} {NO_PATH_CURE}"
    if status is Status.TIMED_OUT:
        cure = "Raise time_limit_s."
        if limit_s < settings.time_limit_s:
            cure = "It was given less than time_limit_s, as while a robot drives. Try it at rest."
        return f"The search ran out of time after {limit_s:g} s; a path may still exist. {cure}"
    return CANCELLED


def no_route(start: Sequence[float], goal: Sequence[float], costmap: Costmap) -> str:
    return (
        f"No route from {place(start)} to {place(goal)} is wide enough for a radius of "
        f"{costmap.inflation.radius_m:.2f} m."
    )


def near_goal(goal: Sequence[float], offset_m: float, costmap: Costmap) -> str:
    return (
        f"The goal {place(goal)} {_obstruction(goal, costmap)}, "
        f"so the path ends {offset_m:.2f} m from it."
    )


def _obstruction(point: Sequence[float], costmap: Costmap) -> str:
    """What blocks the cell at a point on the map, as the rest of a sentence about that point."""
    cell = costmap.grid.spot_at(point).cell
    if costmap.costs[cell] == NO_INFORMATION:
        return "is in or right beside unknown space (see allow_unknown)"
    box = Box.around(np.array([cell])).grown(costmap.inflation.reach, costmap.costs.shape)
    overlay = costmap.overlay[box.slices]
    layers = {
        "an obstacle in the map": costmap.grid.occupancy[box.slices]
        >= costmap.inflation.wall_threshold,
        "a keepout zone": overlay & FORBIDDEN,
        "an obstacle in the scan": overlay & MARKED,
    }
    here, inflation, cell_m = np.array(cell) - box[:2], costmap.inflation, costmap.grid.resolution_m
    distances = {
        name: _least_length(np.abs(np.argwhere(layer) - here) - inflation.between_squares) * cell_m
        for name, layer in layers.items()
        if layer.any()
    }
    to_edge = min(*cell, *(np.subtract(costmap.costs.shape, cell) - 1))
    if to_edge < inflation.edge_cells and costmap.costs[cell] != LETHAL:
        distances["the map's edge"] = to_edge * cell_m
    if not distances:
        return "is blocked in the map"
    nearest = min(distances, key=distances.__getitem__)
    if costmap.costs[cell] == LETHAL:
        return f"is inside {nearest}"
    return (
        f"is {distances[nearest]:.2f} m from {nearest}, "
        f"but the robot needs {costmap.inflation.radius_m:.2f} m"
    )


def _least_length(offsets: Indices) -> float:
    return float(np.hypot(*offsets.clip(0).T).min())
