"""Moving AI scenario files (Sturtevant, 2012): problems with their published shortest lengths."""

import math
from os import PathLike
from pathlib import PureWindowsPath
from typing import NamedTuple

from astar_planner.common.reading import reading
from astar_planner.errors import InputError
from astar_planner.maps.grid import Cell

_FIELDS = "bucket, map, width, height, start x, start y, goal x, goal y and length"


class Scenario(NamedTuple):
    line: int
    map_name: str  # without its folder
    shape: tuple[int, int]  # the map's height and width
    start: Cell
    goal: Cell
    length: float


def read_scenarios(path: str | PathLike[str]) -> list[Scenario]:
    with reading(path) as file, file.open(encoding="utf-8-sig") as text:
        lines = [(number, line.strip()) for number, line in enumerate(text, 1) if line.strip()]
        if lines and lines[0][1].lower().startswith("version"):
            del lines[0]
        if not lines:
            raise InputError(f"It holds no scenarios. Each is a line of {_FIELDS}.")
        return [_parsed(*line) for line in lines]


def _parsed(number: int, line: str) -> Scenario:
    try:
        bucket, rest = line.split(maxsplit=1)
        name, *whole_numbers, last = rest.rsplit(maxsplit=7)  # the name may hold spaces
        _, width, height, start_x, start_y, goal_x, goal_y = map(int, [bucket, *whole_numbers])
        length = float(last)
    except ValueError:
        raise InputError(f"Line {number} must hold {_FIELDS}, not {line[:80]!r}.") from None
    if not 0 <= length < math.inf:
        raise InputError(f"Line {number} has the length {last}, but a length is 0 or more.")
    for x, y in ((start_x, start_y), (goal_x, goal_y)):
        if not (0 <= x < width and 0 <= y < height):
            raise InputError(f"Line {number} has ({x}, {y}) off its map of {width} x {height}.")
    name = PureWindowsPath(name).name  # which takes either kind of slash
    return Scenario(number, name, (height, width), (start_y, start_x), (goal_y, goal_x), length)
