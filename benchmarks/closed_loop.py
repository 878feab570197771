"""1,000 seeded closed-loop missions across the public maps."""

import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from measure import DOCS, data_folder, publish, table

from astar_planner import load_map

sys.path.insert(0, str(DOCS.parent / "test" / "support"))  # for the missions
from missions import Missions, Outcome, public_maps  # isort: skip

MISSIONS = 1000


def run_on(file: Path, seeds: range) -> list[Outcome]:
    missions = Missions(load_map(file))
    outcomes = [missions.run(seed) for seed in seeds]
    for seed, outcome in zip(seeds, outcomes, strict=True):
        if outcome.collided or (outcome.had_room and not outcome.arrived):
            print(f"{file.parent.name}, seed {seed}: {outcome}", flush=True)
    return outcomes


def row(name: str, outcomes: list[Outcome]) -> list[object]:
    with_room = [each for each in outcomes if each.had_room]
    return [
        name,
        len(outcomes),
        f"{sum(each.arrived for each in with_room)} of {len(with_room)}",
        f"{sum(each.arrived and not each.had_room for each in outcomes)} of "
        f"{len(outcomes) - len(with_room)}",
        sum(each.collided and not each.excused for each in outcomes),
        sum(each.excused for each in outcomes),
        f"{sum(each.driven_m for each in outcomes):,.0f}",
    ]


def main() -> None:
    folder = data_folder()
    if folder is None:
        print("The missions need the public maps: set ASTAR_PLANNER_DATA.")
        return
    files = public_maps(folder)
    seeds = [range(first, MISSIONS, len(files)) for first in range(len(files))]
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(run_on, files, seeds))
    rows = [row(file.parent.name, outcomes) for file, outcomes in zip(files, results, strict=True)]
    rows.append(row("**All**", [each for outcomes in results for each in outcomes]))
    header = [
        "Map", "Missions", "Arrived, with room", "Arrived, without", "Collisions",
        "Collisions, seen too late", "Driven (m)",
    ]  # fmt: skip
    publish("testing.md", "missions", table(header, rows))


if __name__ == "__main__":
    main()
