"""How a caller ends a search early."""

from libc.math cimport INFINITY
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec

from astar_planner.status import Status

cdef dict STATUS_BY_OUTCOME = {
    FOUND: Status.OK,
    EXHAUSTED: Status.NO_PATH,
    PAUSED: Status.TIMED_OUT,
    CANCELLED: Status.CANCELLED,
    TIMED_OUT: Status.TIMED_OUT,
}


# What the work between two polls counts as. On a Cortex-A78 it takes from 0.03 ms on open floor
# to 0.2 ms for a repair, or where each page of labels is new.
cdef double POLL_S = 1e-4


cdef object status_of(Outcome outcome):
    return STATUS_BY_OUTCOME[outcome]


cdef double _now_s() noexcept nogil:
    cdef timespec now
    clock_gettime(CLOCK_MONOTONIC, &now)
    return now.tv_sec + 1e-9 * now.tv_nsec


cdef class Stop:
    """A flag and a deadline that searches poll. `cancel` may be called from any thread."""

    must_pause = is_urgent = False  # see WorkStop

    def __init__(self):
        self._deadline_s = INFINITY

    @property
    def now_s(self):
        """On the clock that deadlines are set by."""
        return _now_s()

    def charge(self, double seconds):
        """Count work that has made no polls. The wall clock has counted it already."""

    def pausing(self, search, *arguments, double least_s=0):
        """Call `search(*arguments, stop)`. Its polls also tell it to stop when the turn has ended
        and it has had `least_s`, though `status` stays None."""
        return search(*arguments, self)

    def cancel(self):
        self._cancelled = True

    def reset(self):
        self._cancelled = False

    def allow(self, double seconds):
        """Set the deadline, from now."""
        self._deadline_s = _now_s() + seconds

    @property
    def status(self):
        """CANCELLED or TIMED_OUT if it is time to stop, else None."""
        return status_of(self.reason()) if self.is_due() else None

    cdef bint is_due(self) noexcept nogil:
        return self._cancelled or _now_s() > self._deadline_s

    cdef Outcome reason(self) noexcept nogil:
        return CANCELLED if self._cancelled else TIMED_OUT


cdef class WorkStop(Stop):
    """Its clock counts the work done, so the same inputs give the same results on any machine.
    On a Cortex-A78 a counted second takes 0.3 to 1.6 s, or up to 3 s in a search that cannot pause.

    Its owner hands out work in turns, and a Task pauses when the turn's work is used up.
    """

    cdef readonly double now_s
    cdef public double turn_ends_s, pause_at_s
    cdef public bint is_urgent  # whether a moving robot is waiting for its next command
    cdef double _interrupt_at_s

    def __init__(self):
        self._deadline_s = self.turn_ends_s = self.pause_at_s = self._interrupt_at_s = INFINITY

    def allow(self, double seconds):
        self._deadline_s = self.now_s + seconds

    def charge(self, double seconds):
        self.now_s += seconds

    @property
    def must_pause(self):
        return self.now_s >= self.pause_at_s

    @property
    def status(self):
        is_due = self._cancelled or self.now_s > self._deadline_s
        return status_of(self.reason()) if is_due else None

    def pausing(self, search, *arguments, double least_s=0):
        least_s = max(least_s, 4 * POLL_S)  # or it might never get anywhere
        self._interrupt_at_s = max(self.pause_at_s, self.now_s + least_s)
        try:
            return search(*arguments, self)
        finally:
            self._interrupt_at_s = INFINITY

    cdef bint is_due(self) noexcept nogil:
        self.now_s += POLL_S
        return self._cancelled or self.now_s > min(self._deadline_s, self._interrupt_at_s)
