from collections.abc import Callable
from typing import Any, TypeVar

from astar_planner.status import Status

_T = TypeVar("_T")

class Stop:
    now_s: float
    must_pause: bool
    is_urgent: bool
    def cancel(self) -> None: ...
    def reset(self) -> None: ...
    def allow(self, seconds: float) -> None: ...
    def charge(self, seconds: float) -> None: ...
    def pausing(self, search: Callable[..., _T], *arguments: Any, least_s: float = ...) -> _T: ...
    @property
    def status(self) -> Status | None: ...

class WorkStop(Stop):
    turn_ends_s: float
    pause_at_s: float
