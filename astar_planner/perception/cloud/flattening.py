"""A point cloud as a scan: the nearest obstacle or drop on each bearing."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from astar_planner.common.arrays import Floats, Indices, Mask
from astar_planner.common.tunable import Tunable, setting
from astar_planner.errors import InputError
from astar_planner.geometry.pose import Pose
from astar_planner.perception.cloud.floor import follow_floor
from astar_planner.perception.scan import Scan

if TYPE_CHECKING:
    from astar_planner.settings import Settings

_BEARINGS, _ELEVATIONS = 360, 360  # round a whole turn, and from straight down to straight up
_BEARING_STEP = math.tau / _BEARINGS
_FARTHEST_M = 1000.0
_FACE_DEPTH_M, _THINNEST_M = 0.05, 0.01
# A face is solid up to its first empty slab. Rings 2 degrees apart leave none empty within 3 m.
_SLAB_M, _SLABS = 0.11, 32


@dataclass(frozen=True, kw_only=True)
class CloudSettings(Tunable):
    min_obstacle_height_m: float = setting(
        0.1,
        "A cloud's points lower than this above the floor are part of it. A value of 0 or less "
        "is a height above base_frame, for one that lies above the floor.",
        (-10, 10),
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
    """It clears a mark only with a ray that passes where the obstacle was solid. So one that
    leaves the view, or slips between a lidar's rings, is remembered."""

    sensor_height_m: float
    solid_m: Floats  # NaN for a drop
    floor_from_m: Floats  # on each bearing, the distance from which floor is in view
    # One ray for each [bearing, elevation]: how far over the floor it went, and its rise a metre.
    depths_m: Floats
    slopes: Floats

    @property
    def heights_m(self) -> Floats:
        return self.solid_m

    def looks_through(self, points: Floats, heights_m: Floats) -> Mask:
        distances_m, bearings = _polar(points[:, 0], points[:, 1])
        passes_at_m = self.sensor_height_m + self.slopes[bearings] * distances_m[:, None]
        within = (heights_m[:, :1] <= passes_at_m) & (passes_at_m <= heights_m[:, 1:])
        passed = (within & (self.depths_m[bearings] > distances_m[:, None])).max(axis=1)
        # A drop is gone only if floor is seen on both sides of it.
        shows_floor = self.floor_from_m[bearings] < distances_m - _FACE_DEPTH_M
        return np.where(np.isnan(heights_m[:, 0]), shows_floor, passed)


def scan_of_cloud(
    points: Floats, sensor: Floats, stamp_s: float, band: CloudSettings, body: Settings
) -> CloudScan:
    """`points` (N x 3) and `sensor` (x, y, z) are in the robot's frame."""
    x, y, z = (points[:, axis] - float(sensor[axis]) for axis in range(3))
    reach_m = np.abs(x) + np.abs(y)
    # Drivers mark a missing return as NaN, or as a point at the sensor.
    valid = np.flatnonzero((reach_m > 1e-3) & (reach_m + np.abs(z) < _FARTHEST_M))
    distances_m, bearings = _polar(x[valid], y[valid])
    slopes, heights_m = z[valid] / distances_m, points[:, 2][valid]
    rows = ((np.arctan(slopes) / math.pi + 0.5) * (_ELEVATIONS - 1)).astype(np.intp)
    rays = np.zeros((2, _BEARINGS, _ELEVATIONS))
    rays[0, bearings, rows], rays[1, bearings, rows] = distances_m, slopes

    floor_m, findings = follow_floor(
        distances_m.astype(float), bearings, heights_m.astype(float), _BEARINGS, float(sensor[2])
    )
    floor_from_m, nearest_floor_m, drops_m = findings.T
    above_m = heights_m - floor_m
    if band.min_obstacle_height_m <= 0:
        above_m += nearest_floor_m[bearings].clip(max=0)
    hit = (above_m >= band.min_obstacle_height_m) & (above_m <= band.max_obstacle_height_m)
    near = hit & (distances_m <= body.enclosing_radius_m + math.hypot(*sensor[:2]))
    hit[near] = body.distances_m(points[valid[near], :2]) > 0
    distances_m, bearings, heights_m = distances_m[hit], bearings[hit], heights_m[hit]
    ranges_m = _least_by_bearing(distances_m, bearings)
    on_face = distances_m <= ranges_m[bearings] + _FACE_DEPTH_M
    solid_m = _solid_spans(heights_m[on_face], bearings[on_face])
    solid_m[drops_m < ranges_m], ranges_m = np.nan, np.minimum(ranges_m, drops_m)
    return CloudScan(
        ranges=np.where(np.isfinite(ranges_m), ranges_m, np.nan),
        angle_min=_BEARING_STEP / 2 - math.pi,
        angle_increment=_BEARING_STEP,
        stamp_s=stamp_s,
        mount=Pose(float(sensor[0]), float(sensor[1])),
        seen_clear=np.minimum(ranges_m, rays[0].max(axis=1)),
        sensor_height_m=float(sensor[2]),
        solid_m=solid_m,
        floor_from_m=floor_from_m,
        depths_m=rays[0],
        slopes=rays[1],
    )


def _polar(x: Floats, y: Floats) -> tuple[Floats, Indices]:
    bearings = ((np.arctan2(y, x) + math.pi) / _BEARING_STEP).astype(np.intp) % _BEARINGS
    return np.sqrt(x * x + y * y), bearings


def _solid_spans(heights_m: Floats, bearings: Indices) -> Floats:
    """The bottom and the top of the lowest unbroken run of each bearing's points."""
    bottoms_m = _least_by_bearing(heights_m, bearings)
    slabs = np.minimum((heights_m - bottoms_m[bearings]) / _SLAB_M, _SLABS).astype(np.intp)
    filled = np.zeros((_BEARINGS, _SLABS + 2), bool)
    filled[bearings, slabs] = True
    is_low = slabs < filled.argmin(axis=1)[bearings]
    tops_m = -_least_by_bearing(-heights_m[is_low], bearings[is_low])
    slack_m = np.where(tops_m < bottoms_m + _THINNEST_M, _THINNEST_M / 2, 0)
    return np.column_stack([bottoms_m - slack_m, tops_m + slack_m])


def _least_by_bearing(values: Floats, bearings: Indices) -> Floats:
    least = np.full(_BEARINGS, np.inf, values.dtype)
    np.minimum.at(least, bearings, values)
    return least.astype(float)
