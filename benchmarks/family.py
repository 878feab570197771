"""JPS, weighted A*, HPA* and Theta*, each beside our plain A* without landmarks."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import measure
import numpy as np
from PIL import Image

from astar_planner import Planner, Settings, Status, cli
from astar_planner.cli.commands.scenarios import BENCHMARK_SETTINGS
from astar_planner.common.arrays import Floats
from astar_planner.maps import Cell, Spot
from astar_planner.maps.scenarios import read_scenarios
from astar_planner.search import Route
from astar_planner.sim import warehouse

PAGE = "algorithms.md"
REPEATS = 3
Pairs = Sequence[tuple[Cell, Cell]]


@dataclass
class Run:
    """One search's answers to a list of queries, with the best time of each."""

    routes: list[Route]
    seconds: Floats

    @property
    def costs(self) -> Floats:
        return np.array([route.cost for route in self.routes])

    @property
    def expansions(self) -> int:
        return sum(route.expansions for route in self.routes)

    @property
    def mean_ms(self) -> str:
        return f"{self.seconds.mean() * 1e3:.3g}"


def variant(plain: Planner, **changes: object) -> Planner:
    return Planner(plain.costmap, replace(plain.settings, **changes))


def race(
    planners: Sequence[Planner],
    pairs: Pairs,
    repeats: int = REPEATS,
    before: Callable[[Planner], None] = lambda _: None,
) -> list[Run]:
    """The search alone, route included. The planners take turns at whole passes over the list."""
    ends = [(Spot.centre_of(start), Spot.centre_of(goal)) for start, goal in pairs]
    runs = [Run([], np.full(len(ends), np.inf)) for _ in planners]
    for _ in range(repeats):
        for planner, run in zip(planners, runs, strict=True):
            run.routes.clear()
            planner.stop.allow(3600)
            for at, (start, goal) in enumerate(ends):
                before(planner)
                planner.search.forget()
                route, seconds = measure.timed(planner.search.find, start, goal, planner.stop)
                assert route.status is Status.OK
                run.routes.append(route)
                run.seconds[at] = min(run.seconds[at], seconds)
    return runs


def speed_up(plain: Run, other: Run) -> str:
    return f"{plain.seconds.sum() / other.seconds.sum():.1f}x"


def scenario_sample(name: str, count: int) -> tuple[Planner, Pairs]:
    planner = Planner(measure.public_map(name), BENCHMARK_SETTINGS)
    scenarios = read_scenarios(f"{measure.data_folder()}/movingai/{name}.map.scen")
    picks = np.random.default_rng(0).choice(len(scenarios), count, replace=False)
    return planner, [(scenarios[at].start, scenarios[at].goal) for at in picks]


def change_a_corner(planner: Planner) -> None:
    """Open or close one cell, which makes JPS drop every jump that it has kept."""
    planner.update([[100 - planner.grid.occupancy[0, 0]]])


def jump_points() -> str:
    kinds = {
        "arena": "game",
        "den520d": "game",
        "brc202d": "game",
        "16room_000": "rooms",
        "maze512-32-0": "maze",
        "Berlin_0_1024": "city",
        "random512-10-0": "noise",
    }
    rows = []
    for name, kind in kinds.items():
        plain, pairs = scenario_sample(name, 150)
        jumping = variant(plain, algorithm="jps")
        _, preparing = measure.timed(jumping.search.prepare)
        astar, jps = race([plain, jumping], pairs)
        (cold,) = race([jumping], pairs, before=change_a_corner)
        assert np.array_equal(astar.costs, jps.costs)
        ratios = speed_up(astar, jps), speed_up(astar, cold)
        rows.append([name, kind, astar.mean_ms, jps.mean_ms, *ratios, f"{preparing * 1e3:.1f}"])
    header = ["Map", "Kind", "A* ms", "JPS ms", "Faster", "Just after a change", "Preparing, ms"]
    return measure.table(header, rows)


def weights() -> str:
    plain = Planner(measure.public_map("warehouse"), Settings())
    values = [1, 1.2, 1.5, 2, 3]
    planners = [variant(plain, heuristic_weight=weight) for weight in values]
    runs = race(planners, measure.reachable_pairs(plain, 200), repeats=1)
    rows = []
    for weight, run in zip(values, runs, strict=True):
        share = f"{run.expansions / runs[0].expansions:.0%}"
        excess = run.costs / runs[0].costs - 1
        rows.append([weight, share, run.mean_ms, f"{excess.mean():+.1%}", f"{excess.max():+.1%}"])
    return measure.table(["Weight", "Total expansions", "ms", "Mean cost", "Worst cost"], rows)


def driven_costs(planner: Planner, pairs: Pairs) -> Floats:
    """What the finished, smoothed paths cost."""
    points = [[planner.grid.pose_at(Spot.centre_of(cell))[:2] for cell in pair] for pair in pairs]
    return np.array([planner.cost_of(planner.plan(*ends).poses) for ends in points])


def hierarchy() -> str:
    plain = Planner(measure.public_map("tiled"), Settings())
    hpa = variant(plain, algorithm="hpa")
    far = max(plain.costs.shape) / 2
    pairs = [pair for pair in measure.reachable_pairs(plain, 400) if math.dist(*pair) > far]
    pairs = pairs[:40]
    _, building = measure.timed(hpa.search.prepare)
    astar, fast = race([plain, hpa], pairs, repeats=1)
    by_route = fast.costs / astar.costs - 1
    by_path = driven_costs(hpa, pairs) / driven_costs(plain, pairs) - 1
    measured = hpa.search.measurements
    hpa.update(np.full((20, 20), 100), *fast.routes[0].cells[len(fast.routes[0].cells) // 2])
    _, updating = measure.timed(hpa.search.prepare)
    rows = [
        ["A*, mean ms", astar.mean_ms],
        ["HPA*, mean ms", fast.mean_ms],
        ["Faster", speed_up(astar, fast)],
        [
            "Cost against A*'s grid route: mean, worst",
            f"{by_route.mean():+.1%}, {by_route.max():+.1%}",
        ],
        [
            "Cost with both paths smoothed: mean, worst",
            f"{by_path.mean():+.2%}, {by_path.max():+.2%}",
        ],
        [f"Measuring all {measured:,} clusters, s", f"{building:.1f}"],
        [
            f"Measuring the {hpa.search.measurements - measured} that a 0.6 m box changed, ms",
            f"{updating * 1e3:.1f}",
        ],
    ]
    return measure.table([f"{len(pairs)} long queries", "Result"], rows)


def any_angle() -> str:
    rows = []
    for name in ("arena", "den520d", "brc202d", "16room_000", "random512-10-0"):
        plain, pairs = scenario_sample(name, 100)
        astar, theta = race([plain, variant(plain, algorithm="theta")], pairs, repeats=1)
        change = theta.costs / astar.costs - 1
        longer = int((change > 1e-9).sum())
        rows.append(
            [
                name,
                f"{change.mean():+.1%}",
                f"{longer} of {len(pairs)}",
                astar.mean_ms,
                theta.mean_ms,
            ]
        )
    return measure.table(["Map", "Mean length", "Longer than A*'s", "A* ms", "Theta* ms"], rows)


def draw_side_by_side() -> None:
    """The compare command's picture of the demo's warehouse, in few colours to keep it small."""
    grid = warehouse.warehouse()
    ends = ["--start", *map(str, warehouse.START[:2]), "--goal", *map(str, warehouse.GOAL[:2])]
    with TemporaryDirectory() as folder:
        description, picture = Path(folder, "map.yaml"), Path(folder, "sheet.png")
        Image.fromarray(grid.occupancy[::-1] == 0).convert("L").save(Path(folder, "map.png"))
        description.write_text(
            f"image: map.png\nresolution: {grid.resolution_m}\norigin: [0, 0, 0]\n"
            "negate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n"
        )
        cli.main(["compare", str(description), *ends, "--plot", str(picture)])
        small = Image.open(picture).convert("RGB").quantize(48, Image.MAXCOVERAGE, dither=0)
    (measure.DOCS / "images").mkdir(exist_ok=True)
    small.save(measure.DOCS / "images" / "algorithms.png", optimize=True)


def main() -> None:
    draw_side_by_side()
    for benchmark in (jump_points, weights, hierarchy, any_angle):
        text = f"{benchmark()}\n\nOn {measure.machine()}."
        measure.publish(PAGE, benchmark.__name__, text)


if __name__ == "__main__":
    main()
