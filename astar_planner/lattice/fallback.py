"""What the default search does for a footprint, where its route leaves no room to turn.

The grid search plans for the disc inside the body, on costs that steer it to open floor. Its path
stands if the disc round the body fits all along it, since any heading is then safe.
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from astar_planner.common.arrays import Floats, Mask
from astar_planner.costmap import Costmap
from astar_planner.geometry.pose import step_lengths
from astar_planner.lattice.search import LatticeSearch
from astar_planner.search import SearchSpace, Steps, reasons
from astar_planner.search.core.steps import Budget, with_a_copy_of_the_costs
from astar_planner.search.endpoints.resolver import EndpointResolver
from astar_planner.status import Status

if TYPE_CHECKING:
    from astar_planner.plan import Plan

    # Plans by a resolver, from a start to a goal, within so many seconds.
    _Place = tuple[float, ...]
    Attempt = Callable[[EndpointResolver, _Place, _Place, float], Steps[Plan]]

# A way round a tight place is taken if it adds no more than these together.
_DETOUR_SHARE, _DETOUR_M = 0.1, 2.0
# A gap that only the inner disc passes can mislead the lattice for long. If there is a way round,
# however far, it gets no longer than this.
_PATIENCE_S = 0.3
_JOIN_POSES = 20  # how far past its lead-out a way round is joined


class Fallback:
    def __init__(self, costmap: Costmap, space: SearchSpace) -> None:
        self.lattice = LatticeSearch(space)
        self._costmap, self._space = costmap, space
        self._swept = EndpointResolver(costmap, self.lattice)
        self._roomy: EndpointResolver | None = None
        self._misled_towards: tuple[float, ...] = ()  # the last goal to exhaust that patience

    def room_to_turn(self, poses: Floats) -> Mask:
        """For each of N x 3 poses, whether the disc round the padded body is clear."""
        return self.lattice.room_to_turn(
            np.column_stack([self._costmap.grid.to_grid(poses), poses[:, 2]])
        )

    def instead_of(
        self, tight: Plan, start: _Place, goal: _Place, attempt: Attempt, budget: Budget
    ) -> Steps[Plan]:
        """A short way round on the grid, or else the lattice's way, or else a long way round."""
        self._roomy = self._roomy or (
            yield from with_a_copy_of_the_costs(
                self._make_roomy, self._costmap.costs.size, budget.stop
            )
        )
        self._roomy.search.space.use_settings(self._space.settings)
        detour = yield from attempt(self._roomy, start, goal, math.inf)
        has_room = self.room_to_turn(detour.poses)
        has_detour = detour.found and has_room[detour.lead_out :].all()
        is_short = detour.length_m <= (1 + _DETOUR_SHARE) * tight.length_m + _DETOUR_M
        if has_detour and has_room.all() and is_short and detour.status is Status.OK:
            return detour

        if not has_detour or is_short or goal != self._misled_towards:
            within_s = _PATIENCE_S if has_detour else math.inf
            swept = yield from attempt(self._swept, start, goal, within_s)
            if swept.status is Status.START_BLOCKED:
                return (yield from self._led_out(tight, goal, attempt)) or swept
            if swept.found or swept.status is Status.CANCELLED or not has_detour:
                return swept
            if swept.status is Status.TIMED_OUT and budget.left_s > 0:
                self._misled_towards = goal
        if has_room.all():
            return detour
        # The lattice need only take the robot out to where the way round has room.
        rest = detour.poses[min(detour.lead_out + _JOIN_POSES, len(detour.poses) - 1) :]
        first = yield from attempt(self._swept, start, tuple(rest[0].tolist()), math.inf)
        return _spliced(first.poses, rest, detour, lead_out=0) if first.found else first

    def _make_roomy(self) -> EndpointResolver:
        """The grid search again, kept off the cells whose cost shows them to be too tight."""
        settings, cell_m = self._space.settings, self._space.resolution_m
        # Inflation measures between centres, and a path may run anywhere in a cell.
        needed_m = settings.enclosing_radius_m + settings.margin_m(cell_m) + math.sqrt(2) * cell_m
        roomy_costs = int((self._costmap.inflation.clearance_m_by_cost >= needed_m).sum())
        space = SearchSpace(self._costmap.cells, settings, cell_m, max(roomy_costs, 1))
        return EndpointResolver(self._costmap, settings.search(space))

    def _led_out(self, tight: Plan, goal: _Place, attempt: Attempt) -> Steps[Plan | None]:
        """The lattice leads out of nothing that the body overlaps. Out of a keepout zone or
        unknown space the grid's path will do, if there is nothing real to swing into."""
        count = int(self.room_to_turn(tight.poses).argmax())
        way_out, radius_m = tight.poses[: count + 1], self._space.settings.enclosing_radius_m
        if count == 0 or self._costmap.has_obstacle_near(way_out, radius_m):
            return None
        plan = yield from attempt(self._swept, tuple(way_out[-1].tolist()), goal, math.inf)
        return _spliced(way_out, plan.poses, plan, lead_out=count) if plan.found else plan


def _spliced(first: Floats, rest: Floats, plan: Plan, lead_out: int) -> Plan:
    """`plan`, by other poses. `rest` begins where `first` ends."""
    poses = np.vstack([first[:-1], rest])
    length_m = float(step_lengths(poses).sum())
    return dataclasses.replace(
        plan,
        message=f"Found a path of {length_m:.2f} m. {reasons.LEADS_OUT}",
        poses=poses,
        cost=plan.cost + length_m - plan.length_m,
        length_m=length_m,
        lead_out=lead_out,
        has_headings=True,
    )
