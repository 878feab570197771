"""How wrong the pose may be, judged by how well sweeps agree with each other and with the map."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.geometry.pose import Pose
from astar_planner.perception.localisation.alignment import alignment, spread_out
from astar_planner.perception.localisation.map_fit import MapFit, fit_to_map
from astar_planner.perception.localisation.walls import Walls
from astar_planner.perception.sensor.sweep import Label, Sweep


class PoseError(NamedTuple):
    position_m: float
    heading_rad: float

    def at(self, range_m: Floats) -> Floats:
        """How far returns from these ranges may be misplaced."""
        return self.position_m + self.heading_rad * range_m


# What even a good localiser gets wrong, and the most that is allowed for in placing returns.
USUAL, _WORST = PoseError(0.04, 0.035), PoseError(0.1, 0.06)
_WIDEST_FROM_M = 3.0
# How far the error is searched for: from one sweep to the next, where a localiser would mend it
# as the robot drives, and where it would not.
_STEP, _MENDABLE, _GROSS = PoseError(0.12, 0.15), PoseError(0.7, 0.35), PoseError(3.0, 0.5)
# The other poses that are tried, from the sensor's own.
_BACKWARDS = Pose(0, 0, math.pi)
_OFFSETS = [Pose(0, 0, math.radians(turn)) for turn in (0, 45, -45, 90, -90, 135, -135)]
_OFFSETS += [Pose(0, 0, way * math.pi / 3).apply(Pose(3, 0))._replace(yaw=0) for way in range(6)]

_CHECK_EVERY_S, _CHECKS_AVERAGED = 0.25, 6
_FITS, _WELL_PLACED = 0.8, 0.9  # shares of a sweep that lie on walls
_CHANCE = 0.03  # by which that share must beat its mean for arbitrary poses
_CONFLICT = 0.2  # below it, furniture or glass explains enough
_LOST_ABOVE, _FOUND_BELOW = 0.7, 0.3


@dataclass
class _Checks:
    """One sensor's, against the map."""

    last_s: float = -math.inf
    count: int = 0
    share_failed: float = 0.0
    cause: str = ""  # empty unless the robot is lost


class Agreement:
    def __init__(self) -> None:
        self.error = USUAL
        self._checks: dict[str, _Checks] = defaultdict(_Checks)

    @property
    def lost_because(self) -> str:
        """The likely cause and its cure, while the scans contradict the map."""
        return next((each.cause for each in self._checks.values() if each.cause), "")

    def start_afresh(self) -> None:
        """With a new pose or a new map, the next check decides."""
        for checks in self._checks.values():
            checks.last_s, checks.count = -math.inf, 0

    def forget(self, sensor: str) -> None:
        self._checks.pop(sensor, None)

    def find_walls(self, sweep: Sweep, walls: Walls) -> None:
        errors_m = self.error.at(np.fmin(sweep.scan.ranges, _WIDEST_FROM_M))
        sweep.on_walls[:] = walls.explain(sweep.points, errors_m)
        sweep.labels[sweep.on_walls] = Label.STILL
        if np.count_nonzero(sweep.on_walls) > _WELL_PLACED * np.count_nonzero(sweep.hit):
            sweep.timing_error_rad = 0

    def align(self, earlier: Sweep, sweep: Sweep) -> tuple[Pose, float] | None:
        """As `alignment`, on what stood still in the earlier one."""
        return alignment(earlier, spread_out(earlier, earlier.labels == Label.STILL), sweep, *_STEP)

    def check_map(self, sensor: str, sweep: Sweep, walls: Walls) -> None:
        checks = self._checks[sensor]
        if abs(sweep.stamp_s - checks.last_s) < _CHECK_EVERY_S:
            return
        checks.last_s, checks.count = sweep.stamp_s, min(checks.count + 1, _CHECKS_AVERAGED)
        beams = spread_out(sweep, sweep.hit & ~sweep.is_thin & (sweep.labels < Label.MOBILE))
        error, cause, fit = USUAL, "", partial(fit_to_map, sweep, beams, walls)
        # A camera sees too little, and much that is not on a lidar's map.
        is_lidar = sweep.scan.seen_clear is None and not sweep.may_overlook
        if is_lidar and sweep.on_walls[beams].sum() < _FITS * len(beams):
            given = fit()
            mended = fit(_MENDABLE) if given.on_walls + given.beyond else given
            if mended.share > given.share and np.less(mended[-2:], _MENDABLE).all():
                error = PoseError(mended.off_m, mended.off_rad) if mended.share > _FITS else USUAL
                given = mended
            if given.conflict > _CONFLICT:
                cause = _cause(sensor, fit, given) or checks.cause
            elif checks.cause and checks.count > 1 and given.share < _FITS:
                cause = _cause(sensor, fit, given)  # once lost, a lesser conflict is no agreement
        self.error = PoseError(*(np.clip(error, USUAL, _WORST) + self.error) / 2)
        checks.share_failed += (bool(cause) - checks.share_failed) / checks.count
        if not _FOUND_BELOW < checks.share_failed < _LOST_ABOVE:
            checks.cause = (cause or checks.cause) * (checks.share_failed > _FOUND_BELOW)


def _cause(sensor: str, fit: Callable[..., MapFit], given: MapFit) -> str:
    """Nothing, unless the pose must be wrong."""
    cure = "Give the localiser the robot's pose, as with RViz's 2D Pose Estimate."
    if fit(_MENDABLE, _BACKWARDS).share > _FITS:
        return (
            f"They would fit if turned half round. Check that the transform of '{sensor}' does not "
            f"face backwards or upside down. If it is right, the heading is wrong. {cure}"
        )
    shares = []
    for offset in _OFFSETS:
        if (other := fit(_GROSS, offset)).share > _FITS:
            off = f"{other.off_m:.1f} m and {math.degrees(other.off_rad):.0f} degrees"
            return f"They would fit a pose that is {off} away. {cure}"
        shares.append(other.share)
    if given.share < np.mean(shares) + _CHANCE:
        return f"They fit it no better than by chance, so the pose or the map is wrong. {cure}"
    return ""
