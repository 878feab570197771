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


cdef object status_of(Outcome outcome):
    return STATUS_BY_OUTCOME[outcome]


cdef double _now_s() noexcept nogil:
    cdef timespec now
    clock_gettime(CLOCK_MONOTONIC, &now)
    return now.tv_sec + 1e-9 * now.tv_nsec


cdef class Stop:
    """A flag and a deadline that searches poll. `cancel` may be called from any thread."""

    def __init__(self):
        self._deadline_s = INFINITY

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
