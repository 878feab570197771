"""Matching a sweep's segments to the tracks, and finding which of those move."""

import numpy as np

from libc.math cimport fabs, hypot
from libc.stdint cimport uint8_t
from libcpp.algorithm cimport sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from astar_planner.perception.sensor.sweep cimport Sweep
from astar_planner.perception.tracking.segments cimport Centre, Segment
from astar_planner.perception.tracking.track cimport Track

cdef double SAME_THING_M = 0.3
cdef double WIDEST_BODY_M = 0.9
cdef Py_ssize_t CROWD = 5  # among this many walkers, whatever comes into view is likely another

ctypedef pair[double, pair[int, int]] Match  # how far apart, then which track and which segment


def follow(list tracks, list segments, Sweep sweep):
    """The tracks after a sweep with these segments: corrected, begun and ended."""
    cdef Track track
    cdef Segment segment
    tracks = [track for track in tracks if not track.is_lost(sweep.stamp_s)]
    for track in tracks:
        track.predict(sweep.stamp_s)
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
        else:
            track.look_for(sweep)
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


def label_beams(Track track, list parts):
    """Say in their sweep whether these sightings of a track were still or moving."""
    cdef Segment part
    cdef uint8_t[::1] is_moving
    cdef double[:, ::1] places
    cdef int label = track.label()
    cdef int beam
    for part in parts:
        is_moving, places = part.sweep.is_moving, part.sweep.places
        for beam in range(part.first, part.last + 1):
            if part.sweep.label_of[beam]:
                part.sweep.label_of[beam] = label
                is_moving[beam] = track.covers(places[beam, 0], places[beam, 1])


def movers_at(list tracks, double now_s):
    cdef Track track
    tracks = [track for track in tracks if track.is_moving() and track.is_in_sight(now_s)]
    return table(tracks, now_s)


def walkers_at(list tracks, double now_s):
    cdef Track track
    tracks = [track for track in tracks if not track.is_lost(now_s)]
    cdef list walkers = [track for track in tracks if track.is_walker()]
    if len(walkers) >= CROWD:
        walkers += [
            track for track in tracks
            if not track.is_walker()
            and track.seen_s > track.born_s
            and 2 * track.radius_m < WIDEST_BODY_M
        ]
    return table(walkers, now_s)


cdef table(list tracks, double now_s):
    """As `Surroundings.movers` describes."""
    result = np.empty((len(tracks), 6))
    cdef double[:, ::1] rows = result
    cdef int row
    cdef Track track
    for row, track in enumerate(tracks):
        track.describe(now_s, rows[row])
    return result
