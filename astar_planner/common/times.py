"""Checking the times that callers give."""

import math
from numbers import Real

from astar_planner.errors import InputError


def checked_time(time_s: float, role: str = "A time") -> float:
    if not (isinstance(time_s, Real) and math.isfinite(time_s)):
        raise InputError(f"{role} must be a finite number of seconds, not {time_s!r}.")
    return time_s
