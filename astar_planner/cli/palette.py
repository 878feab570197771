"""The colours of every picture, as red, green and blue from 0 to 255."""

import numpy as np

from astar_planner.costmap.values import INSCRIBED

PATH = (0, 114, 178)
ROBOT = (0, 158, 115)
GOAL = (213, 94, 0)
SEARCHED = (240, 200, 40)
OBSTACLE = (204, 60, 90)
WALKER = (230, 159, 0)

_FLOOR, _COSTLY = (255, 255, 255), (208, 217, 230)
_TOO_NEAR, _WALL, _UNKNOWN = (186, 196, 212), (40, 44, 52), (135, 140, 145)
COLOUR_BY_COST = np.vstack(
    [np.linspace(_FLOOR, _COSTLY, INSCRIBED), _TOO_NEAR, _WALL, _UNKNOWN]
).astype(np.uint8)
