"""Telling what moves from what stays, and where it is going."""

from __future__ import annotations

import math
from typing import NamedTuple

from astar_planner.common.arrays import Floats, Mask
from astar_planner.geometry.pose import Pose
from astar_planner.perception.scan import Scan
from astar_planner.perception.segments import Segment, segments_of
from astar_planner.perception.tracks import (
    Track,
    find_motion,
    follow,
    label_beams,
    movers_at,
    sightings,
)
from astar_planner.perception.views import View

# A scan is compared with those at least this much older. A walker shows against the newest, and
# something slow against the older. What is where it was in the last two is still.
_COMPARED_AFTER_S = (0.05, 0.15, 0.25, 0.45, 0.85, 1.45)
_STILL_AFTER_S = _COMPARED_AFTER_S[-2]
_REMEMBERED_S = 2.0


class _Memory(NamedTuple):
    view: View
    seen: dict[Track, list[Segment]]


class Tracker:
    """All sensors share the tracks. Each compares its scans only with its own, because another
    may look over or under what it sees."""

    def __init__(self) -> None:
        self._tracks: list[Track] = []
        self._memories: dict[str, list[_Memory]] = {}  # newest first

    def update(self, sensor: str, scan: Scan, robot: Pose, returns: Mask, on_walls: Mask) -> Mask:
        """Take in a scan made from `robot`, and say which of its beams lie on movers.

        `returns` says which beams hit something outside the body, and `on_walls` which of those
        lie on mapped walls.
        """
        view = View(scan, robot, returns, on_walls)
        memories = self._memories[sensor] = [
            memory
            for memory in self._memories.get(sensor, [])
            if 0 <= view.stamp_s - memory.view.stamp_s < _REMEMBERED_S
        ]
        comparable = _comparable(view, memories)
        for earlier, slack in comparable:
            if view.stamp_s - earlier.view.stamp_s >= _STILL_AFTER_S:
                view.settle(earlier.view, slack)

        self._tracks = follow(self._tracks, segments_of(view), view.stamp_s)
        seen = sightings(self._tracks)
        for earlier, slack in comparable:
            find_motion(seen, view, earlier.seen, earlier.view, slack)

        if not memories or view.stamp_s - memories[0].view.stamp_s >= _COMPARED_AFTER_S[0]:
            memories.insert(0, _Memory(view, seen))
        return label_beams(seen, view)

    def movers(self, now_s: float) -> Floats:
        """M x 6, as in `Surroundings`, carried forward to this time."""
        return movers_at(self._tracks, now_s)

    def shift(self, correction: Pose) -> None:
        """Follow a jump of the localiser: what was at `pose` is at `correction.apply(pose)`."""
        for track in self._tracks:
            track.move(correction)
        for memories in self._memories.values():
            for memory in memories:
                memory.view.move(correction)

    def clear(self) -> None:
        self._tracks, self._memories = [], {}


def _comparable(view: View, memories: list[_Memory]) -> list[tuple[_Memory, float]]:
    """The memories to compare a view with, newest first, each with the slack that it needs."""
    chosen, ages_s = [], list(_COMPARED_AFTER_S)
    for memory in memories:
        age_s = view.stamp_s - memory.view.stamp_s
        if ages_s and age_s >= ages_s[0]:
            ages_s = [later_s for later_s in ages_s if later_s > age_s]
            chosen.append((memory, view.slack_with(memory.view)))
    return [(memory, slack) for memory, slack in chosen if slack < math.inf]
