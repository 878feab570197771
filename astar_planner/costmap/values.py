"""Cell costs as Nav2 defines them, and their form in an OccupancyGrid."""

import numpy as np

MAX_PASSABLE = 252
INSCRIBED = 253
LETHAL = 254
NO_INFORMATION = 255

# Index with a cost to get the value that Nav2 would publish for it.
PUBLISHED_BY_COST = np.array(
    [0, *(1 + 97 * (cost - 1) // 251 for cost in range(1, INSCRIBED)), 99, 100, -1], np.int8
)
