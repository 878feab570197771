"""Our search and whole plan beside other planners, on the same costmaps and queries."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import peers
from measure import (
    DOCS,
    MemoryMeter,
    data_folder,
    drop_box,
    machine,
    maps_at_hand,
    reachable_pairs,
    report,
    table,
    timed,
)
from numpy.typing import ArrayLike
from search_chart import draw_chart

from astar_planner import Grid, Planner
from astar_planner.maps import Cell, Spot
from astar_planner.search import Stop

MAPS = ("depot", "warehouse", "100by100_20", "willow", "maze512-32-0", "tiled")
HEADLINE_MAPS = MAPS[:3]
PAIRS = 200
SENSED_BOXES, BOX_M = 20, 0.5
# A planner is excused its remaining pairs once it has used this long and is this far behind the
# fastest library, or scikit-image alone would take eight minutes.
PATIENCE_S, HOPELESS = 10, 5
PREPARED, UNPREPARED, WHOLE = "ours, prepared", "ours, unprepared", "ours, whole plan"

Pairs = list[tuple[Cell, Cell]]


@dataclass
class Run:
    """One planner's answers on one map."""

    preparation_s: float = 0.0
    peak_bytes: int = 0
    seconds: list[float] = field(default_factory=list)
    costs: list[float] = field(default_factory=list)  # NaN where it found no route
    expansions: list[int] = field(default_factory=list)

    @property
    def mean_ms(self) -> float:
        return 1e3 * float(np.mean(self.seconds))

    def add(self, planner: Planner, cells: ArrayLike | None, seconds: float) -> None:
        self.seconds.append(seconds)
        self.costs.append(math.nan if cells is None else route_cost(planner, cells))


def route_cost(planner: Planner, cells: ArrayLike) -> float:
    """The one measure for every planner: each step's length times its ends' mean weight."""
    points = np.asarray(cells, float)
    costs = planner.costs[tuple(np.rint(points).astype(int).T)]
    weights = 1 + planner.settings.cost_weight * costs / 252
    return float(np.hypot(*np.diff(points, axis=0).T) @ (weights[1:] + weights[:-1]) / 2)


def run_peer(set_up: peers.SetUp, planner: Planner, pairs: Pairs, fastest: Run | None) -> Run:
    meter = MemoryMeter()
    find, seconds = timed(set_up, planner)
    run = Run(seconds)
    for count, pair in enumerate(pairs, 1):
        run.add(planner, *timed(find, *pair))
        if fastest and sum(run.seconds) > max(PATIENCE_S, HOPELESS * sum(fastest.seconds[:count])):
            break
    run.peak_bytes = meter.peak()
    return run


def run_ours(
    planner: Planner, pairs: Pairs, find: Callable[[Spot, Spot], tuple], run: Run | None = None
) -> Run:
    run = run or Run()
    for start, goal in pairs:
        answer, seconds = find(Spot.centre_of(start), Spot.centre_of(goal))
        assert len(answer.cells), answer
        run.add(planner, answer.cells, seconds)
        run.expansions.append(answer.expansions)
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


@dataclass
class Contest:
    """Every planner on one map."""

    runs: dict[str, Run]
    fastest: str  # of the libraries
    speed_up_among_boxes: float

    def speed_up(self, name: str, over: str | None = None) -> float:
        theirs = self.runs[over or self.fastest].seconds
        return sum(theirs) / sum(self.runs[name].seconds[: len(theirs)])


def hold_contest(grid: Grid) -> Contest:
    shared = Planner(grid)
    pairs = reachable_pairs(shared, PAIRS)
    unprepared = run_fresh(shared, pairs, prepare=False)[1]
    planner, prepared = run_fresh(shared, pairs, prepare=True)
    assert np.allclose(prepared.costs, unprepared.costs, rtol=0.005)
    whole = Run(prepared.preparation_s, prepared.peak_bytes)
    run_ours(planner, pairs, partial(timed_plan, planner), whole)
    runs, fastest = {PREPARED: prepared, WHOLE: whole, UNPREPARED: unprepared}, ""
    for name, set_up in (peers.LIBRARIES | peers.navfn()).items():
        runs[name] = run_peer(set_up, shared, pairs, runs.get(fastest))
        if name in peers.LIBRARIES and (not fastest or runs[name].mean_ms < runs[fastest].mean_ms):
            fastest = name

    add_sensed_boxes(planner)
    pairs = reachable_pairs(planner, PAIRS)
    ours = run_ours(planner, pairs, partial(timed_search, planner))
    theirs = run_peer(peers.LIBRARIES[fastest], planner, pairs, None)
    return Contest(runs, fastest, theirs.mean_ms / ours.mean_ms)


def summary(contests: dict[str, Contest]) -> str:
    header = ["Map", "Fastest library", "Prepared", "With 20 boxes", "Whole plan", "Unprepared"]
    rivals = [name for name in next(iter(contests.values())).runs if name.startswith("NavFn")]
    ratios = {
        name: [
            contest.speed_up(PREPARED),
            contest.speed_up_among_boxes,
            contest.speed_up(WHOLE),
            contest.speed_up(UNPREPARED),
            contest.speed_up(UNPREPARED, "pyastar2d"),
            *(contest.speed_up(WHOLE, rival) for rival in rivals),
        ]
        for name, contest in contests.items()
    }
    rows = [[name, contests[name].fastest, *line] for name, line in ratios.items()]
    if set(HEADLINE_MAPS) <= set(ratios):
        mean = np.exp(np.log([ratios[name] for name in HEADLINE_MAPS]).mean(axis=0))
        rows.insert(len(HEADLINE_MAPS), ["*geometric mean of those three*", "", *mean])
    header += ["Unprepared, over pyastar2d", *(f"Whole plan, over {rival}" for rival in rivals)]
    lines = [[*row[:2], *(f"{ratio:.1f}x" for ratio in row[2:])] for row in rows]
    return f"{table(header, lines)}\n\nMeasured on {machine()}."


def details(contests: dict[str, Contest]) -> str:
    header = ["Map", "Planner", "Routes", "Total ms", "Median ms", "p95 ms", "Mean expansions"]
    rows = []
    for map_name, contest in contests.items():
        least = np.array(contest.runs[PREPARED].costs)
        for name, run in contest.runs.items():
            costs = np.array(run.costs)
            found = np.isfinite(costs)
            rows.append(
                [
                    map_name if name == PREPARED else "",
                    name,
                    f"{found.sum()} of {len(found)}",
                    f"{sum(run.seconds) * 1e3:,.1f}",
                    *(f"{time * 1e3:.3f}" for time in np.percentile(run.seconds, [50, 95])),
                    f"{np.mean(run.expansions):,.0f}" if run.expansions else "",
                    f"{run.peak_bytes / 1e6:.1f}",
                    f"{run.preparation_s * 1e3:,.1f}",
                    f"{costs[found].sum() / least[: len(found)][found].sum():.4f}",
                ]
            )
    return table([*header, "Peak MB", "Preparation ms", "Route cost"], rows)


def main() -> None:
    contests = {}
    for name, grid in maps_at_hand(MAPS):
        print(f"{name}: {grid.width} x {grid.height} cells", flush=True)
        contests[name] = hold_contest(grid)
    report("search-details", details(contests))
    report("search", summary(contests))
    if data_folder():
        means = {
            name: {planner: run.mean_ms for planner, run in contest.runs.items()}
            for name, contest in contests.items()
        }
        draw_chart(means, DOCS / "images" / "performance.png")


if __name__ == "__main__":
    main()
