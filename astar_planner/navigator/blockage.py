"""Finding out which layer stands between the robot and its goal, by planning without it."""

from __future__ import annotations

from collections.abc import Sequence

from astar_planner.common.arrays import Indices
from astar_planner.costmap import Costmap
from astar_planner.costmap.costmap import KEEPOUT, MARKED
from astar_planner.maps.grid import cells_under
from astar_planner.plan import Plan
from astar_planner.planner import Planner

BY_SCAN = "An obstacle in the scan blocks the way; the robot goes on when it clears."
BY_KEEPOUT = "A keepout zone blocks the way. Lift it, or choose another goal."
BY_MAP = "The map itself blocks the way, with walls or unknown space. Choose another goal."


def what_blocks(planner: Planner, start: Sequence[float], goal: Sequence[float]) -> str:
    costmap = planner.costmap
    for layer, removed, verdict in (
        (MARKED, MARKED, BY_SCAN),
        (KEEPOUT, MARKED | KEEPOUT, BY_KEEPOUT),
    ):
        present = (costmap.overlay & layer).any()
        if present and _plan_on(costmap.without(removed), planner, start, goal).found:
            return verdict
    return BY_MAP


def marks_worth_a_look(
    planner: Planner, start: Sequence[float], goal: Sequence[float], doubtful: Indices
) -> Indices:
    """Those of the `doubtful` marks that lie on the route which forgetting them would open."""
    if len(doubtful) == 0:
        return doubtful
    plan = _plan_on(planner.costmap.without(MARKED, doubtful), planner, start, goal)
    if not plan.found:
        return doubtful[:0]
    from scipy.spatial import KDTree  # slow to import, and seldom needed

    distances, _ = KDTree(cells_under(planner.grid.to_grid(plan.poses))).query(doubtful)
    return doubtful[distances <= 2 * planner.costmap.inflation.reach + 2]


def _plan_on(
    costmap: Costmap, like: Planner, start: Sequence[float], goal: Sequence[float]
) -> Plan:
    return Planner(costmap, like.settings, like.stop).plan(start, goal)
