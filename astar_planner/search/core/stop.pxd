cdef enum Outcome:
    FOUND
    EXHAUSTED
    PAUSED  # the caller's limit on expansions was reached; the search can resume
    CANCELLED
    TIMED_OUT

cdef enum:
    # Expansions between polls: well under a millisecond, yet the clock's cost vanishes.
    POLL_EVERY = 1024


cdef class Stop:
    cdef volatile int _cancelled
    cdef double _deadline_s

    cdef bint is_due(self) noexcept nogil
    cdef Outcome reason(self) noexcept nogil


cdef object status_of(Outcome outcome)
