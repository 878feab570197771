"""Turning a route into poses in the map's frame."""

import math
from collections.abc import Sequence

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.maps import Grid, Spot
from astar_planner.maps.grid import centres_of
from astar_planner.path.smoothing import shaped
from astar_planner.search import Search
from astar_planner.search.endpoints.resolver import ResolvedRoute

# In cells. An end on a cell's very edge would count as touching the cell beyond.
_INSET = 1e-3


def inside_its_cell(spot: Spot) -> tuple[float, float]:
    row, col = spot.cell
    return (
        min(max(spot.x, col + _INSET), col + 1 - _INSET),
        min(max(spot.y, row + _INSET), row + 1 - _INSET),
    )


def points_along(resolved: ResolvedRoute, search: Search) -> Floats:
    """Grid coordinates from the route's first spot to its last, checked against the costs."""
    route = resolved.route
    if route.points is not None and route.points.shape[1] == 3:
        points = route.points
    else:
        chain = centres_of(route.cells) if route.points is None else route.points.copy()
        if len(chain) == 1:
            chain = chain.repeat(2, axis=0)
        first, last = inside_its_cell(resolved.first), inside_its_cell(resolved.last)
        if route.points is None:
            # The ends replace their cells' centres: each step stays within passable cells.
            chain[0], chain[-1] = first, last
        else:
            chain = _joined(first, chain, last, search)
        points = shaped(
            search.space, chain, search.space.settings.smooth and search.may_be_smoothed
        )
    if search.path_cost(points) == math.inf:
        raise AssertionError(f"{route.method} gave a path that touches a blocked cell.")
    return points


def _joined(
    first: Sequence[float], corners: Floats, last: Sequence[float], search: Search
) -> Floats:
    """An any-angle route between the exact ends, without its own end points where they can go."""
    chain = np.vstack([first, corners, last])
    if search.path_cost(chain[[0, 2]]) < math.inf:
        chain = np.delete(chain, 1, axis=0)
    if search.path_cost(chain[[-3, -1]]) < math.inf:
        chain = np.delete(chain, -2, axis=0)
    return chain


def lead_out_points(start: Spot, resolved: ResolvedRoute) -> Floats:
    """Points under a cell apart from the robot up to, but not including, the first spot."""
    if resolved.lead_out is None:
        return np.empty((0, 2))
    chain = centres_of(resolved.lead_out)
    # The robot's place within its cell is kept, or it would near a wall that it runs along.
    chain[:-1] += start[:2] - chain[0]
    fractions = np.arange(3)[:, None] / 3
    return (chain[:-1, None] + fractions * np.diff(chain, axis=0)[:, None]).reshape(-1, 2)


def poses_through(
    grid: Grid, points: Floats, start: Sequence[float], end: Sequence[float]
) -> tuple[Floats, float]:
    """N x 3 poses from `start` to `end` exactly, and their length in metres.

    Each faces the next, unless the points bring their own headings. A heading in `end` is the
    last pose's.
    """
    poses = np.empty((len(points), 3))
    poses[:, :2] = grid.to_world(points)
    poses[0, :2], poses[-1, :2] = start[:2], end[:2]
    dx, dy = poses[1:, 0] - poses[:-1, 0], poses[1:, 1] - poses[:-1, 1]
    if points.shape[1] == 3:
        poses[:, 2] = points[:, 2] + grid.origin.yaw
        poses[:, 2] -= math.tau * np.rint(poses[:, 2] / math.tau)
    elif Spot(*points[0]).cell == Spot(*points[-1]).cell and len(points) <= 3:
        poses[:, 2] = start[2] if len(start) == 3 else 0.0  # within one cell: turn in place
    else:
        np.arctan2(dy, dx, out=poses[:-1, 2])
        poses[-1, 2] = poses[-2, 2]
    if len(end) == 3:
        poses[-1, 2] = end[2]
    return poses, float(np.sqrt(dx * dx + dy * dy).sum())
