"""What a decision is made on."""

from __future__ import annotations

from typing import NamedTuple

from astar_planner.geometry.pose import Pose
from astar_planner.navigator.decision import ControllerReport
from astar_planner.navigator.inputs.line_of_sight import LineOfSight
from astar_planner.navigator.route.traffic import Traffic


class Moment(NamedTuple):
    robot: Pose
    now_s: float
    traffic: Traffic
    controller: ControllerReport
    sight: LineOfSight
