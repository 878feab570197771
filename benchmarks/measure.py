"""What all benchmarks share: the data folder, seeded queries, timing and writing the docs."""

import os
import platform
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from scipy import ndimage

from astar_planner import Grid, Planner, load_map
from astar_planner.maps import Cell

T = TypeVar("T")
DOCS = Path(__file__).resolve().parent.parent / "docs"


def data_folder() -> Path | None:
    folder = os.environ.get("ASTAR_PLANNER_DATA")
    if folder and not Path(folder, "maps").is_dir():
        sys.exit(f"ASTAR_PLANNER_DATA={folder} has no maps/ folder.")
    return Path(folder) if folder else None


def public_map(name: str) -> Grid:
    """A ROS map or a Moving AI map from the data folder, or "tiled" for `tiled_warehouse`."""
    folder = data_folder()
    if folder is None:
        sys.exit("Set ASTAR_PLANNER_DATA to the folder of public maps: see docs/testing.md.")
    if name == "tiled":
        return tiled_warehouse(public_map("warehouse"))
    files = [*sorted(folder.glob(f"maps/{name}/*.yaml")), folder / "movingai" / f"{name}.map"]
    return load_map(next(file for file in files if "keepout" not in file.name))


def tiled_warehouse(warehouse: Grid) -> Grid:
    """Three warehouses by two, ten million cells, with 2 m doors through every shared wall."""
    occupancy = np.tile(warehouse.occupancy, (2, 3))
    door, depth = round(2 / warehouse.resolution_m), round(1 / warehouse.resolution_m)
    for view, period, across in (
        (occupancy, warehouse.height, warehouse.width),
        (occupancy.T, warehouse.width, warehouse.height),
    ):
        for seam in range(period, len(view), period):
            for middle in range(across // 6, view.shape[1], across // 3):
                view[seam - depth : seam + depth, middle - door // 2 : middle + door // 2] = 0
    return warehouse.with_occupancy(occupancy)


def reachable_pairs(planner: Planner, count: int, seed: int = 0) -> list[tuple[Cell, Cell]]:
    """Start and goal cells, drawn uniformly from all the pairs that a route joins."""
    regions, _ = ndimage.label(planner.space.is_passable[planner.costs])
    open_cells, rng = np.flatnonzero(regions), np.random.default_rng(seed)
    pairs: list[tuple[Cell, Cell]] = []
    while len(pairs) < count:
        start, goal = (divmod(int(cell), planner.grid.width) for cell in rng.choice(open_cells, 2))
        if regions[start] == regions[goal] and start != goal:
            pairs.append((start, goal))
    return pairs


def timed(work: Callable[..., T], *arguments: object) -> tuple[T, float]:
    """The result, and the seconds of this thread's processor time that it took."""
    began = time.thread_time()
    result = work(*arguments)
    return result, time.thread_time() - began


def machine() -> str:
    report = subprocess.run(["lscpu"], capture_output=True, text=True, check=False).stdout
    model = re.search(r"Model name:\s*(.+)", report)
    processor = f"{model[1]} ({platform.machine()})" if model else platform.machine()
    return f"one core of a {processor}, Python {platform.python_version()}"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def publish(page: str, section: str, text: str) -> None:
    """Print `text`, and put it between `<!-- section -->` and `<!-- end -->` in docs/`page`."""
    print(f"\n{text}\n", flush=True)
    file = DOCS / page
    before, marker, rest = file.read_text().partition(f"<!-- {section} -->\n")
    if not marker:
        sys.exit(f"{file} has no <!-- {section} --> marker.")
    file.write_text(before + marker + text + "\n" + rest[rest.index("<!-- end -->") :])
