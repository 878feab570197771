# A map's free space as rectangular rooms, joined by doors.
#
# Each row is cut into runs of passable cells, and equal runs in successive rows make one room.
# So every door is level, and both of its ends are corners of obstacles.

from libcpp.vector cimport vector

from astar_planner.search.core.moves cimport Moves, passable


cdef struct Run:
    int left, right  # columns; right is exclusive
    int room


cdef struct Door:
    # Doors come in pairs: index ^ 1 is the same opening, taken the other way.
    int left, right, y
    int direction  # 1 if it leads to higher y, else -1
    int into
    int next  # the next door out of the same room, or -1


cdef struct Mesh:
    vector[vector[Run]] runs  # by row
    vector[int] first_door  # by room; -1 if it has none
    vector[Door] doors


cdef inline void scan_row(Mesh* mesh, const Moves* moves, int row) noexcept nogil:
    cdef int first = (row + 1) * moves.stride + 1, col = 0, left
    mesh.runs[row].clear()
    while col < moves.stride - 2:
        left = col
        while passable(moves, first + col):  # the lethal border ends the last run
            col += 1
        if col > left:
            mesh.runs[row].push_back(Run(left, col, -1))
        col += 1


cdef inline void join_rows(Mesh* mesh) noexcept nogil:
    """Make the rooms and doors afresh from the runs."""
    cdef size_t row, at, first, other
    cdef Run* run
    cdef Run* earlier = NULL
    cdef size_t earlier_count = 0
    mesh.first_door.clear()
    mesh.doors.clear()
    for row in range(mesh.runs.size()):
        first = 0
        for at in range(mesh.runs[row].size()):
            run = &mesh.runs[row][at]
            while first < earlier_count and earlier[first].right <= run.left:
                first += 1
            if first < earlier_count and (
                earlier[first].left == run.left and earlier[first].right == run.right
            ):
                run.room = earlier[first].room
                continue
            run.room = mesh.first_door.size()
            mesh.first_door.push_back(-1)
            for other in range(first, earlier_count):
                if earlier[other].left >= run.right:
                    break
                add_door(mesh, earlier[other], run[0], row, 1)
                add_door(mesh, run[0], earlier[other], row, -1)
        earlier, earlier_count = mesh.runs[row].data(), mesh.runs[row].size()


cdef inline void add_door(Mesh* mesh, Run out_of, Run into, int y, int direction) noexcept nogil:
    cdef int left = max(out_of.left, into.left), right = min(out_of.right, into.right)
    mesh.doors.push_back(Door(left, right, y, direction, into.room, mesh.first_door[out_of.room]))
    mesh.first_door[out_of.room] = mesh.doors.size() - 1


cdef inline int room_at(Mesh* mesh, int row, int col) noexcept nogil:
    """The room that holds a cell of the map, or -1 if the cell is blocked."""
    cdef size_t at
    for at in range(mesh.runs[row].size()):
        if mesh.runs[row][at].left <= col < mesh.runs[row][at].right:
            return mesh.runs[row][at].room
    return -1
