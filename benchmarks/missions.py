"""1,000 seeded missions across the public maps, with real robots and faults drawn at random.

Give seeds as arguments, such as `7 100-150`, to run only those in one process.
"""

import functools
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from measure import DOCS, needed_data_folder, publish, table

from astar_planner import load_map

sys.path.insert(0, str(DOCS.parent / "test" / "support"))  # for the missions
from unkind_missions import CONTACTS, Missions, Outcome, public_maps  # isort: skip

MISSIONS, BATCH = 1000, 14
HEADER = [
    "Missions with", "Missions", "Arrived, of those that could", "Contacts",
    *(f"With {kind}" for kind in CONTACTS), "Endless, untrue or moved afterwards",
]  # fmt: skip


@functools.lru_cache(maxsize=1)
def missions_on(file: Path) -> Missions:
    return Missions(load_map(file))


def run_on(file: Path, seeds: list[int]) -> list[Outcome]:
    missions, outcomes = missions_on(file), []
    for outcome in map(missions.run, seeds):
        outcomes.append(outcome)
        if not outcome.went_well:
            print(f"{file.parent.name}: {outcome}", flush=True)
    return outcomes


def row(name: str, outcomes: list[Outcome]) -> list[object]:
    should_arrive = [each for each in outcomes if each.should_arrive]
    return [
        name,
        len(outcomes),
        f"{sum(each.ending == 'ARRIVED' for each in should_arrive)} of {len(should_arrive)}",
        sum(bool(each.touched) for each in outcomes),
        *(sum(each.touched == kind for each in outcomes) for kind in CONTACTS),
        sum(not (each.touched or each.is_safe) for each in outcomes),
    ]


def chosen_seeds() -> list[int]:
    spans = [[int(end) for end in word.split("-")] for word in sys.argv[1:]]
    return [seed for span in spans for seed in range(span[0], span[-1] + 1)]


def main() -> None:
    files, chosen = public_maps(needed_data_folder()), chosen_seeds()
    batches = [
        (file, seeds[first : first + BATCH])
        for number, file in enumerate(files)
        for seeds in [[seed for seed in chosen or range(MISSIONS) if seed % len(files) == number]]
        for first in range(0, len(seeds), BATCH)
    ]
    outcomes: list[Outcome] = []
    with ProcessPoolExecutor(1 if chosen else None) as pool:
        for results in pool.map(run_on, *zip(*batches, strict=True)):
            outcomes += results
            print(f"{len(outcomes)} of {len(chosen) or MISSIONS}", file=sys.stderr, flush=True)
    rows = [
        row(f"{trait}: {kind}", [each for each in outcomes if getattr(each, trait) == kind])
        for trait in ("base", "lidar", "fault")
        for kind in sorted({getattr(each, trait) for each in outcomes})
    ]
    text = table(HEADER, [*rows, row("**All**", outcomes)])
    if chosen:
        print(text)
    else:
        publish("benchmarks.md", "missions", text)


if __name__ == "__main__":
    main()
