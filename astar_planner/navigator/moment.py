"""What a decision is made on."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from astar_planner.geometry.pose import Pose
from astar_planner.navigator.decision import ControllerReport
from astar_planner.navigator.route.traffic import Traffic

# The farthest that the robot backs with no sensor behind: enough to take a cart out of its bay.
_UNSEEN_REVERSE_M = 2.0


class Moment(NamedTuple):
    robot: Pose
    now_s: float
    traffic: Traffic
    controller: ControllerReport
    sees_behind: Callable[[], bool]

    @property
    def may_reverse_m(self) -> float:
        return math.inf if self.sees_behind() else _UNSEEN_REVERSE_M
