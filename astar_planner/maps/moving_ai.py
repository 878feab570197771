"""Moving AI benchmark maps (Sturtevant, 2012)."""

import re
from pathlib import Path

import numpy as np

from astar_planner.errors import InputError
from astar_planner.maps.grid import FREE, OCCUPIED, Grid, check_size

_PASSABLE, _BLOCKED = ".GS", "@OTW"
_TERRAIN = {
    ord(symbol): FREE if symbol in _PASSABLE else OCCUPIED for symbol in _PASSABLE + _BLOCKED
}
_HEADER = re.compile(r"type\s+\w+ height\s+([0-9]{1,12}) width\s+([0-9]{1,12}) map", re.IGNORECASE)


def read_moving_ai_map(file: Path) -> Grid:
    """Cells are 1 m wide, and the file's first row is row 0."""
    with file.open(encoding="utf-8-sig") as text:
        lines = filter(None, map(str.strip, text))
        header = _HEADER.fullmatch(" ".join(next(lines, "") for _ in range(4)))
        if header is None:
            raise InputError(
                "It must start with the lines 'type octile', 'height H', 'width W', 'map'."
            )
        height, width = map(int, header.groups())
        check_size(height, width)
        rows = list(lines)
    if len(rows) != height:
        raise InputError(f"The header promises {height} rows, but there are {len(rows)}.")
    for number, row in enumerate(rows):
        if strange := row.strip(_PASSABLE + _BLOCKED):
            raise InputError(f"Row {number} holds {strange[0]!r}, which is no terrain symbol.")
        if len(row) != width:
            raise InputError(f"Row {number} has {len(row)} cells, but the header promises {width}.")
    cells = "".join(rows).translate(_TERRAIN).encode("ascii")
    return Grid(np.frombuffer(cells, np.int8).reshape(height, width), resolution_m=1.0)
