"""Our search and whole plan beside other planners, on the same costmaps and queries."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import peers
from measure import (
    MemoryMeter,
    drop_box,
    machine,
    maps_at_hand,
    reachable_pairs,
    report,
    table,
    timed,
)
from numpy.typing import ArrayLike

from astar_planner import Grid, Planner
from astar_planner.maps import Cell, Spot
from astar_planner.search import Stop

MAPS = ("depot", "warehouse", "100by100_20", "willow", "maze512-32-0")
PAIRS = 200
SENSED_BOXES, BOX_M = 20, 0.5
# A planner is excused its remaining pairs once it has used this long and is this far behind the
# fastest library, or scikit-image alone would take minutes.
PATIENCE_S, HOPELESS = 10, 5

Pairs = list[tuple[Cell, Cell]]


@dataclass
class Run:
    """One planner's answers on one map."""

    preparation_s: float = 0.0
    peak_bytes: int = 0
    seconds: list[float] = field(default_factory=list)
    costs: list[float] = field(default_factory=list)

    @property
    def mean_ms(self) -> float:
        return 1e3 * float(np.mean(self.seconds))

    def add(self, planner: Planner, cells: ArrayLike, seconds: float) -> None:
        self.seconds.append(seconds)
        self.costs.append(route_cost(planner, cells))


def route_cost(planner: Planner, cells: ArrayLike) -> float:
    """The one measure for every planner: each step's length times its ends' mean weight."""
    points = np.asarray(cells, float)
    costs = planner.costs[tuple(np.rint(points).astype(int).T)]
    weights = 1 + planner.settings.cost_weight * costs / 252
    return float(np.hypot(*np.diff(points, axis=0).T) @ (weights[1:] + weights[:-1]) / 2)


def run_peer(set_up: peers.SetUp, planner: Planner, pairs: Pairs, fastest: Run | None) -> Run:
    find, run = set_up(planner), Run()
    for count, pair in enumerate(pairs, 1):
        run.add(planner, *timed(find, *pair))
        if fastest and sum(run.seconds) > max(PATIENCE_S, HOPELESS * sum(fastest.seconds[:count])):
            break
    return run


def run_ours(
    planner: Planner, pairs: Pairs, find: Callable[[Spot, Spot], tuple], run: Run | None = None
) -> Run:
    run = run or Run()
    for start, goal in pairs:
        answer, seconds = find(Spot.centre_of(start), Spot.centre_of(goal))
        assert len(answer.cells), answer
        run.add(planner, answer.cells, seconds)
    return run


def timed_search(planner: Planner, start: Spot, goal: Spot) -> tuple:
    planner.search.forget()
    return timed(planner.search.find, start, goal, Stop())


def timed_plan(planner: Planner, start: Spot, goal: Spot) -> tuple:
    return timed(planner.plan, planner.grid.pose_at(start)[:2], planner.grid.pose_at(goal)[:2])


def run_fresh(shared: Planner, pairs: Pairs, prepare: bool) -> tuple[Planner, Run]:
    """A new planner on the same costmap, so that its first use of memory is timed too."""
    meter = MemoryMeter()
    planner, seconds = timed(Planner, shared.costmap)
    if prepare:
        seconds += timed(planner.prepare)[1]
    run = run_ours(planner, pairs, partial(timed_search, planner), Run(seconds))
    run.peak_bytes = meter.peak()
    return planner, run


def add_sensed_boxes(planner: Planner) -> None:
    rng, side = np.random.default_rng(1), max(round(BOX_M / planner.grid.resolution_m), 1)
    floor = np.argwhere(planner.costs == 0)
    for middle in rng.choice(floor, SENSED_BOXES):
        drop_box(planner.costmap, middle, side)


def row(name: str, grid: Grid) -> list[str]:
    shared = Planner(grid)
    pairs = reachable_pairs(shared, PAIRS)
    unprepared = run_fresh(shared, pairs, prepare=False)[1]
    planner, prepared = run_fresh(shared, pairs, prepare=True)
    assert np.allclose(prepared.costs, unprepared.costs, rtol=0.005)
    whole = run_ours(planner, pairs, partial(timed_plan, planner))
    libraries, fastest = {}, ""
    for library, set_up in peers.LIBRARIES.items():
        libraries[library] = run_peer(set_up, shared, pairs, libraries.get(fastest))
        fastest = min(libraries, key=lambda each: libraries[each].mean_ms)

    add_sensed_boxes(planner)
    pairs = reachable_pairs(planner, PAIRS)
    ours = run_ours(planner, pairs, partial(timed_search, planner))
    theirs = run_peer(peers.LIBRARIES[fastest], planner, pairs, None)
    runs = prepared, unprepared, whole, *libraries.values()
    return [
        name,
        *(f"{float(f'{run.mean_ms:.3g}'):g}" for run in runs),
        f"**{libraries[fastest].mean_ms / prepared.mean_ms:.1f}x**",
        f"{theirs.mean_ms / ours.mean_ms:.1f}x",
        f"{prepared.preparation_s:.1f} / {prepared.peak_bytes / 1e6:.0f}",
    ]


def main() -> None:
    header = [
        "Map", "Ours, prepared", "Unprepared", "Whole plan", *peers.LIBRARIES,
        "Prepared, over the fastest", "With 20 boxes", "Preparation, s / MB",
    ]  # fmt: skip
    rows = [row(name, grid) for name, grid in maps_at_hand(MAPS)]
    report("search", f"{table(header, rows)}\n\nMeasured on {machine()}.")


if __name__ == "__main__":
    main()
