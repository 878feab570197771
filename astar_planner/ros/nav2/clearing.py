"""Nav2's ways of clearing a costmap."""

from __future__ import annotations

import math

import numpy as np

from astar_planner.geometry.pose import Pose
from astar_planner.navigator import Navigator


def clear_square(
    navigator: Navigator,
    side_m: float = math.inf,
    centre: Pose | None = None,
    inside: bool = True,
) -> None:
    """Forget the sensed obstacles inside or outside a square round `centre`, or round the robot.

    What the latest scans see stays: a behaviour tree plans again before the next scan comes.
    """
    world, centre = navigator.world, centre or navigator.inputs.history.latest
    if world is None or centre is None:
        return
    cells = world.sensed.cells()
    points = world.costmap.grid.to_world(cells[:, ::-1].astype(float) + 0.5)
    is_inside = np.abs(points - centre[:2]).max(axis=1) <= side_m / 2
    world.sensed.drop(cells[is_inside == inside])
    world.replay_scans()
