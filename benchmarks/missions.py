"""5,000 seeded missions across the public maps, with unkind robots and faults drawn at random."""

import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from measure import DOCS, needed_data_folder, publish, table

from astar_planner import load_map

sys.path.insert(0, str(DOCS.parent / "test" / "support"))  # for the missions
from unkind_missions import FAULTS, Missions, Outcome, public_maps  # isort: skip

MISSIONS = 5000
HEADER = [
    "Fault", "Missions", "Arrived, with room and no lasting fault", "Contacts",
    "Contacts, seen too late or never", "Never ended", "Untrue endings", "Moved afterwards",
    "Driven (m)",
]  # fmt: skip


def run_on(file: Path, seeds: range) -> list[Outcome]:
    missions, outcomes = Missions(load_map(file)), []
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
    seeds = [range(first, MISSIONS, len(files)) for first in range(len(files))]
    with ProcessPoolExecutor() as pool:
        outcomes = [each for results in pool.map(run_on, files, seeds) for each in results]
    rows = [
        row(fault, [each for each in outcomes if each.fault == fault])
        for fault in ["none", *FAULTS]
    ]
    publish("testing.md", "missions", table(HEADER, [*rows, row("**All**", outcomes)]))


if __name__ == "__main__":
    main()
