"""One robot's schedule as it is carried out: what it has cleared, and what it has been released."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.fleet.reservations import comes_within
from astar_planner.fleet.schedule import Schedule

Point = Sequence[float]

_POSE_SPACING_M = 0.05
_DOUBLING_BACK = -0.5  # the cosine of a turn that a follower would cut short


class ScheduleProgress:
    """Step n leads from point n to point n + 1. The robot has cleared the steps before `cleared`,
    may drive those before `released`, and so holds the line between those two points."""

    def __init__(self, place: Point) -> None:
        self.points: list[Point] = [tuple(place[:2])]
        self.begins_s: list[float] = []  # by step
        self.ends_s: list[float] = []
        self.cleared = self.released = 0

    @property
    def held(self) -> list[Point]:
        return self.points[self.cleared : self.released + 1]

    @property
    def has_more(self) -> bool:
        """Whether any step is yet to be released."""
        return self.released < len(self.begins_s)

    @property
    def is_under_way(self) -> bool:
        return self.cleared < self.released

    def left_m(self, place: Point) -> float:
        """From a place on the present step to the end of the schedule."""
        line = [place, *self.points[self.cleared + 1 :]]
        return sum(map(math.dist, line, line[1:]))

    def continue_with(self, schedule: Schedule | None, now_s: float) -> None:
        """Replace all that is not released by a schedule from the end of what is."""
        kept = slice(self.cleared, self.released)
        self.points = self.held
        self.begins_s, self.ends_s = self.begins_s[kept], self.ends_s[kept]
        self.cleared, self.released = 0, len(self.begins_s)
        if schedule is not None:
            self.points += map(tuple, schedule.points[1:].tolist())
            self.begins_s += (now_s + schedule.departures_s[:-1]).tolist()
            self.ends_s += (now_s + schedule.arrivals_s[1:]).tolist()

    def track(self, place: Point, tolerance_m: float, reached_m: float) -> bool:
        """Clear the steps behind the robot, and any whose end is within `reached_m` of it.

        False if it is not on the line that it holds.
        """
        for step in range(self.cleared, self.released + 1):
            # The earliest step that fits: where the line passes twice, the robot keeps the most.
            if comes_within(place, place, self._step(step), tolerance_m):
                break
        else:
            return False
        while step < self.released and math.dist(place, self.points[step + 1]) < reached_m:
            step += 1
        self.cleared = step
        return True

    def wants_more(self, most_m: float) -> bool:
        """Whether the next step may be released as far as this robot alone is concerned."""
        if not (self.has_more and self.is_under_way):
            return self.has_more
        line = self.points[self.cleared : self.released + 2]
        a, b, c = (complex(*point) for point in line[-3:])
        turn = (c - b) * (b - a).conjugate()
        length_m = sum(map(math.dist, line, line[1:]))
        return length_m <= most_m and turn.real >= _DOUBLING_BACK * abs(turn)

    def must_wait_for(self, other: ScheduleProgress, reach_m: float) -> bool:
        """Whether the next step comes near one that the other has yet to clear, and either holds
        or was scheduled to make first."""
        earlier = bisect_right(other.ends_s, self.begins_s[self.released], other.released)
        if earlier == other.cleared:
            return False
        a, b = self.points[self.released : self.released + 2]
        return comes_within(a, b, other.points[other.cleared : earlier + 1], reach_m)

    def path(self, now_s: float, last_yaw: float) -> tuple[Floats, Floats]:
        """Close-set poses along the held line, and when each is expected. Each faces the way on;
        `last_yaw` is for the end of the whole schedule."""
        poses, times_s, due_s = [], [], now_s
        for step in range(self.cleared, self.released):
            (ax, ay), (bx, by) = self._step(step)
            pieces = math.ceil(math.hypot(bx - ax, by - ay) / _POSE_SPACING_M)
            takes_s = self.ends_s[step] - self.begins_s[step]
            for share in (piece / pieces for piece in range(pieces)):
                poses.append((ax + share * (bx - ax), ay + share * (by - ay), self.heading(step)))
                times_s.append(due_s + share * takes_s)
            due_s += takes_s
        yaw = self.heading(self.released) if self.has_more else last_yaw
        return np.array([*poses, (*self.points[self.released], yaw)]), np.array([*times_s, due_s])

    def heading(self, step: int) -> float:
        (ax, ay), (bx, by) = self.points[step : step + 2]
        return math.atan2(by - ay, bx - ax)

    def _step(self, step: int) -> list[Point]:
        """Its two ends, or just the first if it is not released."""
        return self.points[step : min(step + 1, self.released) + 1]
