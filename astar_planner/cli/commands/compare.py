"""Run every search on one query, and compare cost, length, expansions, time and memory."""

from __future__ import annotations

import argparse
import math
from dataclasses import replace
from typing import TYPE_CHECKING

from astar_planner.cli import options as shared
from astar_planner.errors import InputError
from astar_planner.search.reasons import place
from astar_planner.search.registry import ALGORITHMS
from astar_planner.status import Status

if TYPE_CHECKING:
    from astar_planner.cli.trials import Trial

# The lattice solves another problem, on another costmap, so its figures do not compare.
_COMPARABLE = [name for name in ALGORITHMS if name != "lattice"]
_LATTICE_SETTINGS = ("motion_model", "min_turning_radius_m", "allow_reversing")
_WEIGHTS = (1, 1.1, 1.25, 1.5, 2, 3, 5)
_COLUMNS = "{:<14}{:<10}{:>10}{:>10}{:>7}{:>12}{:>10}{:>12}{:>11}"
_HEADINGS = ("status", "cost", "length m", "bound", "expansions", "plan ms", "prepare ms")
_BAD_ENDS = (Status.OFF_MAP, Status.START_BLOCKED, Status.GOAL_BLOCKED)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_map(parser)
    shared.add_point(parser, "start", required=False)
    shared.add_point(parser, "goal", required=False)
    parser.epilog = "Without --start and --goal it crosses the largest open region."
    parser.add_argument(
        "--algorithms",
        nargs="+",
        choices=_COMPARABLE,
        default=_COMPARABLE,
        metavar="NAME",
        help=f"any of {', '.join(_COMPARABLE)}. Default: all",
    )
    parser.add_argument("--landmarks", action="store_true", help="build them where they are used")
    parser.add_argument(
        "--plot",
        metavar="FILE",
        help="draw each search, and cost against expansions by weight, in a .png, .svg or .pdf",
    )
    shared.add_settings(parser, leave_out={"algorithm", *_LATTICE_SETTINGS})


def run(options: argparse.Namespace) -> int:
    # SciPy and Matplotlib are slow to import, and every command's module is loaded at each start.
    from astar_planner.cli.trials import far_apart, try_out, try_weights

    if (options.start is None) != (options.goal is None):
        raise InputError("Give both --start and --goal, or neither.")
    plain = shared.planner_from(options)
    start, goal = (options.start, options.goal) if options.start else far_apart(plain)
    first = plain.plan(start, goal)
    if first.status in _BAD_ENDS:
        print(f"{first.status.name}: {first.message}")
        return 1
    sheet = None
    if options.plot:
        from astar_planner.cli.pictures import Sheet

        sheet = Sheet(options.plot, len(options.algorithms) + 1, plain.grid)

    print(f"From {place(start)} to {place(goal)}\n")
    print(_COLUMNS.format("algorithm", *_HEADINGS, "memory MB"))
    remarks, found = [], False
    for name in options.algorithms:
        settings = replace(plain.settings, algorithm=name)
        trial, planner = try_out(plain.costmap, settings, start, goal, options.landmarks)
        print(_row(name, trial), flush=True)
        found |= trial.plan.found
        if not trial.plan.found:
            remarks.append(f"{name}: {trial.plan.message}")
        elif not planner.search.honours_costs:
            remarks.append(f"{name} ignores inflation and terrain costs.")
        if sheet:
            sheet.add_search(name, planner, trial.plan, start, goal)
        del planner  # before the next one's memory is measured
    print("", *remarks, sep="\n")

    by_weight = try_weights(plain, _WEIGHTS, start, goal, options.landmarks)
    print(f"\n{'astar weight':<14}{'cost':>10}{'expansions':>12}")
    for weight, plan in by_weight.items():
        print(f"{weight:<14g}{_figure(plan.cost):>10}{plan.expansions:>12,}")
    if sheet:
        sheet.add_weights(by_weight)
        sheet.save()
    return 0 if found else 1


def _row(name: str, trial: Trial) -> str:
    plan = trial.plan
    return _COLUMNS.format(
        name,
        plan.status.name,
        _figure(plan.cost),
        _figure(plan.length_m if plan.found else None),
        _figure(plan.bound if plan.found else None),
        f"{plan.expansions:,}",
        _figure(trial.plan_s * 1e3),
        _figure(trial.prepare_s * 1e3),
        _figure(trial.memory_mb),
    )


def _figure(value: float | None) -> str:
    return "-" if value is None or value == math.inf else f"{value:.2f}"
