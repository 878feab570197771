"""Following things from scan to scan, each with a constant-velocity Kalman filter."""

import numpy as np

from libc.math cimport INFINITY, fabs, hypot, sqrt
from libc.stdint cimport uint8_t
from libcpp.algorithm cimport sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from astar_planner.perception.segments cimport Centre, Segment, emptiness_of
from astar_planner.perception.views cimport MOBILE, STILL, SURE, UNDECIDED, Role, View

cdef double WALKING_M_S = 1.0  # the standard deviation of a new track's velocity
cdef double WANDER_M2_S3 = 0.1  # the variance that a velocity gains in a second
cdef double NOISE_M = 0.02, NOISE_RAD = 0.005  # of a measured centre
cdef double SWING_SHARE = 0.15  # of the legs' spread, by which their middle misses the body's
cdef double ADAPTS = 0.3  # the share of each measurement that a track's shape takes on
cdef double BODY_RADIUS_M = 0.25  # a body is wider than the legs that a lidar sees
cdef double STICKS_OUT_M = 0.2  # a foot or a corner, past the radius
cdef double STRIDE_M = 0.9  # from the heel of one foot to the toe of the other
cdef double WIDEST_GATE_M = 0.7, SAME_THING_M = 0.3
cdef double SLOWEST_M_S = 0.1, RESTING_M_S = 0.3
cdef int PROOFS = 2  # of one kind: a failed beam or a step of the pose can give one of each
cdef double COMPACT_S = 0.35, COMPACT_RAD = 0.2
cdef double STOPPED_AFTER_S = 1.0, MAY_START_AGAIN_S = 10.0
cdef double HIDDEN_FOR_S = 1.5, GLIMPSED_FOR_S = 0.55  # how long an unseen track is kept

ctypedef pair[double, pair[int, int]] Match  # how far apart, then which track and which segment


cdef struct Proofs:
    int count  # each soon after the one before
    double since_s  # by the latest of them, it has moved since this time


cdef void add_proof(Proofs* proofs, double since_s) noexcept:
    if since_s > proofs.since_s:
        proofs.count = proofs.count + 1 if since_s - proofs.since_s < STOPPED_AFTER_S else 1
        proofs.since_s = since_s


cdef class Track:
    cdef double x, y, vx, vy, stamp_s
    cdef double position_variance, covariance, velocity_variance  # the same along both axes
    cdef double radius_m  # of the whole thing
    cdef double part_radius_m, parts_spread_m  # of each leg, and how far legs lie from the middle
    cdef double born_s, seen_s
    cdef double moved_s  # it has surely moved since this time
    cdef Proofs arrivals  # it stood where an earlier view saw through
    cdef Proofs departures  # a later view saw through where it had stood
    cdef list parts  # its segments in the latest view

    def __init__(self, Segment segment):
        cdef Centre centre = segment.centre(segment.half_width_m)
        self.x, self.y, self.part_radius_m = centre.x, centre.y, centre.radius_m
        self.stamp_s = self.born_s = self.seen_s = segment.view.stamp_s
        self.position_variance, self.velocity_variance = 1e3, WALKING_M_S * WALKING_M_S
        self.radius_m, self.parts = centre.radius_m, [segment]
        self.arrivals = self.departures = Proofs(0, -INFINITY)
        self.moved_s = -INFINITY

    cdef bint is_moving(self) noexcept:
        return self.stamp_s - self.moved_s <= STOPPED_AFTER_S

    cdef bint is_mobile(self) noexcept:
        return self.stamp_s - self.moved_s < MAY_START_AGAIN_S

    cdef bint covers(self, double x, double y) noexcept:
        """Whether it is a mover that accounts for a return here. Any other return gets marked."""
        cdef double reach_m = max(self.radius_m, BODY_RADIUS_M) + STICKS_OUT_M
        return self.is_moving() and (x - self.x) ** 2 + (y - self.y) ** 2 < reach_m * reach_m

    cdef Role role(self) noexcept:
        if self.is_mobile():
            return MOBILE
        is_resting = self.born_s < self.stamp_s and hypot(self.vx, self.vy) < RESTING_M_S
        return STILL if is_resting else UNDECIDED

    cdef void predict(self, double stamp_s) noexcept:
        """Backwards too, for a sensor whose scans arrive later than another's."""
        cdef double seconds = stamp_s - self.stamp_s, gained = WANDER_M2_S3 * fabs(seconds)
        self.x, self.y = self.x + self.vx * seconds, self.y + self.vy * seconds
        self.position_variance += seconds * (
            2 * self.covariance + seconds * (self.velocity_variance + gained / 3)
        )
        self.covariance += seconds * (self.velocity_variance + gained / 2)
        self.velocity_variance += gained
        self.stamp_s = stamp_s

    cdef double gate_m(self) noexcept:
        """How far from the predicted centre a part may lie."""
        cdef double error_m = 3 * sqrt(self.position_variance)
        return max(min(STRIDE_M / 2 + error_m, WIDEST_GATE_M), self.radius_m + NOISE_M)

    cdef bint has_room_for(self, Segment segment) noexcept:
        """Whether this and its other parts could all be one thing."""
        cdef Centre new = segment.centre(self.part_radius_m), old
        cdef Segment part
        for part in self.parts:
            old = part.centre(self.part_radius_m)
            if hypot(new.x - old.x, new.y - old.y) + new.radius_m + old.radius_m > max(
                STRIDE_M, 2 * self.radius_m + NOISE_M
            ):
                return False
        return True

    cdef Centre measured(self) noexcept:
        """The mean of its parts' centres, by width. The radius is how far they lie from that."""
        cdef Centre centre, mean = Centre(0, 0, 0, 0)
        cdef double share, total_m = 0
        cdef Segment part
        for part in self.parts:
            total_m += part.half_width_m
        for part in self.parts:
            centre, share = part.centre(self.part_radius_m), part.half_width_m / total_m
            mean.x, mean.y = mean.x + share * centre.x, mean.y + share * centre.y
            mean.doubt_m += share * centre.doubt_m
        for part in self.parts:
            centre, share = part.centre(self.part_radius_m), part.half_width_m / total_m
            mean.radius_m += share * hypot(centre.x - mean.x, centre.y - mean.y)
        return mean

    cdef void correct(self) noexcept:
        cdef Centre centre = self.measured()
        cdef Segment part = self.parts[0]
        cdef double error_m = NOISE_M + NOISE_RAD * part.range_m + centre.doubt_m
        # Legs swing about the body, and one may hide the other.
        error_m += self.parts_spread_m * (1 if len(self.parts) == 1 else SWING_SHARE)
        cdef double variance = self.position_variance + error_m * error_m
        cdef double gain = self.position_variance / variance
        cdef double speed_gain = self.covariance / variance
        cdef double off_x = centre.x - self.x, off_y = centre.y - self.y
        self.x, self.y = self.x + gain * off_x, self.y + gain * off_y
        self.vx, self.vy = self.vx + speed_gain * off_x, self.vy + speed_gain * off_y
        self.velocity_variance -= speed_gain * self.covariance
        self.covariance *= 1 - gain
        self.position_variance *= 1 - gain
        self.seen_s = self.stamp_s
        self.learn_shape(centre)

    cdef void learn_shape(self, Centre before) noexcept:
        cdef Segment part, widest = self.parts[0]
        for part in self.parts:
            if part.half_width_m > widest.half_width_m:
                widest = part
        if widest.first_is_hidden or widest.last_is_hidden:
            self.part_radius_m = max(self.part_radius_m, widest.half_width_m)
        else:
            self.part_radius_m += ADAPTS * (widest.half_width_m - self.part_radius_m)
        if len(self.parts) > 1:
            self.parts_spread_m += ADAPTS * (before.radius_m - self.parts_spread_m)
        else:
            self.parts_spread_m *= 1 - ADAPTS / 3
        # A new idea of its size shifts its centre, and that is not motion.
        cdef Centre after = self.measured()
        self.x, self.y = self.x + after.x - before.x, self.y + after.y - before.y
        cdef double reach_m = 0
        for part in self.parts:
            reach_m = max(reach_m, part.reach_from(after.x, after.y))
        self.radius_m += ADAPTS * (reach_m - self.radius_m)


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
    cdef Proofs proofs
    cdef int arrived, departed
    cdef double since_s = earlier.stamp_s
    for track in seen:
        if track.moved_s >= since_s or hypot(track.vx, track.vy) < SLOWEST_M_S:
            continue
        arrived = emptiness_of(track.parts, earlier)
        departed = emptiness_of(seen_earlier.get(track, []), view)
        if not (track.is_moving() or (arrived and departed and is_compact(track, view, earlier))):
            arrived, departed = arrived == SURE, departed == SURE
        # A box that was just put down arrives too, but only once.
        if arrived and (track.born_s <= since_s or track.arrivals.count == 0):
            add_proof(&track.arrivals, since_s)
        if departed:
            add_proof(&track.departures, since_s)
        for proofs in (track.arrivals, track.departures):
            if proofs.count >= PROOFS or track.is_moving():
                track.moved_s = max(track.moved_s, proofs.since_s)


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
    cdef double seconds
    cdef int row
    for row, track in enumerate(moving):
        seconds = now_s - track.stamp_s
        rows[row, 0], rows[row, 1] = track.x + track.vx * seconds, track.y + track.vy * seconds
        rows[row, 2], rows[row, 3] = track.vx, track.vy
        rows[row, 4] = max(track.radius_m, BODY_RADIUS_M)
        rows[row, 5] = sqrt(track.velocity_variance + WANDER_M2_S3 * fabs(seconds))
    return result
