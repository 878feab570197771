"""Where a simulated body meets cells, other bodies and beams."""

import math

import numpy as np

from astar_planner.common.arrays import Floats, Indices
from astar_planner.geometry.footprint import cross
from astar_planner.geometry.pose import Pose
from astar_planner.maps import Grid
from astar_planner.maps.grid import centres_of
from astar_planner.sim.robot import SimulatedRobot

PARTED_M = 0.02  # a contact with a round thing lasts until the gap is this wide
_SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])


def touches_cells(robot: SimulatedRobot, grid: Grid, cells: Indices) -> bool:
    """Whether the body overlaps the square of any of N x 2 cells."""
    centres = centres_of(cells)
    gaps = np.maximum(np.abs(centres - grid.spot_at(robot.pose)[:2]) - 0.5, 0)
    near = centres[np.hypot(*gaps.T) * grid.resolution_m < robot.radius_m]
    if robot.outline is None or len(near) == 0:
        return len(near) > 0
    corners = grid.to_world((near[:, None] + _SQUARE).reshape(-1, 2))
    return robot.outline.overlaps(robot.pose.inverse().apply_to_points(corners).reshape(-1, 4, 2))


def gap_to_disc_m(robot: SimulatedRobot, x: float, y: float, radius_m: float) -> float:
    """Negative if they overlap. Beyond `PARTED_M` it may be too small."""
    gap_m = robot.pose.distance_to((x, y)) - robot.radius_m - radius_m
    if robot.outline is None or gap_m > PARTED_M:
        return gap_m
    seen = robot.pose.inverse().apply(Pose(x, y))
    return float(robot.outline.distances_m(np.array([seen[:2]]))[0]) - radius_m


def touch(robot: SimulatedRobot, other: SimulatedRobot) -> bool:
    if gap_to_disc_m(robot, other.pose.x, other.pose.y, other.radius_m) >= 0:
        return False
    if other.outline is None:
        return True
    if robot.outline is None:
        return touch(other, robot)
    seen = robot.pose.inverse().apply(other.pose)
    return robot.outline.overlaps(seen.apply_to_points(other.outline.corners)[None])


def ranges_to(robot: SimulatedRobot, sensor: Pose, angles: Floats) -> Floats:
    """How far each beam of a sensor outside the body goes to reach it; infinite if it misses."""
    seen = sensor.inverse().apply(robot.pose)
    beams = np.column_stack([np.cos(angles), np.sin(angles)])
    if robot.outline is None:
        ahead = beams @ seen[:2]
        chord = robot.radius_m**2 - (seen.x**2 + seen.y**2 - ahead**2)
        return np.where((chord > 0) & (ahead > 0), ahead - np.sqrt(np.abs(chord)), math.inf)
    corners = seen.apply_to_points(robot.outline.corners)
    sides = np.roll(corners, -1, axis=0) - corners
    with np.errstate(divide="ignore", invalid="ignore"):  # a beam may run along a side
        slant = cross(beams[:, None], sides)
        ranges, along = cross(corners, sides) / slant, cross(corners, beams[:, None]) / slant
    return np.where((ranges > 0) & (along >= 0) & (along <= 1), ranges, math.inf).min(axis=1)
