"""Long work, done a little at a time so that a control loop can go on in between.

Such work is a generator, which yields wherever it can pause and returns its result.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Generator
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from astar_planner.costmap.costmap import COPY_S_PER_CELL
from astar_planner.search.core.stop import Stop, WorkStop
from astar_planner.status import Status

if TYPE_CHECKING:
    from astar_planner.maps import Spot
    from astar_planner.search.core.base import Search
    from astar_planner.search.core.route import Route

T = TypeVar("T")
# It yields None if it could go on at once. Anything else ends its turn.
Steps = Generator[Any, None, T]

# The work that one step of a control loop may spend on searching: a fifth of a period at 20 Hz.
TURN_S = 0.01
# While a robot moves, a search that cannot pause gets this long: a command period at 20 Hz.
_UNPAUSED_S = 0.05
_WAITING = object()


def finished(steps: Steps[T]) -> T:
    """Do it all now."""
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value


class Task(Generic[T]):
    """Does some steps at each turn, until `is_done`."""

    result: T

    def __init__(self, steps: Steps[T], stop: Stop) -> None:
        assert isinstance(stop, WorkStop)
        self._steps, self._stop = steps, stop
        self.is_done, self.work_s = False, 0.0

    def advance(self) -> object:
        """Go on until the turn's work is used up, or something is yielded. Returns that."""
        stop, began_s = self._stop, self._stop.now_s
        stop.pause_at_s = stop.turn_ends_s
        try:
            while (value := next(self._steps)) is None and not stop.must_pause:
                pass
            return value
        except StopIteration as end:
            self.is_done, self.result = True, end.value
            return None
        finally:
            stop.pause_at_s = math.inf
            self.work_s += stop.now_s - began_s


class Budget:
    """One time limit for several searches, on the stop's clock. Their pauses do not count."""

    def __init__(self, stop: Stop, limit_s: float, may_resume: Callable[[], bool]) -> None:
        self.stop, self.limit_s, self.left_s = stop, limit_s, limit_s
        self._may_resume, self._began_s = may_resume, time.perf_counter()

    @property
    def wall_s(self) -> float:
        """How long they have really taken. It is for reports only."""
        return time.perf_counter() - self._began_s

    def spent_on(self, steps: Steps[T], at_most_s: float) -> Steps[T | None]:
        """Returns None if the steps could not go on after a pause."""
        stop, kept_s = self.stop, max(self.left_s - at_most_s, 0)
        while True:
            resumed_s = stop.now_s
            stop.allow(self.left_s - kept_s)
            try:
                while (signal := next(steps)) is None and not stop.must_pause:
                    pass
            except StopIteration as end:
                return end.value
            finally:
                self.left_s -= stop.now_s - resumed_s
            wall_s = self.wall_s
            yield signal
            self._began_s = time.perf_counter() - wall_s
            if not self._may_resume():
                return None


def with_a_copy_of_the_costs(make: Callable[[], T], cells: int, stop: Stop) -> Steps[T]:
    """Make something that copies a costmap. On a large map, that gets a turn to itself."""
    stop.charge(COPY_S_PER_CELL * cells)
    yield
    made = make()
    stop.charge(COPY_S_PER_CELL * cells)
    yield
    return made


def standing(stop: Stop) -> Steps[None]:
    """Wait until the robot is at rest, before long work that cannot pause."""
    while stop.is_urgent:
        yield _WAITING


def find_in_steps(search: Search, start: Spot, goal: Spot, stop: Stop) -> Steps[Route]:
    def has_paused(route: Route) -> bool:
        return route.status is Status.TIMED_OUT and not route.reason and stop.status is None

    if search.resume is None:
        allowed_s = _UNPAUSED_S if stop.is_urgent else math.inf
        route = stop.pausing(search.find, start, goal, least_s=allowed_s)
        if not has_paused(route):
            return route
        yield from standing(stop)
        return search.find(start, goal, stop)
    route = stop.pausing(search.find, start, goal, least_s=TURN_S / 2)  # a pause may cost its work
    while has_paused(route):
        yield
        route = stop.pausing(search.resume, start, goal)
    return route
