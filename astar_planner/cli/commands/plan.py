"""Plan one path on a map file."""

import argparse
import dataclasses
import json
import math
from typing import Any

import numpy as np

from astar_planner.cli import options as shared
from astar_planner.cli.text_drawing import drawing, fits_a_terminal
from astar_planner.plan import Plan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_map(parser)
    shared.add_point(parser, "start")
    shared.add_point(parser, "goal")
    parser.add_argument("--json", action="store_true", help="print the whole plan as JSON")
    parser.add_argument("--plot", metavar="FILE", help="draw it in a .png, .svg or .pdf file")
    shared.add_settings(parser)


def run(options: argparse.Namespace) -> int:
    planner = shared.planner_from(options)
    plan = planner.plan(options.start, options.goal)
    if options.plot:
        from astar_planner.cli.pictures import save_plan  # Matplotlib is slow to import

        save_plan(options.plot, planner, plan, options.start, options.goal)
    if options.json:
        fields = dataclasses.asdict(plan)
        print(json.dumps({name: _plain(value) for name, value in fields.items()}))
    else:
        if fits_a_terminal(planner.grid):
            top_row_first = options.map.lower().endswith(".map")  # as the file shows it
            print(drawing(planner, plan, options.start, options.goal, top_row_first))
        print(_summary(plan))
    return 0 if plan.found else 1


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.tolist()
    return None if value == math.inf else getattr(value, "name", value)


def _summary(plan: Plan) -> str:
    text = f"{plan.status.name}: {plan.message}"
    if plan.found:
        text += (
            f"\n{len(plan.poses)} poses, cost {plan.cost:.2f}, "
            f"{plan.expansions:,} expansions by {plan.method}, {plan.seconds * 1e3:.2f} ms"
        )
    return text
