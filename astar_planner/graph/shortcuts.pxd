# The arcs that contraction adds, and the nodes that each one bypasses.

from libc.stdint cimport int64_t
from libcpp.vector cimport vector

cdef enum:
    # Shortcuts up to this long list their nodes, so that unpacking a route is mostly copying.
    LISTED_HOPS = 32


cdef struct Shortcut:
    int middle
    int first, second  # the shortcuts to and from `middle`; -1 for an edge of the graph
    int hops  # how many edges it stands for
    int64_t listed_at  # where its nodes begin in `bypassed`, or -1


cdef struct Shortcuts:
    vector[Shortcut] records
    vector[int] bypassed


cdef inline int hops_of(Shortcuts* shortcuts, int index) noexcept nogil:
    return 1 if index < 0 else shortcuts.records[index].hops


cdef inline int record(Shortcuts* shortcuts, int first, int middle, int second) noexcept nogil:
    """Add a shortcut, and return its index."""
    cdef int hops = hops_of(shortcuts, first) + hops_of(shortcuts, second)
    cdef int index = shortcuts.records.size()
    cdef vector[int] nodes
    shortcuts.records.push_back(Shortcut(middle, first, second, hops, -1))
    if hops <= LISTED_HOPS:
        unpack(shortcuts, index, nodes)
        shortcuts.records[index].listed_at = shortcuts.bypassed.size()
        shortcuts.bypassed.insert(shortcuts.bypassed.end(), nodes.begin(), nodes.end())
    return index


cdef inline void unpack(Shortcuts* shortcuts, int index, vector[int]& walk) noexcept nogil:
    """Append the nodes that a shortcut bypasses."""
    if index < 0:
        return
    cdef Shortcut shortcut = shortcuts.records[index]
    cdef vector[int].iterator listed
    if shortcut.listed_at >= 0:
        listed = shortcuts.bypassed.begin() + shortcut.listed_at
        walk.insert(walk.end(), listed, listed + (shortcut.hops - 1))
    else:
        unpack(shortcuts, shortcut.first, walk)
        walk.push_back(shortcut.middle)
        unpack(shortcuts, shortcut.second, walk)
