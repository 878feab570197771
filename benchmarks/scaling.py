"""How time and memory grow with the map."""

import multiprocessing
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
from measure import (
    MemoryMeter,
    data_folder,
    hall,
    maps_at_hand,
    public_map,
    reachable_pairs,
    report,
    table,
    timed,
)
from PIL import Image
from scipy import ndimage

from astar_planner import Grid, Planner, Settings, Status, load_map
from astar_planner.costmap import Costmap
from astar_planner.maps import Cell, Spot

T = TypeVar("T")
MAPS = ("depot", "warehouse", "100by100_20", "willow", "maze512-32-0", "tiled")
YAML = """\
image: map.pgm
resolution: 0.05
origin: [0, 0, 0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.196
"""


def median_ms(work: Callable[..., object], *arguments: object, repeats: int) -> float:
    return 1e3 * statistics.median(timed(work, *arguments)[1] for _ in range(repeats))


def in_a_new_process(work: Callable[..., T], *arguments: object) -> T:
    """So that no memory left over from other work is used again."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(work, arguments)


def point(grid: Grid, cell: Cell) -> tuple[float, float]:
    return grid.pose_at(Spot.centre_of(cell))[:2]


def costmap_table() -> str:
    rows = []
    for name, grid in maps_at_hand(MAPS):
        ours = median_ms(Costmap, grid, Settings(), repeats=5)
        scipy = median_ms(ndimage.distance_transform_edt, grid.occupancy < 65, repeats=3)
        rows.append([name, f"{ours:.2f}", f"{scipy:.1f}", f"**{scipy / ours:.1f}x**"])
    return table(["Map", "Whole costmap, ms", "SciPy's transform, ms", "Speed-up"], rows)


def short_plan_ms(side: int) -> float:
    """Plans of 4 m in the corner that all halls share."""
    planner, rng = Planner(hall(side)), np.random.default_rng(0)
    seconds: list[float] = []
    while len(seconds) < 200:
        start, angle = rng.uniform(4.5, 15.5, 2), rng.uniform(0, 2 * np.pi)
        goal = start + 4 * np.array([np.cos(angle), np.sin(angle)])
        plan, taken = timed(planner.plan, start.tolist(), goal.tolist())
        if plan.status is Status.OK and not plan.lead_out:
            seconds.append(taken)
    return 1e3 * statistics.mean(seconds)


def loading_ms(side: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        greys = np.where(hall(side).occupancy, 0, 254).astype(np.uint8)
        Image.fromarray(greys).save(Path(folder, "map.pgm"))
        Path(folder, "map.yaml").write_text(YAML)
        return median_ms(lambda: Planner(load_map(Path(folder, "map.yaml"))), repeats=9)


def growth_table() -> str:
    rows = []
    for name, measure, sides in (
        ("A 4 m plan", short_plan_ms, (400, 4000)),
        ("From map file to `Planner`", loading_ms, (1000, 3162)),
    ):
        small, large = (in_a_new_process(measure, side) for side in sides)
        cells = [f"{ms:.3g} ms at {n} x {n}" for ms, n in zip((small, large), sides, strict=True)]
        rows.append([name, *cells, f"**{large / small:.2f}x**"])
    return table(["Work", "Small map", "Large map", "Growth"], rows)


def bytes_a_cell(grid: Grid, start: Cell, goal: Cell) -> list[float]:
    """Resident memory, the planner's copy of the map included, after each stage."""
    meter, stages = MemoryMeter(), []
    planner, ends = Planner(grid), (point(grid, start), point(grid, goal))

    stages.append(meter.now())
    plan = planner.plan(*ends)
    planner.search.prepare()
    stages.append(meter.now())
    planner.update(np.full((17, 17), 100), *plan.cells[min(200, len(plan.cells) // 2)] - 8)
    assert planner.replan(ends[0]).method == "guided A*"
    planner.search.prepare()
    assert planner.replan(ends[0]).method == "D* Lite"
    stages.append(meter.now())
    ring = np.pad(np.zeros((59, 59), int), 1, constant_values=100)
    planner.update(ring, *np.subtract(goal, 30))
    assert planner.replan(ends[0]).status is Status.NO_PATH
    stages.append(meter.now())
    planner.search.prepare()
    stages.append(meter.now())
    return [stage / grid.occupancy.size for stage in stages]


def median_query_bytes(grid: Grid, pairs: list[tuple[Cell, Cell]]) -> float:
    """What one plan adds to a planner that has made none."""
    costmap, added = Costmap(grid, Settings()), []
    for start, goal in pairs:
        planner = Planner(costmap)
        meter = MemoryMeter()
        assert planner.plan(point(grid, start), point(grid, goal)).found
        added.append(meter.peak())
    return statistics.median(added)


def memory_table() -> str:
    grid = public_map("tiled") if data_folder() else hall(3162)
    planner = Planner(grid)
    pairs = reachable_pairs(planner, 200)
    roomy = ndimage.minimum_filter(planner.costs == 0, 63, mode="constant")
    start, goal = next(pair for pair in pairs if roomy[pair[0]] and roomy[pair[1]])
    stages = (
        "Map, costmap, and the tree's copy of the costs",
        "With a goal's whole tree",
        "After a box has landed on the path and D* Lite has taken it in",
        "After the goal is walled in, so that a guided search floods the map",
        "After D* Lite has taken that in, which empties the whole tree",
    )
    sizes = in_a_new_process(bytes_a_cell, grid, start, goal)
    rows = [[stage, f"{size:.1f} bytes a cell"] for stage, size in zip(stages, sizes, strict=True)]
    added = in_a_new_process(median_query_bytes, grid, pairs)
    rows.append(["Added by the median query", f"{added / 1e6:.1f} MB"])
    return table([f"On {grid.width} x {grid.height} cells", "Resident memory"], rows)


if __name__ == "__main__":
    report("costmap", costmap_table())
    report("growth", growth_table())
    report("memory", memory_table())
