# The two priority queues that all searches share. Neither updates an entry in place: a search
# pushes the cell again and skips the stale entry when it comes up.

cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t
from libcpp.vector cimport vector

cdef extern from *:
    int __builtin_ctzll(unsigned long long) nogil


cdef struct Link:
    int32_t cell, note, next


@cython.final
cdef class Buckets:
    cdef vector[int32_t] heads  # for each key in the ring, its newest link, or -1
    cdef vector[uint64_t] filled  # one bit a bucket
    cdef vector[Link] links
    cdef int32_t spare  # the first unused link, or -1
    cdef int64_t size, mask
    cdef int64_t key  # of the last cell popped: no entry has a lower one
    cdef int note  # what that cell was pushed with

    cdef void clear(self, int64_t first_key) noexcept nogil

    cdef inline void push(self, int64_t key, int cell) noexcept nogil:
        self.push_with(key, cell, 0)

    cdef inline void push_with(self, int64_t key, int cell, int note) noexcept nogil:
        cdef int64_t bucket = key & self.mask
        cdef int32_t link = self.spare
        if link < 0:
            link = self.links.size()
            self.links.push_back(Link(0, 0, -1))
        self.spare = self.links[link].next
        self.links[link] = Link(cell, note, self.heads[bucket])
        self.heads[bucket] = link
        self.filled[bucket >> 6] |= 1ULL << (bucket & 63)
        self.size += 1

    cdef inline int pop(self) noexcept nogil:
        """The newest cell with the lowest key. The queue must not be empty."""
        cdef uint64_t ahead = self.filled[(self.key & self.mask) >> 6] >> (self.key & 63)
        while ahead == 0:
            self.key = (self.key | 63) + 1
            ahead = self.filled[(self.key & self.mask) >> 6]
        self.key += __builtin_ctzll(ahead)
        cdef int64_t bucket = self.key & self.mask
        cdef int32_t link = self.heads[bucket]
        self.heads[bucket] = self.links[link].next
        self.filled[bucket >> 6] ^= <uint64_t>(self.links[link].next < 0) << (bucket & 63)
        self.links[link].next = self.spare
        self.spare = link
        self.size -= 1
        self.note = self.links[link].note
        return self.links[link].cell


cdef struct Entry:
    int64_t key
    int32_t tie  # among equal keys, the lowest goes first
    int32_t cell


cdef inline bint precedes(Entry first, Entry second) noexcept nogil:
    return (first.key < second.key) | ((first.key == second.key) & (first.tie < second.tie))


@cython.final
cdef class Heap:
    cdef vector[Entry] entries

    cdef inline void push(self, Entry entry) noexcept nogil:
        cdef size_t hole = self.entries.size()
        self.entries.push_back(entry)
        while hole > 0 and precedes(entry, self.entries[(hole - 1) >> 1]):
            self.entries[hole] = self.entries[(hole - 1) >> 1]
            hole = (hole - 1) >> 1
        self.entries[hole] = entry

    cdef inline Entry pop(self) noexcept nogil:
        """The first entry. The heap must not be empty."""
        cdef Entry first = self.entries[0], last = self.entries.back()
        cdef size_t hole = 0, child = 1, size = self.entries.size() - 1
        while child < size:
            # `last` is still in place, so child + 1 is a valid index.
            child += precedes(self.entries[child + 1], self.entries[child])
            if not precedes(self.entries[child], last):
                break
            self.entries[hole] = self.entries[child]
            hole, child = child, 2 * child + 1
        self.entries[hole] = last
        self.entries.pop_back()
        return first
