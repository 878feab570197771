"""A point cloud as a scan: the nearest obstacle on each bearing, within a band of heights."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from astar_planner.arrays import Floats, Indices, Mask
from astar_planner.costmap.scan import Scan, outside_body
from astar_planner.errors import InputError
from astar_planner.pose import Pose
from astar_planner.settings import Settings
from astar_planner.tunable import Tunable, setting

_BEARINGS, _ELEVATIONS = 360, 360  # round a whole turn, and from straight down to straight up
_BEARING_STEP = math.tau / _BEARINGS
# A ray counts as passing through a mark if it is at most this many elevations below it: what
# stood on the floor would have stopped that ray too. A ray above a mark proves nothing.
_ROWS_BELOW = 4
_SAME_FACE_M = 0.05
_FARTHEST_M = 1000.0


@dataclass(frozen=True, kw_only=True)
class CloudSettings(Tunable):
    min_obstacle_height_m: float = setting(
        0.1, "A cloud's points lower than this above base_frame are floor.", (-10, 10)
    )
    max_obstacle_height_m: float = setting(
        2.0, "Points higher than this pass over the robot.", (-10, 100)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_obstacle_height_m >= self.max_obstacle_height_m:
            raise InputError("min_obstacle_height_m must be less than max_obstacle_height_m.")


@dataclass(frozen=True, eq=False, kw_only=True)
class CloudScan(Scan):
    """It clears a mark only where it has looked through the very point that was marked, so an
    obstacle that leaves the view, below, above or to the side, is remembered."""

    sensor_height_m: float
    lowest_m: Floats  # the height of each return's lowest point
    depths_m: Floats  # by [bearing, elevation]: how far over the floor a ray went; 0 for no ray

    @property
    def heights_m(self) -> Floats:
        return self.lowest_m

    def looks_through(self, points: Floats, heights_m: Floats) -> Mask:
        above_m = heights_m - self.sensor_height_m
        distances_m, bearings, rows = _directions(points[:, 0], points[:, 1], above_m)
        rows = np.maximum(rows[:, None] - np.arange(_ROWS_BELOW + 1), 0)
        return self.depths_m[bearings[:, None], rows].max(axis=1) > distances_m


def scan_of_cloud(
    points: Floats, sensor: Floats, stamp_s: float, band: CloudSettings, body: Settings
) -> CloudScan:
    """`points` (N x 3) and `sensor` (x, y, z) are in the robot's frame."""
    x, y, z = (points[:, axis] - float(sensor[axis]) for axis in range(3))
    reach_m = np.abs(x) + np.abs(y) + np.abs(z)
    valid = (reach_m > 1e-3) & (reach_m < _FARTHEST_M)  # drivers mark no return as NaN or as zeros
    points = points[valid]
    distances_m, bearings, rows = _directions(x[valid], y[valid], z[valid])
    depths_m = np.zeros((_BEARINGS, _ELEVATIONS))
    depths_m[bearings, rows] = distances_m
    farthest_m = depths_m.max(axis=1)

    heights_m = points[:, 2]
    hit = (heights_m >= band.min_obstacle_height_m) & (heights_m <= band.max_obstacle_height_m)
    hit[hit] = outside_body(points[hit, :2], body.body_radius_m, body.outline)
    distances_m, bearings, heights_m = distances_m[hit], bearings[hit], heights_m[hit]
    ranges_m = _least_by_bearing(distances_m, bearings)
    on_face = distances_m <= ranges_m[bearings] + _SAME_FACE_M
    return CloudScan(
        ranges=np.where(np.isfinite(ranges_m), ranges_m, np.nan),
        angle_min=_BEARING_STEP / 2 - math.pi,
        angle_increment=_BEARING_STEP,
        stamp_s=stamp_s,
        mount=Pose(float(sensor[0]), float(sensor[1])),
        seen_clear=np.column_stack([farthest_m, farthest_m]),
        sensor_height_m=float(sensor[2]),
        lowest_m=_least_by_bearing(heights_m[on_face], bearings[on_face]),
        depths_m=depths_m,
    )


def _directions(x: Floats, y: Floats, z: Floats) -> tuple[Floats, Indices, Indices]:
    """The distance over the floor, the bearing and the elevation of points about the sensor."""
    distances_m = np.sqrt(x * x + y * y)
    bearings = ((np.arctan2(y, x) + math.pi) / _BEARING_STEP).astype(np.intp) % _BEARINGS
    rows = ((np.arctan2(z, distances_m) / math.pi + 0.5) * _ELEVATIONS).astype(np.intp)
    return distances_m, bearings, np.minimum(rows, _ELEVATIONS - 1)


def _least_by_bearing(values: Floats, bearings: Indices) -> Floats:
    least = np.full(_BEARINGS, np.inf, values.dtype)
    np.minimum.at(least, bearings, values)
    return least.astype(float)
