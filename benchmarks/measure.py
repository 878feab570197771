"""What all benchmarks share: the data folder, seeded queries, timing and writing the docs."""

import ctypes
import fcntl
import os
import platform
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from astar_planner import Grid, Planner, load_map
from astar_planner.costmap.costmap import MARKED, Costmap
from astar_planner.maps import Cell

T = TypeVar("T")
DOCS = Path(__file__).resolve().parent.parent / "docs"
NEEDS_DATA = 77  # the exit status that scripts/benchmark does not count as a failure


def data_folder() -> Path | None:
    folder = os.environ.get("ASTAR_PLANNER_DATA")
    if folder and not Path(folder, "maps").is_dir():
        sys.exit(f"ASTAR_PLANNER_DATA={folder} has no maps/ folder.")
    return Path(folder) if folder else None


def needed_data_folder() -> Path:
    if folder := data_folder():
        return folder
    print("Skipped: set ASTAR_PLANNER_DATA to the folder of public maps.", file=sys.stderr)
    sys.exit(NEEDS_DATA)


def public_map(name: str) -> Grid:
    """A ROS map or a Moving AI map from the data folder."""
    folder = needed_data_folder()
    files = [*sorted(folder.glob(f"maps/{name}/*.yaml")), folder / "movingai" / f"{name}.map"]
    return load_map(next(file for file in files if "keepout" not in file.name))


def maps_at_hand(names: Iterable[str]) -> Iterator[tuple[str, Grid]]:
    """The public maps of these names, or without the data folder two of our own."""
    if data_folder():
        yield from ((name, public_map(name)) for name in names)
    else:
        yield from ((f"hall of {side} x {side}", hall(side)) for side in (400, 1500))


def hall(side: int) -> Grid:
    """A square of 5 cm cells, with a pallet of random size in each 5 m bay.

    A smaller hall is a corner of a larger one.
    """
    occupancy = np.zeros((side, side), np.int8)
    for row in range(0, side, 100):
        rng = np.random.default_rng(row)
        for col in range(0, side, 100):
            (top, left), (bottom, right) = rng.integers(20, 45, (2, 2)).cumsum(axis=0)
            occupancy[row + top : row + bottom, col + left : col + right] = 100
    return Grid(occupancy)


def drop_box(costmap: Costmap, middle: Cell, side: int) -> NDArray[np.intp]:
    """Mark a square of cells as a sensed obstacle. Returns those that were not marked already."""
    cells = np.argwhere(np.ones((side, side))) + middle - side // 2
    cells = cells[costmap.grid.contains_each(cells)]
    cells = cells[costmap.overlay[tuple(cells.T)] & MARKED == 0]
    costmap.flip_marks(cells)
    return cells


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


def processor_s(pid: int) -> float:
    """The processor time that all threads of another process have used."""
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
    return time.clock_gettime(clock.value)


def memory_bytes(field: str, pid: int | str = "self") -> int:
    """A process's resident memory now ("VmRSS") or at its peak ("VmHWM"). Linux only."""
    words = Path(f"/proc/{pid}/status").read_text().split()
    return 1024 * int(words[words.index(f"{field}:") + 1])


class MemoryMeter:
    """How far this process's resident bytes have grown since the meter was made. Linux only."""

    def __init__(self) -> None:
        ctypes.CDLL(None).malloc_trim(0)  # or freed pages would be used again unseen
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        self._before = memory_bytes("VmRSS")

    def peak(self) -> int:
        return memory_bytes("VmHWM") - self._before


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
    with (DOCS / page).open("r+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # benchmarks may run side by side
        before, marker, rest = file.read().partition(f"<!-- {section} -->\n")
        if not marker:
            sys.exit(f"docs/{page} has no <!-- {section} --> marker.")
        file.seek(0)
        file.write(before + marker + text + "\n" + rest[rest.index("<!-- end -->") :])
        file.truncate()


def report(section: str, text: str) -> None:
    """`publish` in docs/benchmarks.md, unless the figures are from stand-ins for its maps."""
    if data_folder():
        publish("benchmarks.md", section, text)
    else:
        print(f"\n{text}\n", flush=True)
