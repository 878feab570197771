from libc.stdint cimport int64_t, uint8_t

cdef enum:
    INSCRIBED = 253
    LETHAL = 254
    NO_INFORMATION = 255
    LOG_SIZE = 8192


cdef struct Box:
    # Rows and columns of the map, not of the padded array. Bottom and right are exclusive.
    int top, left, bottom, right


cdef class CostGrid:
    cdef readonly object costs
    cdef readonly int height, width, stride
    cdef readonly int64_t revision, last_fall
    cdef uint8_t* cells
    cdef Box log[LOG_SIZE]

    cdef inline bint remembers(self, int64_t revision) noexcept nogil:
        return self.revision - revision <= LOG_SIZE

    cdef inline Box change(self, int64_t revision) noexcept nogil:
        """The cells that changed between `revision` and the next."""
        return self.log[revision % LOG_SIZE]

    cdef inline Box around(self, Box box) noexcept nogil:
        """`box` and the cells next to it: all those with a step that its cells affect."""
        return Box(
            max(box.top - 1, 0),
            max(box.left - 1, 0),
            min(box.bottom + 1, self.height),
            min(box.right + 1, self.width),
        )
