"""The tracks, and the earlier sweeps that they are judged against."""

from __future__ import annotations

import math

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.geometry.pose import Pose
from astar_planner.perception.localisation.walls import Walls
from astar_planner.perception.sensor.sweep import Sweep
from astar_planner.perception.tracking.association import follow, label_beams, movers_at, walkers_at
from astar_planner.perception.tracking.motion import find_repeats, weigh_motion
from astar_planner.perception.tracking.segments import Segment, segments_of
from astar_planner.perception.tracking.track import Track

# The less reliably a sensor shows a still thing, the longer it takes to know all that is there.
_SHORTEST_MEMORY_S, _LONGEST_MEMORY_S = 1.7, 8.0
_PERIOD_S = 0.07  # sweeps that follow sooner add no evidence of their own
_SPACING = 0.25  # the widest gap between the sweeps that are kept, as a share of their age
_STILL_AFTER_S = 0.85  # what is where it was this long ago is still

Memory = tuple[Sweep, dict[Track, list[Segment]]]


class Tracker:
    """All sensors share the tracks. Each compares its sweeps only with its own, because another
    may look over or under what it sees."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._tracks: list[Track] = []
        self._memories: dict[str, list[Memory]] = {}  # newest first

    def latest(self, sensor: str) -> Sweep | None:
        return next((sweep for sweep, _ in self._memories.get(sensor, ())), None)

    def update(self, sensor: str, sweep: Sweep) -> None:
        """Take in a sweep, and label its returns."""
        memories = _thinned(self._memories.get(sensor, []), sweep)
        old = [each for each, _ in memories if sweep.stamp_s - each.stamp_s >= _STILL_AFTER_S]
        for earlier in old[::3]:
            find_repeats(sweep, earlier)
        self._tracks = follow(self._tracks, segments_of(sweep), sweep)
        sightings = {track: track.parts for track in self._tracks if track.parts}
        share_mapped = np.count_nonzero(sweep.on_walls) / (np.count_nonzero(sweep.hit) or 1)
        movers = sum(track.is_moving() for track in sightings)
        is_due = not memories or sweep.stamp_s - memories[0][0].stamp_s >= _PERIOD_S
        for track, parts in sightings.items():
            was_moving = track.is_moving()
            if is_due:
                weigh_motion(track, sweep, memories, share_mapped, movers)
            label_beams(track, parts)
            if track.is_moving() and not was_moving:
                for _, earlier_sightings in memories:
                    label_beams(track, earlier_sightings.get(track, []))
        sweep.bodies = [track.outline() for track in self._tracks if track.stands_on_legs()]
        self._memories[sensor] = [(sweep, sightings)] * is_due + memories

    def end_at(self, walls: Walls) -> None:
        """Someone who is out of sight, and heading for a wall, will not go on as they did."""
        self._tracks = [track for track in self._tracks if not track.coasts_into(walls)]

    def movers(self, now_s: float) -> Floats:
        """M x 6, as in `Surroundings`, carried forward to this time."""
        return movers_at(self._tracks, now_s)

    def walkers(self, now_s: float) -> Floats:
        """The same for a controller, which should also beware of those who have paused, who are
        hidden, or who have only just come into view in a crowd."""
        return walkers_at(self._tracks, now_s)

    def shift(self, correction: Pose) -> None:
        """What was at `pose` is now at `correction.apply(pose)`."""
        for track in self._tracks:
            track.shift(correction)
        for memories in self._memories.values():
            for sweep, _ in memories:
                sweep.shift(correction)


def _thinned(memories: list[Memory], now: Sweep) -> list[Memory]:
    kept_for_s = min(_SHORTEST_MEMORY_S / (now.reliability + 1e-9) ** 2, _LONGEST_MEMORY_S)
    ages_s = [now.stamp_s - sweep.stamp_s for sweep, _ in memories]
    kept, kept_s = [], 0.0
    for memory, age_s, older_s in zip(memories, ages_s, [*ages_s[1:], math.inf], strict=False):
        if 0 <= age_s < kept_for_s and older_s - kept_s > _SPACING * age_s:
            kept.append(memory)
            kept_s = age_s
    return kept
