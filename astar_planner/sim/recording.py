"""What happened on a simulated drive."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from astar_planner.common.arrays import Floats, Indices
from astar_planner.geometry.pose import Pose


class PlannerView(NamedTuple):
    """What the planner was last given, and last published."""

    returns: Floats = np.empty((0, 2))  # of the lidar, on the map
    movers: Floats = np.empty((0, 6))  # as in Surroundings
    searched: Indices = np.empty((0, 2), np.intp)
    repaired: Indices = np.empty((0, 2), np.intp)
    path: Floats = np.empty((0, 3))


class SceneSnapshot(NamedTuple):
    time_s: float
    status: str
    message: str
    robot: Pose
    obstacles: list[tuple[Pose, float]]  # each with its width
    walkers: list[tuple[Pose, float]]
    view: PlannerView


@dataclass
class Recording:
    snapshots: list[SceneSnapshot] = field(default_factory=list)
    # The latest values and message of each node's status, by the node's name.
    reports: dict[str, dict[str, str]] = field(default_factory=dict)

    def value(self, node: str, key: str, default: str = "unknown") -> str:
        return self.reports.get(node, {}).get(key, default)

    def status(self, node: str) -> str:
        return self.value(node, "status")
