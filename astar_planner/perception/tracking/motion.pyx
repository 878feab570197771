"""Whether a track really moves, judged against the sensor's earlier sweeps.

Still things seem to move all the time: a wall comes into view bit by bit, and a track hops from one
leg of a chair to the next. But they are found where the sensor has had returns before, and they
stay there. A mover keeps turning up on floor that was empty, and is gone from where it was.

The weights were fitted to the recordings of seven robots and to simulated crowds, all at once.
"""

from libc.math cimport INFINITY, fabs, hypot

from astar_planner.perception.sensor.sweep cimport REPEATED, UNDECIDED, Sweep, Window
from astar_planner.perception.tracking.segments cimport Segment
from astar_planner.perception.tracking.track cimport Track

# What a sweep adds to a track's evidence, at most. One from which a track is a mover adds up to 1.
cdef double ON_NEW_FLOOR = 1.4, SEEN_THROUGH = 0.7, ON_OLD_RETURNS = -1.2, AT_REST = -0.6
cdef double CROWD = 6, LIKELIER_IN_A_CROWD = 4
cdef double SLOWEST_M_S = 0.1, STEP_M = 0.4, STEP_S = 0.8
cdef double LEG_M = 0.08, PERSON_M = 0.8
cdef double FLAT = 0.2  # a disc bulges by 0.5 of its radius or more
cdef double COMPARED_FOR_S = 1.5, EDGES_FOR_S = 0.55
cdef double EMPTY_SWEEPS = 4  # of silence, that count as much as a beam that returned from beyond
# Between two aligned sweeps, a still return may slip this far, and as far again in a second.
cdef double SLIP_M = 0.04, SLIP_RAD = 0.006
cdef double FLICKER_M = 0.28  # and this much farther, for a sensor that is not reliable at all


cdef struct Comparison:
    # Shares of a few returns: where nothing has been before, and where the floor was seen empty.
    double unvisited, on_new_floor
    double silence  # the strongest of it, lately
    double seen_through_s  # the newest sweep of which the comparison is sure


def find_repeats(Sweep sweep, Sweep earlier):
    """Label each return where an earlier sweep had one on something that was not moving."""
    cdef int beam
    for beam in range(sweep.count):
        if sweep.label_of[beam] == UNDECIDED:
            if earlier.has_return_in(window_on(earlier, sweep, beam, 0), 0):
                sweep.label_of[beam] = REPEATED


def weigh_motion(Track track, Sweep sweep, list memories, double share_mapped, int movers):
    """Add what this sweep shows to the track's evidence. The more of the sweep that the map
    explains, and the more movers it shows already, the likelier it is that this is one."""
    cdef double speed_m_s = hypot(track.vx, track.vy), width_m = 0, evidence = 0
    if speed_m_s < SLOWEST_M_S or (memories and is_glint(track, sweep, memories[0][0])):
        return track.add_evidence(AT_REST, share_mapped)
    cdef Comparison here = arrival(track, sweep, memories, speed_m_s)
    cdef Comparison there = departure(track, sweep, memories)

    cdef Segment part
    for part in track.parts:
        width_m += sweep.widths_m[part.first]
    if max(2 * track.radius_m, width_m) < PERSON_M:  # more than that is a wall that comes into view
        evidence = ON_NEW_FLOOR * here.on_new_floor * there.unvisited * (1 + share_mapped / 2)
        # With nothing behind it, both its edges shift. Only a reliable sensor can be sure of that.
        evidence += ON_NEW_FLOOR * here.silence * there.silence * sweep.reliability ** 20
        evidence *= min(speed_m_s * min(sweep.stamp_s - track.born_s, STEP_S) / STEP_M, 1)
    # Something slow or long shows only at its ends. A box that is put down arrives just once.
    cdef double seen_through = here.unvisited * (there.seen_through_s > track.left_s)
    if here.seen_through_s > track.arrived_s:
        seen_through += 1 if there.seen_through_s > -INFINITY else there.unvisited
    evidence += SEEN_THROUGH * seen_through * sweep.reliability ** 2
    track.arrived_s = max(track.arrived_s, here.seen_through_s)
    track.left_s = max(track.left_s, there.seen_through_s)

    evidence *= min(width_m / LEG_M, 1) * (1 + LIKELIER_IN_A_CROWD * min(movers / CROWD, 1) ** 2)
    evidence += ON_OLD_RETURNS * (1 - here.unvisited) ** 2 * (1 - sweep.reliability)
    track.add_evidence(evidence, share_mapped)


cdef bint is_glint(Track track, Sweep sweep, Sweep earlier) noexcept:
    """Glass returns only the beams that meet it square on, so a flat patch keeps pace with the
    sensor. It is better marked than dodged."""
    cdef Segment part = track.parts[0]
    cdef double ends_x = (sweep.places[part.first, 0] + sweep.places[part.last, 0]) / 2 - part.x
    cdef double ends_y = (sweep.places[part.first, 1] + sweep.places[part.last, 1]) / 2 - part.y
    cdef double bulge_m = ends_x * part.ahead_x + ends_y * part.ahead_y
    if bulge_m > FLAT * part.half_width_m or part.returns < 5:
        return False
    cdef double x = -part.ahead_y, y = part.ahead_x  # across the line of sight
    cdef double pace_m_s = x * (sweep.x - earlier.x) + y * (sweep.y - earlier.y)
    pace_m_s /= sweep.stamp_s - earlier.stamp_s
    return hypot(track.vx - pace_m_s * x, track.vy - pace_m_s * y) < fabs(pace_m_s) / 2


cdef Comparison arrival(Track track, Sweep sweep, list memories, double speed_m_s) except *:
    """What the earlier sweeps found where the track is now."""
    cdef double flicker_m = FLICKER_M * (1 - sweep.reliability), empty, chance, age_s, sure_s
    # Until it has had the time to move its own length, a return there may be its own.
    cdef double own_s = (2 * track.radius_m * sweep.reliability + LEG_M + flicker_m) / speed_m_s
    cdef Comparison found = Comparison(0, 0, 0, -INFINITY)
    cdef list beams = samples(track.parts)
    cdef Sweep earlier
    cdef Window window
    cdef int beam
    for beam in beams:
        empty, sure_s = 0, -INFINITY
        for earlier, _ in memories:
            age_s = sweep.stamp_s - earlier.stamp_s
            if age_s > own_s:
                if earlier.has_return_in(window_on(earlier, sweep, beam, flicker_m), 0):
                    break
                if sure_s > -INFINITY:
                    continue
            window = window_on(earlier, sweep, beam, 0)
            chance = emptiness(earlier, window, sweep, beam)
            empty += EMPTY_SWEEPS if chance == 1 else chance
            found.silence = max(found.silence, chance * (chance < 1 and age_s < EDGES_FOR_S))
            if chance == 1 and age_s < COMPARED_FOR_S:
                sure_s = max(sure_s, earlier.stamp_s)
            elif earlier.has_return_in(window, track.mover_label):
                empty = -INFINITY
        else:
            found.unvisited += 1.0 / len(beams)
            found.on_new_floor += min(max(empty / EMPTY_SWEEPS, 0), 1) / len(beams)
            found.seen_through_s = max(found.seen_through_s, sure_s)
    return found


cdef Comparison departure(Track track, Sweep sweep, list memories) except *:
    """What this sweep finds where the track was."""
    cdef Comparison found = Comparison(1, 0, 0, -INFINITY)
    cdef Sweep earlier
    cdef Window window
    cdef int beam
    cdef double chance
    for earlier, sightings in memories:
        if sweep.stamp_s - earlier.stamp_s < COMPARED_FOR_S and track in sightings:
            beams, found.unvisited = samples(sightings[track]), 1
            for beam in beams:
                window = window_on(sweep, earlier, beam, 0)
                if sweep.has_return_in(window):
                    found.unvisited -= 1.0 / len(beams)
                elif found.seen_through_s < earlier.stamp_s:
                    chance = emptiness(sweep, window, earlier, beam)
                    if chance == 1:
                        found.seen_through_s = earlier.stamp_s
                    elif sweep.stamp_s - earlier.stamp_s < EDGES_FOR_S:
                        found.silence = max(found.silence, chance)
    return found


cdef list samples(list parts):
    """The beams at the ends and in the middle of each part."""
    cdef list beams = []
    cdef Segment part
    cdef int middle
    for part in parts:
        middle = (part.first + part.last) // 2
        while not part.sweep.label_of[middle]:  # the last has a return
            middle += 1
        beams += {part.first, middle, part.last}
    return beams


cdef Window window_on(Sweep viewer, Sweep other, int beam, double wider_m) noexcept:
    cdef double slip_m = SLIP_M * (1 + min(fabs(viewer.stamp_s - other.stamp_s), 1))
    cdef double slip_rad = SLIP_RAD + fabs(viewer.twist_rad - other.twist_rad) / 2
    return viewer.window(other.places[beam, 0], other.places[beam, 1], slip_m + wider_m, slip_rad)


cdef double emptiness(Sweep viewer, Window window, Sweep other, int beam) except -1:
    """Of the place of another sweep's return. A cloud must also have looked at its height."""
    cdef double since_s = min(viewer.stamp_s, other.stamp_s)
    cdef double chance = viewer.emptiness(window, other.widths_m[beam], since_s)
    if chance and viewer.scan.seen_clear is not None:
        point = viewer.sensor.inverse().apply_to_points(other.points[beam:beam + 1])
        return chance * viewer.scan.looks_through(point, other.scan.heights_m[beam:beam + 1])[0]
    return chance
