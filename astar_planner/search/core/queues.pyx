"""Priority queues. Their hot methods are inline, in queues.pxd."""

cimport cython


@cython.final
cdef class Buckets:
    """A ring with one bucket for each key (Dial, 1969): constant time, but keys may never fall.

    Last in, first out within a bucket, so that among equal routes a search follows one to its
    end instead of widening them all.
    """

    def __init__(self, int spread):
        """No key may exceed the last one popped by more than `spread`."""
        cdef int64_t count = 64
        while count <= spread:
            count *= 2
        self.mask = count - 1
        self.heads.assign(count, -1)
        self.filled.assign(count // 64, 0)
        self.spare = -1

    cdef void clear(self, int64_t first_key) noexcept nogil:
        cdef size_t word
        for word in range(self.filled.size()):
            while self.filled[word]:
                self.heads[64 * word + __builtin_ctzll(self.filled[word])] = -1
                self.filled[word] &= self.filled[word] - 1
        self.links.clear()
        self.spare, self.size, self.key = -1, 0, first_key


@cython.final
cdef class Heap:
    """A binary heap, for searches whose keys may fall."""
