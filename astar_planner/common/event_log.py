"""A short memory of each time that the robot stopped, yielded or braked hard, and why."""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from astar_planner.geometry.pose import Pose

_KEPT = 10


class Event(NamedTuple):
    number: int  # counts from 1, so that a reader can tell which events are new to it
    time_s: float
    place: Pose | None  # None if the robot's pose was not known
    kind: str  # the name of a status, or HARD_BRAKING
    cause: str


class EventLog:
    def __init__(self) -> None:
        self._events: deque[Event] = deque(maxlen=_KEPT)

    @property
    def recent(self) -> tuple[Event, ...]:
        """Oldest first."""
        return tuple(self._events)

    def record(self, time_s: float, place: Pose | None, kind: str, cause: str) -> None:
        number = self._events[-1].number + 1 if self._events else 1
        self._events.append(Event(number, time_s, place, kind, cause))
