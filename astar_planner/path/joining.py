"""One path from several legs, so that a robot passes from each to the next without stopping."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.geometry.pose import step_lengths
from astar_planner.path.smoothing import rounded_at

if TYPE_CHECKING:
    from astar_planner.plan import Plan
    from astar_planner.planner import Planner


def joined(legs: Sequence[Plan], planner: Planner) -> Plan:
    """Each leg must begin where the last one ends. The result has the last leg's status."""
    has_headings = any(leg.has_headings for leg in legs)
    poses = np.vstack([*(leg.poses[:-1] for leg in legs), legs[-1].poses[-1]])
    if not has_headings:
        points = planner.grid.to_grid(poses)
        for corner in np.cumsum([len(leg.poses) - 1 for leg in legs[:-1]]):
            points = rounded_at(planner.space, points, corner)
        rounded = facing_along(planner.grid.to_world(points), poses[-1, 2])
        rounded[[0, -1], :2] = poses[[0, -1], :2]  # exactly, whatever the change of frame has lost
        poses = rounded
    length_m = float(step_lengths(poses).sum())
    return dataclasses.replace(
        legs[0],
        status=legs[-1].status,
        message=f"Found a path of {length_m:.2f} m through {len(legs)} poses.",
        poses=poses,
        cells=np.vstack([leg.cells for leg in legs]),
        cost=sum(leg.cost for leg in legs),
        length_m=length_m,
        has_headings=has_headings,
    )


def facing_along(points: Floats, last_yaw: float) -> Floats:
    """N x 3 poses at N x 2 points, each facing the next."""
    dx, dy = np.diff(points, axis=0).T
    return np.column_stack([points, np.append(np.arctan2(dy, dx), last_yaw)])
