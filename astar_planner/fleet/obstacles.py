"""How near a fleet's robots may come to what their lidars see.

What stands is N x 3 discs of x, y and radius: each is a mark, and the berth that it is given.
Movers are M x 6, as in `Surroundings`. Lines are complex points, close enough to stand for a path.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from astar_planner.common.arrays import Floats
from astar_planner.maps import Grid
from astar_planner.maps.grid import OCCUPIED, centres_of
from astar_planner.path.meeting import Movers

Line = NDArray[np.complex128]

NO_DISCS: Floats = np.empty((0, 3))
SPACING_M = 0.05
# In berths: a path this near to a new mark is planned again, and a plan prefers to keep this far.
_TOO_NEAR, _AMPLE = 2.0, 2.5
_NOISE_M = 0.02
_POSE_ERROR_M = 0.1  # between two views of the same thing
# A mover's disc reaches past its feet, so this leaves them about half a metre.
_POLITE_M = 0.25
_LEAST_RISK = 0.2
_TIMES_S = np.arange(0, 2.6, 0.25)


def obstacle_mask(discs: Floats, grid: Grid) -> Grid:
    """Occupied in every cell that a disc may touch, and fading to 0 at an ample distance."""
    values, slack_m = np.zeros_like(grid.occupancy), grid.resolution_m / math.sqrt(2)
    for x, y, berth_m in discs.tolist():
        spot, edges_m = grid.spot_at((x, y)), np.array([1, _AMPLE]) * berth_m + slack_m
        cells = grid.cells_within(spot, edges_m[1])
        distances_m = np.hypot(*(centres_of(cells) - spot[:2]).T) * grid.resolution_m
        index, nearness = tuple(cells.T), np.interp(distances_m, edges_m, [OCCUPIED - 1, 0])
        nearness[distances_m <= edges_m[0]] = OCCUPIED
        values[index] = np.maximum(values[index], nearness)
    return grid.with_occupancy(values)


def line_through(points: Sequence[Sequence[float]] | Floats) -> Line:
    """A point every `SPACING_M`, and the last."""
    corners = _places(np.array(points))
    along_m = np.append(0, np.cumsum(np.abs(np.diff(corners))))
    return np.interp(np.append(np.arange(0, along_m[-1], SPACING_M), math.inf), along_m, corners)


def first_in_the_way(
    line: Line, radius_m: float, discs: Floats, planned_round: Floats = NO_DISCS
) -> tuple[float, list[float]] | None:
    """How far a robot gets along the line before it is too near a disc, and that disc.

    It may always draw away, and may pass as near as the plan meant it to.
    """
    discs = near_to(line, radius_m, discs)
    if len(discs) == 0:
        return None
    gaps_m = _gaps_m(line, radius_m, discs)
    least_m = gaps_m.min(axis=1)
    planned_m = _gaps_m(line, radius_m, near_to(line, radius_m, planned_round))
    allowed_m = planned_m.min(axis=1, initial=_POSE_ERROR_M) - _POSE_ERROR_M
    blocked = np.flatnonzero(least_m < np.minimum(allowed_m, least_m[0] - _NOISE_M))
    if len(blocked) == 0:
        return None
    return blocked[0] * SPACING_M, discs[gaps_m[blocked[0]].argmin()].tolist()


def near_to(line: Line, radius_m: float, discs: Floats) -> Floats:
    """The discs that may matter to a robot on the line, nearest first."""
    # Every tenth point is enough for this, with half their spacing to spare.
    gaps_m = _gaps_m(np.append(line[::10], line[-1]), radius_m, discs).min(axis=0)
    near = np.flatnonzero(gaps_m < 5 * SPACING_M + _POSE_ERROR_M)
    return discs[near[gaps_m[near].argsort()]]


def mover_in_the_way(
    line: Line, radius_m: float, speed_m_s: float, stopping_m: float, movers: Floats
) -> list[float] | None:
    """A mover that the robot would come too near by driving on, and less so by waiting."""
    is_reached = SPACING_M * np.arange(len(line)) <= (stopping_m + speed_m_s * _TIMES_S)[:, None]
    times, points = np.nonzero(is_reached)
    near = Movers(movers, radius_m + _POLITE_M)
    driving = near.risks(_TIMES_S[times], line[points])
    waiting = near.risks(_TIMES_S, np.full(len(_TIMES_S), line[0]))[times]
    is_in_the_way = (driving > waiting + _LEAST_RISK).any(axis=0)
    return movers[is_in_the_way.argmax()].tolist() if is_in_the_way.any() else None


def _gaps_m(line: Line, radius_m: float, discs: Floats) -> Floats:
    """By point and disc; negative where the body is too near."""
    return np.abs(line[:, None] - _places(discs)) - radius_m - _TOO_NEAR * discs[:, 2]


def _places(rows: Floats) -> Line:
    return rows[:, 0] + 1j * rows[:, 1]
