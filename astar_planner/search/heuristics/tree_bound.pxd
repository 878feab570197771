# A lower bound on the cost to the goal, read from a tree that was grown from the goal.
#
# The tree's g is itself such a bound where it is finished, as long as no cell costs less than the
# tree took it to. Two caps cover the other cases. Each of the three terms changes by no more than
# a step's cost from a cell to the next, so the bound is consistent.

from libc.stdint cimport int64_t

from astar_planner.costmap.cost_grid cimport Box
from astar_planner.search.core.labels cimport Labels, g_of
from astar_planner.search.heuristics.metrics cimport Heuristic, across_open_floor, estimate


cdef struct TreeBound:
    Labels labels
    # The tree is finished wherever g plus the estimate to the robot lies below the horizon.
    Heuristic to_robot
    int64_t horizon
    # A box round the cells that have become cheaper, and the least g next to any of them. A
    # route that gains by them must reach that box, and then has at least that much left to pay.
    Box fallen
    int64_t beyond_fallen


cdef inline int64_t estimate_by_tree(
    const TreeBound* tree, const Heuristic* to_goal, int cell, int x, int y, int64_t from_robot
) noexcept nogil:
    """(x, y) is `cell` in the padded grid, and `from_robot` the cost of some route to it."""
    cdef int64_t g = g_of(tree.labels, cell), bound = g
    cdef int dx, dy
    if g > tree.beyond_fallen:
        dx = max(tree.fallen.left + 1 - x, x - tree.fallen.right, 0)
        dy = max(tree.fallen.top + 1 - y, y - tree.fallen.bottom, 0)
        bound = min(g, tree.beyond_fallen + across_open_floor(to_goal, dx, dy))
    if bound == g and g + from_robot < tree.horizon:
        return g  # exact, so no landmark need be read
    bound = min(bound, tree.horizon - estimate(&tree.to_robot, cell, x, y))
    return max(bound, estimate(to_goal, cell, x, y))
