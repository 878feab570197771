"""Finding out which layer stands between the robot and its goal, by planning without it."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum

from astar_planner.common.arrays import Indices
from astar_planner.costmap.costmap import FORBIDDEN, MARKED
from astar_planner.plan import Plan
from astar_planner.planner import Planner
from astar_planner.status import Status


class Blockage(Enum):
    """Each value is the words for it."""

    SCAN = "An obstacle in the scan blocks the way; the robot goes on when it clears."
    KEEPOUT = "A keepout zone blocks the way. Lift it, or choose another goal."
    MAP = "The map itself blocks the way, with walls or unknown space. Choose another goal."
    UNDIAGNOSED = "The search for what blocks the way was cut short."

    @property
    def is_lasting(self) -> bool:
        return self in (Blockage.KEEPOUT, Blockage.MAP)


def diagnose(planner: Planner, start: Sequence[float], goal: Sequence[float]) -> Blockage:
    for layer, removed, blockage in (
        (MARKED, MARKED, Blockage.SCAN),
        (FORBIDDEN, MARKED | FORBIDDEN, Blockage.KEEPOUT),
    ):
        if (planner.costmap.overlay & layer).any():
            plan = plan_without(planner, start, goal, removed)
            if plan.found:
                return blockage
            if plan.status in (Status.TIMED_OUT, Status.CANCELLED):
                return Blockage.UNDIAGNOSED
    return Blockage.MAP


def plan_without(
    planner: Planner,
    start: Sequence[float],
    goal: Sequence[float],
    layers: int,
    cells: Indices | None = None,
) -> Plan:
    """On a copy of the costmap from which some overlay bits are cleared, in `cells` or in all."""
    costmap = planner.costmap.without(layers, cells)
    return Planner(costmap, planner.settings, planner.stop).plan(start, goal)
