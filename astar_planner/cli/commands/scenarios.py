"""Run a Moving AI scenario file against its published lengths."""

import argparse
import math
import sys
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np

from astar_planner.cli import options as shared
from astar_planner.cli import verdicts
from astar_planner.cli.verdicts import EQUAL, SHORTER, UNFINISHED, WITHIN_BOUND, WRONG
from astar_planner.errors import InputError
from astar_planner.maps import load_map
from astar_planner.maps.scenarios import Scenario, read_scenarios
from astar_planner.planner import Planner
from astar_planner.settings import Settings
from astar_planner.status import Status

# The rules that the published lengths assume: a point on uniform costs.
BENCHMARK_SETTINGS = Settings(robot_radius_m=0, inflation_radius_m=0, goal_tolerance_m=0)
_ADJUSTABLE = (
    "algorithm",
    "heuristic",
    "heuristic_weight",
    "time_limit_s",
    "search_memory_mb",
    "landmark_budget_mb",
)
_PROGRESS_EVERY_S = 1.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits 0 if every route keeps its algorithm's guarantee, and 1 if not."
    parser.add_argument("file", metavar="FILE.scen")
    parser.add_argument("--map", help="the map, if it is not beside the file under its own name")
    parser.add_argument("--sample", type=int, metavar="N", help="run a seeded sample of N")
    shared.add_settings(parser, {spec.name for spec in Settings.specs()} - set(_ADJUSTABLE))


def run(options: argparse.Namespace) -> int:
    every = read_scenarios(options.file)
    scenarios, rounding = _sample(every, options.sample), verdicts.rounding_of(every)
    tally: Counter[str] = Counter()
    expansions, seconds, ratios = 0, 0.0, []
    reported = time.monotonic()
    for scenario, planner in _with_planners(scenarios, options):
        route, spent = verdicts.solve(planner, scenario)
        length = verdicts.length_of(route, planner)
        verdict = verdicts.verdict_on(route, length, scenario.length, rounding)
        if verdict in (WRONG, UNFINISHED):
            found = f"{length:.6f}" if route.status is Status.OK else route.status.name
            print(f"Line {scenario.line}: {found}, published {scenario.length}. {route.reason}")
        if length < math.inf and scenario.length > 0:
            ratios.append(length / scenario.length)
        tally[verdict] += 1
        expansions, seconds = expansions + route.expansions, seconds + spent
        if tally.total() in (1, len(scenarios)) or time.monotonic() > reported + _PROGRESS_EVERY_S:
            reported = time.monotonic()
            _show_progress(tally.total(), len(scenarios))

    count = len(scenarios)
    print(f"{tally[EQUAL]} of {count} match the published length.")
    for verdict in (SHORTER, WITHIN_BOUND, UNFINISHED, WRONG):
        if tally[verdict]:
            print(f"{tally[verdict]} {verdict}.")
    if ratios and tally[EQUAL] < count:
        print(f"Length over published: mean {np.mean(ratios):.4f}, worst {max(ratios):.4f}.")
    print(f"Mean search: {seconds / count * 1e3:.3f} ms, {expansions / count:,.0f} expansions.")
    return 1 if tally[WRONG] or tally[UNFINISHED] else 0


def _sample(scenarios: list[Scenario], count: int | None) -> list[Scenario]:
    if count is None:
        return scenarios
    if count < 1:
        raise InputError(f"--sample must be 1 or more, not {count}.")
    picks = np.random.default_rng(0).permutation(len(scenarios))[:count]
    return [scenarios[at] for at in sorted(picks)]


def _with_planners(
    scenarios: list[Scenario], options: argparse.Namespace
) -> Iterator[tuple[Scenario, Planner]]:
    given = shared.settings_from(options)
    settings = replace(BENCHMARK_SETTINGS, **{name: getattr(given, name) for name in _ADJUSTABLE})
    if settings.search.checks_body:
        raise InputError(f"Scenarios have no headings, so {settings.algorithm} cannot run them.")
    by_map = sorted(scenarios, key=lambda scenario: scenario.map_name)
    for name, group in groupby(by_map, lambda scenario: scenario.map_name):
        file = Path(options.map or Path(options.file).parent / name).expanduser()
        if not (options.map or file.is_file()):
            raise InputError(f"The map {file} is missing. Put it there, or name it with --map.")
        planner = Planner(load_map(file), settings)
        planner.prepare()
        for scenario in group:
            if scenario.shape != planner.costs.shape:
                raise InputError(
                    f"Line {scenario.line} is for a map of {scenario.shape[1]} x "
                    f"{scenario.shape[0]} cells, but {file} has {planner.grid.width} x "
                    f"{planner.grid.height}. Name the right one with --map."
                )
            yield scenario, planner


def _show_progress(done: int, count: int) -> None:
    end = "\r" if sys.stderr.isatty() and done < count else "\n"
    print(f"{done} of {count} done", end=end, file=sys.stderr, flush=True)
