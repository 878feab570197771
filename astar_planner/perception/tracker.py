"""Telling what moves from what stays, and where it is going."""

from __future__ import annotations

from typing import NamedTuple

from astar_planner.common.arrays import Floats, Mask
from astar_planner.geometry.pose import Pose
from astar_planner.perception.alignment import alignment, contradicts
from astar_planner.perception.scan import Scan
from astar_planner.perception.segments import Segment, segments_of
from astar_planner.perception.track import Track
from astar_planner.perception.tracks import (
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
        # Tracks and views are kept in a frame in which still things stay put, whatever the
        # localiser does.
        self._steady_from_map = Pose(0.0, 0.0)
        self._tracks: list[Track] = []
        self._memories: dict[str, list[_Memory]] = {}  # newest first

    def update(self, sensor: str, scan: Scan, robot: Pose, returns: Mask, on_walls: Mask) -> Mask:
        """Take in a scan made from `robot`, and say which of its beams lie on movers.

        `returns` says which beams hit something outside the body, and `on_walls` which of those
        lie on mapped walls.
        """
        view = View(scan, self._steady_from_map.apply(robot), returns, on_walls)
        memories = self._memories[sensor] = [
            memory
            for memory in self._memories.get(sensor, [])
            if 0 <= view.stamp_s - memory.view.stamp_s < _REMEMBERED_S
        ]
        if memories:
            correction = alignment(view, memories[0].view)
            view.succeed(memories[0].view, correction)
            if correction:
                self._steady_from_map = correction.apply(self._steady_from_map)
            if contradicts(view, memories[0].view):
                memories.clear()
        compared = _spaced_out(memories, view.stamp_s)
        for earlier in compared:
            if view.stamp_s - earlier.view.stamp_s >= _STILL_AFTER_S:
                view.settle(earlier.view)

        self._tracks = follow(self._tracks, segments_of(view), view.stamp_s)
        seen = sightings(self._tracks)
        for earlier in compared:
            find_motion(seen, view, earlier.seen, earlier.view)

        if not memories or view.stamp_s - memories[0].view.stamp_s >= _COMPARED_AFTER_S[0]:
            memories.insert(0, _Memory(view, seen))
        return label_beams(seen, view)

    def movers(self, now_s: float) -> Floats:
        """M x 6, as in `Surroundings`, carried forward to this time."""
        movers, map_from_steady = movers_at(self._tracks, now_s), self._steady_from_map.inverse()
        movers[:, :2] = map_from_steady.apply_to_points(movers[:, :2])
        movers[:, 2:4] = Pose(0.0, 0.0, map_from_steady.yaw).apply_to_points(movers[:, 2:4])
        return movers

    def shift(self, correction: Pose) -> None:
        """Follow a jump of the localiser: what was at `pose` is at `correction.apply(pose)`."""
        self._steady_from_map = self._steady_from_map.apply(correction.inverse())

    def clear(self) -> None:
        self._tracks, self._memories = [], {}


def _spaced_out(memories: list[_Memory], now_s: float) -> list[_Memory]:
    """The newest memory past each of the ages that are compared."""
    chosen, ages_s = [], list(_COMPARED_AFTER_S)
    for memory in memories:
        age_s = now_s - memory.view.stamp_s
        if ages_s and age_s >= ages_s[0]:
            ages_s = [later_s for later_s in ages_s if later_s > age_s]
            chosen.append(memory)
    return chosen
