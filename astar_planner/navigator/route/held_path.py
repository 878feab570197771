"""The path that the robot is on, and when to give it up for another."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import count

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.geometry.pose import Pose
from astar_planner.plan import Plan
from astar_planner.planner import Planner

OFF_PATH_M = 0.3
_OFF_SWEPT_PATH_M = 0.1  # a path with headings is checked only where it lies, not from the robot
_LOOK_AHEAD_M = 1.5  # for the robot's place on the path: less than a hairpin round a wall
_METRES_PER_RADIAN = 0.1
_PASSES_WITHIN_M = 0.35  # of a pose that is to be passed through
path_ids = count(1)


class HeldPath:
    """`review` brings the public attributes up to date with the robot's pose and the costs."""

    def __init__(self, plan: Plan, planner: Planner, vias: Sequence[Floats] = ()) -> None:
        """`vias` are the points on the way that the path must pass."""
        self.plan, self.planner, self.vias = plan, planner, list(vias)
        self.id = next(path_ids)
        self.poses = plan.poses  # from the robot onward
        self.cost = plan.cost  # infinite if they are blocked, or the robot has left them
        self.is_left = False
        self.is_bent = False  # round people, so that it can be straightened once they have gone
        self._progress = 0
        self._revision = planner.costmap.cells.revision

    @property
    def is_void(self) -> bool:
        return self.cost == math.inf

    @property
    def is_leading_out(self) -> bool:
        return self._progress < self.plan.lead_out

    def would_pass_its_vias(self, poses: Floats) -> bool:
        return all(np.hypot(*(poses[:, :2] - via).T).min() <= _PASSES_WITHIN_M for via in self.vias)

    def review(self, robot: Pose, leeway_m: float = OFF_PATH_M) -> None:
        """The robot has left the path if it is over `leeway_m` from it."""
        cell_m, has_headings = self.planner.grid.resolution_m, self.plan.has_headings
        off_path_m = self._advance(robot, _METRES_PER_RADIAN * has_headings)
        if has_headings and off_path_m > _OFF_SWEPT_PATH_M and not self._has_room_to_rejoin(robot):
            leeway_m = _OFF_SWEPT_PATH_M
        self.is_left = off_path_m > max(leeway_m, cell_m)
        if self.is_left:
            self.cost = math.inf
            return
        if self.is_leading_out:
            # A lead-out crosses blocked cells, so it holds only while no cost changes.
            self.poses = self.plan.poses[self._progress :]
            is_changed = self.planner.costmap.cells.revision != self._revision
            self.cost = math.inf if is_changed else self.plan.cost
            return
        if has_headings:  # a straight link from the robot would break its curvature limit
            self.poses = self.plan.poses[min(self._progress, len(self.plan.poses) - 2) :]
        else:
            self.poses = self._rejoined(robot, 1 + math.ceil(4 * off_path_m / cell_m))
        self.cost = self.planner.cost_of(self.poses, has_headings)

    def _has_room_to_rejoin(self, robot: Pose) -> bool:
        """Whether it is on open floor, where the default search would not have needed headings."""
        link = np.array([robot, self.plan.poses[self._progress]])
        is_default = self.planner.settings.falls_back_on_lattice
        return is_default and self.planner.cost_of(link, has_headings=False) < math.inf

    def _advance(self, robot: Pose, heading_weight: float) -> float:
        """Move on to the nearest pose, never back, and return how far away it is."""
        reach = 2 + math.ceil(_LOOK_AHEAD_M / self.planner.grid.resolution_m)
        ahead = self.plan.poses[self._progress : self._progress + reach]
        if self.vias:  # the way back from a via may lie right beside the way to it
            is_at_via = np.hypot(*(ahead[:, :2] - self.vias[0]).T) <= _PASSES_WITHIN_M
            ahead = ahead[: is_at_via.argmax() + 1] if is_at_via.any() else ahead
        distances = np.hypot(ahead[:, 0] - robot.x, ahead[:, 1] - robot.y)
        turns = np.abs((ahead[:, 2] - robot.yaw + math.pi) % math.tau - math.pi)
        nearest = int((distances + heading_weight * turns).argmin())
        self._progress += nearest
        if self.vias and is_at_via[nearest]:
            del self.vias[0]
            return self._advance(robot, heading_weight)
        return float(distances[nearest])

    def _rejoined(self, robot: Pose, skip: int) -> Floats:
        """The rest of the path, after a straight link from the robot to `skip` poses ahead."""
        rest = self.plan.poses[min(self._progress + skip, len(self.plan.poses) - 1) :]
        dx, dy = rest[0, 0] - robot.x, rest[0, 1] - robot.y
        pieces = math.ceil(math.hypot(dx, dy) / self.planner.grid.resolution_m)
        if len(rest) == 1 and pieces <= 1:
            return np.vstack([robot, rest])  # all that is left is to turn
        fractions = np.arange(max(pieces, 1))[:, None] / max(pieces, 1)
        link = np.array([robot.x, robot.y, math.atan2(dy, dx)]) + fractions * [dx, dy, 0]
        return np.vstack([link, rest])
