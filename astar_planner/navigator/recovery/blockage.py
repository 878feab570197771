"""Finding out which layer stands between the robot and its goal, by planning without it."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from functools import partial

from astar_planner.costmap.costmap import FORBIDDEN, MARKED, Costmap
from astar_planner.plan import Plan
from astar_planner.planner import Planner
from astar_planner.search.core.steps import Steps, with_a_copy_of_the_costs
from astar_planner.status import Status


class Blockage(Enum):
    """Each value is the words for it."""

    SCAN = "An obstacle in the scan blocks the way; the robot goes on when it clears."
    KEEPOUT = "A keepout zone blocks the way. Lift it, or choose another goal."
    MAP = "The map itself blocks the way, with walls or unknown space. Choose another goal."
    UNDIAGNOSED = "The search for what blocks the way was cut short."

    @property
    def is_permanent(self) -> bool:
        return self in (Blockage.KEEPOUT, Blockage.MAP)


def diagnose(
    planner: Planner, start: Sequence[float], goal: Sequence[float]
) -> Steps[tuple[Blockage, Plan | None]]:
    """Also the path that there would be without the blockage."""
    costmap = planner.costmap
    for layer, blockage in ((MARKED, Blockage.SCAN), (FORBIDDEN, Blockage.KEEPOUT)):
        last, costmap = costmap, (yield from costmap.without(layer, planner.stop))
        if costmap is not last:
            plan = yield from plan_on(costmap, planner, start, goal)
            if plan.found:
                return blockage, plan
            if plan.status in (Status.TIMED_OUT, Status.CANCELLED):
                return Blockage.UNDIAGNOSED, None
    return Blockage.MAP, None


def plan_on(
    costmap: Costmap, like: Planner, start: Sequence[float], goal: Sequence[float]
) -> Steps[Plan]:
    make = partial(Planner, costmap, like.settings, like.stop)
    planner = yield from with_a_copy_of_the_costs(make, costmap.costs.size, like.stop)
    return (yield from planner.plan_in_steps(start, goal))
