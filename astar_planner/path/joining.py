"""One path from several legs, so that a robot passes from each to the next without stopping."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.geometry.pose import step_lengths

if TYPE_CHECKING:
    from astar_planner.plan import Plan

# How far before and after a corner its curve begins: the first that is clear. A curve passes the
# corner at half of that, or less.
_CURVES_M = (0.6, 0.3, 0.15)


def joined(legs: Sequence[Plan], cost_of: Callable[[Floats], float]) -> Plan:
    """Each leg must begin where the last one ends. The result has the last leg's status."""
    poses = legs[0].poses
    for leg in legs[1:]:
        corner, poses = len(poses) - 1, np.vstack([poses[:-1], leg.poses])
        for reach_m in () if leg.has_headings else _CURVES_M:
            if (curved := _curved(poses, corner, reach_m, cost_of)) is not None:
                poses = curved
                break
    length_m = float(step_lengths(poses).sum())
    return dataclasses.replace(
        legs[0],
        status=legs[-1].status,
        message=f"Found a path of {length_m:.2f} m through {len(legs)} poses.",
        poses=poses,
        cells=np.vstack([leg.cells for leg in legs]),
        cost=sum(leg.cost for leg in legs),
        length_m=length_m,
        has_headings=any(leg.has_headings for leg in legs),
    )


def facing_along(points: Floats, last_yaw: float) -> Floats:
    """N x 3 poses at N x 2 points, each facing the next."""
    dx, dy = np.diff(points, axis=0).T
    return np.column_stack([points, np.append(np.arctan2(dy, dx), last_yaw)])


def _curved(
    poses: Floats, corner: int, reach_m: float, cost_of: Callable[[Floats], float]
) -> Floats | None:
    """With a quadratic Bézier curve in place of one corner; None if that is blocked."""
    along_m = np.append(0, np.cumsum(step_lengths(poses)))
    near = np.flatnonzero(np.abs(along_m - along_m[corner]) <= reach_m)
    first, last = near[0], near[-1]
    if not first < corner < last:
        return None
    t = np.linspace(0, 1, 2 * max(corner - first, last - corner) + 1)[:, None]
    start, middle, end = poses[[first, corner, last], :2]
    curve = facing_along(
        (1 - t) ** 2 * start + 2 * t * (1 - t) * middle + t**2 * end, poses[last, 2]
    )
    if cost_of(curve) == math.inf:
        return None
    return np.vstack([poses[:first], curve, poses[last + 1 :]])
