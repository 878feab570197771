"""The colours of every picture, as red, green and blue from 0 to 255."""

import numpy as np

from astar_planner.costmap.values import INSCRIBED

PATH = (0, 114, 178)
ROBOT = (0, 158, 115)
GOAL = (213, 94, 0)
SEARCHED = (240, 200, 40)
REPAIRED = (60, 205, 225)
RETURN = (240, 30, 30)
OBSTACLE = (140, 90, 45)
WALKER = (120, 125, 135)
TRACK = (190, 40, 200)

_FLOOR, _COSTLY = (255, 255, 255), (208, 217, 230)
_TOO_NEAR, _WALL, _UNKNOWN = (186, 196, 212), (40, 44, 52), (135, 140, 145)
COLOUR_BY_COST = np.vstack(
    [np.linspace(_FLOOR, _COSTLY, INSCRIBED), _TOO_NEAR, _WALL, _UNKNOWN]
).astype(np.uint8)
