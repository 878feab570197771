"""Whether a lidar is mounted as its transform says: then its scans move as the poses do."""

from __future__ import annotations

import cmath

from astar_planner.geometry.pose import Pose

_ENOUGH_M, _ENOUGH_RAD = 0.5, 1.0


class MountCheck:
    def __init__(self) -> None:
        self._driven_m = self._turned_rad = self._seen_rad = 0.0
        self._seen_m = 0j  # along the way that the poses went, and to the left of it

    def observe(self, by_poses: Pose, by_scans: Pose) -> None:
        """Two accounts of the sensor's motion from one sweep to the next."""
        driven, seen = complex(*by_poses[:2]), complex(*by_scans[:2])
        self._driven_m += abs(driven)
        self._seen_m += seen * cmath.rect(1, -cmath.phase(driven)) * bool(driven)
        self._turned_rad += abs(by_poses.yaw)
        self._seen_rad += by_scans.yaw * ((by_poses.yaw > 0) - (by_poses.yaw < 0))

    @property
    def yaw_error_rad(self) -> float | None:
        """What the mount's yaw lacks. None until the scans have shown enough driving."""
        is_known = min(self._driven_m, abs(self._seen_m)) > _ENOUGH_M
        return -cmath.phase(self._seen_m) if is_known else None

    @property
    def turn_ratio(self) -> float | None:
        """How far the scans turn for each radian of the poses: -1 for a lidar upside down."""
        return self._seen_rad / self._turned_rad if self._turned_rad > _ENOUGH_RAD else None
