"""Checking the times that callers give."""

import sys
from numbers import Real

from astar_planner.errors import InputError


def checked_time(time_s: float, role: str = "A time") -> float:
    if not (isinstance(time_s, Real) and abs(time_s) <= sys.float_info.max):
        raise InputError(f"{role} must be a finite number of seconds, not {time_s!r:.60}.")
    return time_s
