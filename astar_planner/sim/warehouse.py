"""The demo's map: a small warehouse of our own design."""

import numpy as np

from astar_planner.geometry.pose import Pose
from astar_planner.maps import Grid
from astar_planner.maps.grid import OCCUPIED

WIDTH_M, DEPTH_M, RESOLUTION_M = 18.0, 11.0, 0.05
START, GOAL = Pose(1.2, 1.2, 0.0), Pose(16.4, 9.4, 1.57)

# (x0, y0, x1, y1) in metres.
_OUTER_WALLS = [(0, 0, 18, 0.15), (0, 10.85, 18, 11), (0, 0, 0.15, 11), (17.85, 0, 18, 11)]
_RACKS = [(x, y, x + 3.4, y + 0.8) for x in (2.6, 8.0) for y in (2.6, 5.3, 8.0)]
_OFFICE = [(13.8, 7.4, 15.2, 7.55), (16.5, 7.4, 18, 7.55), (13.8, 7.4, 13.95, 11)]
_PALLETS = [(13.4, 1.0, 14.4, 2.2), (15.6, 1.0, 16.6, 2.2), (15.6, 3.4, 16.6, 4.6)]
_PILLARS = [(13.2, 4.6, 13.6, 5.0)]
SOLIDS = [*_OUTER_WALLS, *_RACKS, *_OFFICE, *_PALLETS, *_PILLARS]


def warehouse() -> Grid:
    occupancy = np.zeros((round(DEPTH_M / RESOLUTION_M), round(WIDTH_M / RESOLUTION_M)), np.int8)
    for solid in SOLIDS:
        left, top, right, bottom = (round(side / RESOLUTION_M) for side in solid)
        occupancy[top:bottom, left:right] = OCCUPIED
    return Grid(occupancy, RESOLUTION_M)
