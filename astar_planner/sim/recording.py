"""What happened on a simulated drive."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.geometry.pose import Pose


class SceneSnapshot(NamedTuple):
    time_s: float
    status: str
    robot: Pose
    obstacles: list[tuple[Pose, float]]  # each with its width
    walkers: list[tuple[Pose, float]]
    path: Floats


@dataclass
class Recording:
    snapshots: list[SceneSnapshot] = field(default_factory=list)
    # The latest values and message of each node's status, by the node's name.
    reports: dict[str, dict[str, str]] = field(default_factory=dict)
    path: Floats = field(default_factory=lambda: np.empty((0, 3)))

    def value(self, node: str, key: str, default: str = "unknown") -> str:
        return self.reports.get(node, {}).get(key, default)

    def status(self, node: str) -> str:
        return self.value(node, "status")
