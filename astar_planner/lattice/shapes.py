"""The robot's outline in the forms that the kernels take. Lengths are in metres."""

import math

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.geometry.footprint import cross
from astar_planner.settings import Settings


def convex_pieces(settings: Settings, margin_m: float) -> list[Floats]:
    """Convex polygons that together hold the body and `margin_m` all round it."""
    if settings.outline is None:
        return [_polygon_round(settings.robot_radius_m + margin_m, 24)]
    corners = settings.outline.corners
    pieces = [corners] if (_bends(corners) >= 0).all() else _triangles(corners)
    if margin_m < 1e-9:
        return pieces
    from scipy.spatial import ConvexHull  # slow to import, and a disc never needs it

    clouds = [(piece[:, None] + _polygon_round(margin_m, 8)).reshape(-1, 2) for piece in pieces]
    return [cloud[ConvexHull(cloud).vertices] for cloud in clouds]


def feelers(settings: Settings) -> Floats:
    """Where the inscribed disc lies when pushed into each end of the body.

    The costmap tells how much room that disc has, so reading it at these points as well keeps a
    long body's ends away from walls, and lines it up with a door.
    """
    if settings.outline is None:
        return np.empty((0, 2))
    corners, radius_m = settings.outline.corners, settings.body_radius_m
    low, high = corners.min(axis=0) + radius_m, corners.max(axis=0) - radius_m
    points = np.unique(np.round([low, high, (low[0], high[1]), (high[0], low[1])], 6), axis=0)
    return points[settings.outline.distances_m(points) <= 0]


def _polygon_round(radius_m: float, sides: int) -> Floats:
    """The regular polygon whose sides touch a circle, with one side facing ahead."""
    angles = (np.arange(sides) + 0.5) * math.tau / sides
    return radius_m / math.cos(math.pi / sides) * np.column_stack([np.cos(angles), np.sin(angles)])


def _bends(corners: Floats) -> Floats:
    """Positive at the convex corners of an anticlockwise polygon."""
    arriving = corners - np.roll(corners, 1, axis=0)
    return np.round(cross(arriving, np.roll(arriving, -1, axis=0)), 12)


def _triangles(corners: Floats) -> list[Floats]:
    """Cut off one ear after another (Meisters, 1975): a corner whose triangle holds no other."""
    triangles = []
    while len(corners := corners[_bends(corners) != 0]) > 3:
        for tip in np.flatnonzero(_bends(corners) > 0):
            ear, others = np.split(np.roll(corners, 1 - tip, axis=0), [3])
            sides = np.roll(ear, -1, axis=0) - ear
            if not (cross(sides, others[:, None] - ear) >= -1e-12).all(axis=1).any():
                break
        triangles.append(ear)
        corners = np.delete(corners, tip, axis=0)
    return [*triangles, corners] if len(corners) else triangles
