"""Matching a view's segments to the tracks, and finding which of those move."""

import numpy as np

from libc.math cimport fabs, hypot
from libc.stdint cimport uint8_t
from libcpp.algorithm cimport sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from astar_planner.perception.segments cimport Centre, Segment, emptiness_of
from astar_planner.perception.track cimport Track
from astar_planner.perception.views cimport SURE, View

cdef double SAME_THING_M = 0.3
cdef double SLOWEST_M_S = 0.1
cdef double COMPACT_S = 0.35, COMPACT_RAD = 0.2
cdef double HIDDEN_FOR_S = 1.5, GLIMPSED_FOR_S = 0.55  # how long an unseen track is kept

ctypedef pair[double, pair[int, int]] Match  # how far apart, then which track and which segment


def follow(list tracks, list segments, double stamp_s):
    """The tracks after a view with these segments: corrected, begun and ended."""
    cdef Track track
    cdef Segment segment
    tracks = [
        track for track in tracks
        if fabs(stamp_s - track.seen_s) < (HIDDEN_FOR_S if track.is_mobile() else GLIMPSED_FOR_S)
    ]
    for track in tracks:
        track.predict(stamp_s)
        track.parts = []
    cdef list born = []
    for segment in left_over(tracks, segments):
        for track in born:
            if track.has_room_for(segment):
                track.parts.append(segment)
                break
        else:
            if segment.last > segment.first:  # one return alone may be dust
                born.append(Track(segment))
    tracks += born
    for track in tracks:
        if track.parts:
            track.correct()
    return without_twins(tracks)


cdef list left_over(list tracks, list segments):
    """Give segments to tracks, the nearest pairs first, and return those that none took."""
    cdef vector[Match] matches
    cdef Track track
    cdef Segment segment
    cdef Centre centre
    cdef int which, at
    cdef double gate_m, reach_m, apart_m
    for which, track in enumerate(tracks):
        gate_m = track.gate_m()
        for at, segment in enumerate(segments):
            reach_m = gate_m + track.radius_m + segment.half_width_m
            if fabs(segment.x - track.x) < reach_m and fabs(segment.y - track.y) < reach_m:
                centre = segment.centre(track.part_radius_m)
                apart_m = hypot(centre.x - track.x, centre.y - track.y)
                if apart_m < gate_m:
                    matches.push_back(Match(apart_m, pair[int, int](which, at)))
    sort(matches.begin(), matches.end())
    cdef list free = segments.copy()
    for match in matches:
        track, segment = tracks[match.second.first], free[match.second.second]
        if segment is not None and track.has_room_for(segment):
            track.parts.append(segment)
            free[match.second.second] = None
    return [segment for segment in free if segment is not None]


cdef list without_twins(list tracks):
    """Two tracks in one place, as when each has taken one leg, become the older of them."""
    cdef list kept = []
    cdef Track track, older
    for track in tracks:
        for older in kept:
            if (track.x - older.x) ** 2 + (track.y - older.y) ** 2 < SAME_THING_M ** 2:
                if older.parts or not track.parts:
                    older.parts += track.parts
                    break
        else:
            kept.append(track)
    return kept


def sightings(list tracks):
    """Each track that the latest view saw, with its segments."""
    cdef Track track
    return {track: track.parts for track in tracks if track.parts}


def find_motion(dict seen, View view, dict seen_earlier, View earlier):
    """Note which tracks have moved since the earlier view: they stand where it saw through, or
    the new view sees through where they stood. A centre that only slides proves nothing."""
    cdef Track track
    cdef int arrived, departed
    cdef double since_s = earlier.stamp_s
    for track in seen:
        is_slow = track.born_s < view.stamp_s and hypot(track.vx, track.vy) < SLOWEST_M_S
        if track.moved_s >= since_s or is_slow:
            continue
        arrived = emptiness_of(track.parts, earlier)
        departed = emptiness_of(seen_earlier.get(track, []), view)
        if not (track.is_moving() or (arrived and departed and is_compact(track, view, earlier))):
            arrived, departed = arrived == SURE, departed == SURE
        # A box that was just put down arrives too, but only once.
        if arrived and (track.born_s <= since_s or track.arrivals.count == 0):
            track.prove(&track.arrivals, since_s)
        if departed:
            track.prove(&track.departures, since_s)


cdef bint is_compact(Track track, View view, View earlier) noexcept:
    """Whether change at both edges must be motion. What slips out of a blind sector, or into one,
    changes at one edge only, unless it fills the view or has had the time to cross it."""
    cdef double range_m = hypot(track.x - view.x, track.y - view.y)
    return view.stamp_s - earlier.stamp_s < COMPACT_S and track.radius_m < COMPACT_RAD * range_m


def label_beams(dict seen, View view):
    """Which beams lie on movers. The view also learns which are still and which are mobile."""
    result = np.zeros(view.count, bool)
    cdef uint8_t[::1] on_movers = result
    cdef Track track
    cdef Segment part
    cdef int beam
    for track in seen:
        role = track.role()
        for part in track.parts:
            for beam in range(part.first, part.last + 1):
                if view.roles[beam]:
                    view.roles[beam] = role
                    on_movers[beam] = track.covers(view.points[beam, 0], view.points[beam, 1])
    return result


def movers_at(list tracks, double now_s):
    """The table that `Surroundings.movers` describes."""
    cdef Track track
    cdef list moving = [
        track for track in tracks
        if track.is_moving() and fabs(now_s - track.seen_s) < HIDDEN_FOR_S
    ]
    result = np.empty((len(moving), 6))
    cdef double[:, ::1] rows = result
    cdef int row
    for row, track in enumerate(moving):
        track.describe(now_s, rows[row])
    return result
