"""5,000 seeded missions across the public maps, with unkind robots and faults drawn at random."""

import functools
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from measure import DOCS, needed_data_folder, publish, table

from astar_planner import load_map

sys.path.insert(0, str(DOCS.parent / "test" / "support"))  # for the missions
from unkind_missions import FAULTS, Missions, Outcome, public_maps  # isort: skip

MISSIONS, BATCH = 5000, 35
HEADER = [
    "Fault", "Missions", "Arrived, with room and no lasting fault", "Contacts",
    "Contacts, seen too late or never", "Never ended", "Untrue endings", "Moved afterwards",
    "Driven (m)",
]  # fmt: skip


@functools.lru_cache(maxsize=1)
def missions_on(file: Path) -> Missions:
    return Missions(load_map(file))


def run_on(file: Path, seeds: range) -> list[Outcome]:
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
        sum(each.touched and not each.excused for each in outcomes),
        sum(each.excused for each in outcomes),
        sum(each.ending == "ENDLESS" for each in outcomes),
        sum(not each.is_true for each in outcomes),
        sum(each.moved_on_m >= 0.005 for each in outcomes),
        f"{sum(each.driven_m for each in outcomes):,.0f}",
    ]


def main() -> None:
    files = public_maps(needed_data_folder())
    batches = [
        (file, seeds[first : first + BATCH])
        for number, file in enumerate(files)
        for seeds in [range(number, MISSIONS, len(files))]
        for first in range(0, len(seeds), BATCH)
    ]
    outcomes: list[Outcome] = []
    with ProcessPoolExecutor() as pool:
        for results in pool.map(run_on, *zip(*batches, strict=True)):
            outcomes += results
            print(f"{len(outcomes)} of {MISSIONS}", file=sys.stderr, flush=True)
    rows = [
        row(fault, [each for each in outcomes if each.fault == fault])
        for fault in ["none", *FAULTS]
    ]
    publish("testing.md", "missions", table(HEADER, [*rows, row("**All**", outcomes)]))


if __name__ == "__main__":
    main()
