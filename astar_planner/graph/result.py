"""A graph's answer."""

from collections.abc import Hashable
from typing import NamedTuple

from astar_planner.status import Status

_FAILURES = {
    Status.NO_PATH: "No route leads from node {!r} to node {!r}. Check the edges' directions.",
    Status.TIMED_OUT: "The search from node {!r} to node {!r} ran out of time. Allow it more.",
    Status.CANCELLED: "The search from node {!r} to node {!r} was cancelled.",
}


class GraphRoute(NamedTuple):
    """A route, or the reason that there is none, with the evidence for either."""

    status: Status
    start: Hashable
    goal: Hashable
    nodes: list  # from start to goal; empty without a route
    cost: float
    expansions: int
    seconds: float
    algorithm: str

    @property
    def found(self) -> bool:
        return self.status is Status.OK

    @property
    def message(self) -> str:
        if self.found:
            return f"Found a route that costs {self.cost:.10g}."
        return _FAILURES[self.status].format(self.start, self.goal)
