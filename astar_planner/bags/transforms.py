"""The latest transforms in a bag."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from astar_planner.common.arrays import Floats
from astar_planner.errors import InputError
from astar_planner.geometry.pose import Pose


def frame_name(name: str) -> str:
    return name.lstrip("/")  # as ROS 1 wrote them


def planar(place: Any, turn: Any) -> Pose:
    """Of a vector and a quaternion."""
    ahead = turn.w**2 + turn.x**2 - turn.y**2 - turn.z**2
    return Pose(place.x, place.y, math.atan2(2 * (turn.w * turn.z + turn.x * turn.y), ahead))


class Transforms:
    def __init__(self) -> None:
        self.parents: dict[str, str] = {}
        self._to_parent: dict[str, Any] = {}

    def add(self, link: Any) -> tuple[str, str]:
        """Returns the names of its parent and its child."""
        parent, child = frame_name(link.header.frame_id), frame_name(link.child_frame_id)
        self.parents[child], self._to_parent[child] = parent, link.transform
        return parent, child

    def chain(self, frame: str) -> list[str]:
        """The frame, its parent, and so on to the root."""
        frames = [frame]
        while (parent := self.parents.get(frames[-1])) is not None and parent not in frames:
            frames.append(parent)
        return frames

    def between(self, target: str, source: str) -> Floats | None:
        """The 4 x 4 pose of `source` in `target`, if they are connected."""
        chains = self.chain(target), self.chain(source)
        shared = next((frame for frame in chains[0] if frame in chains[1]), None)
        if shared is None:
            return None
        of_target, of_source = (self._along(chain[: chain.index(shared)]) for chain in chains)
        return np.linalg.inv(of_target) @ of_source

    def _along(self, frames: list[str]) -> Floats:
        matrix = np.eye(4)
        for frame in frames:
            place, turn = self._to_parent[frame].translation, self._to_parent[frame].rotation
            link, quaternion = np.eye(4), (turn.x, turn.y, turn.z, turn.w)
            if not 0.5 < math.hypot(*quaternion) < 2 or math.isnan(place.x + place.y + place.z):
                raise InputError(f"Its transform of '{frame}' is not a valid pose.")
            link[:3, :3], link[:3, 3] = (
                Rotation.from_quat(quaternion).as_matrix(),
                (place.x, place.y, place.z),
            )
            matrix = link @ matrix
        return matrix


def from_above(matrix: Floats) -> Pose:
    return Pose(float(matrix[0, 3]), float(matrix[1, 3]), math.atan2(matrix[1, 0], matrix[0, 0]))
