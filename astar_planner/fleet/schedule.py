"""The fleet planner's answer."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from astar_planner.common.arrays import Floats
from astar_planner.status import Status


@dataclass(frozen=True, eq=False)
class Schedule:
    """The robot waits at each point from its arrival to its departure, then drives straight to
    the next at a steady speed. It never leaves the last."""

    points: Floats  # N x 2, in the map's frame
    arrivals_s: Floats
    departures_s: Floats

    def position_at(self, time_s: ArrayLike) -> Floats:
        """(x, y) at one time, or N x 2 at many."""
        times = np.column_stack([self.arrivals_s, self.departures_s]).ravel()[:-1]
        corners = self.points.repeat(2, axis=0)[:-1]
        when = np.asarray(time_s, float)
        return np.stack([np.interp(when, times, axis) for axis in corners.T], axis=-1)


@dataclass(frozen=True, eq=False)
class FleetPlan:
    """A schedule for every robot, or none at all and the reason."""

    status: Status
    message: str
    schedules: dict[Hashable, Schedule] = field(default_factory=dict)
    # The robot that has no way, then those that stand in it.
    conflict: tuple[Hashable, ...] = ()
    attempts: int = 0  # orders of priority tried
    expansions: int = 0
    seconds: float = 0.0

    @property
    def found(self) -> bool:
        return self.status in (Status.OK, Status.NEAR_GOAL)


class NoScheduleError(Exception):
    """Carries a failure up to `FleetPlanner.plan`, which returns it as a plan."""

    def __init__(self, status: Status, message: str, *conflict: Hashable) -> None:
        self.status, self.message, self.conflict = status, message, conflict
