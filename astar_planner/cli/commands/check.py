"""Say what a bag of a minute's driving shows about a robot's lidars, frames and base."""

import argparse
import json
import sys
from pathlib import Path

from astar_planner.bags.advice import parameter_file, problems_in
from astar_planner.bags.bag import bags_at, opened
from astar_planner.bags.checkup import Checkup
from astar_planner.bags.report import report_of
from astar_planner.cli.checkup_text import as_text
from astar_planner.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bag", help="a ROS 2 bag's folder, or a .mcap, .db3 or .bag file")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument("--plot", metavar="FILE", help="draw it in a .png, .svg or .pdf file")
    parser.add_argument("--params", metavar="FILE", help="write parameters for planner.launch.py")


def run(options: argparse.Namespace) -> int:
    """It exits 0 with a report, whatever that finds."""
    # Before the long wait, and so that no slip of the hand overwrites a recording.
    for file, kinds in (
        (options.plot, (".png", ".svg", ".pdf")),
        (options.params, (".yaml", ".yml")),
    ):
        if file and (Path(file).suffix.lower() not in kinds or Path(file).name == "metadata.yaml"):
            raise InputError(
                f"Cannot write {file}: give a new name that ends in {' or '.join(kinds)}."
            )
        if file and not Path(file).parent.is_dir():
            raise InputError(f"Cannot write {file}: there is no such folder.")
    bags = bags_at(options.bag)
    if len(bags) > 1 and (options.plot or options.params):
        raise InputError(f"--plot and --params need one bag. Choose from: {', '.join(bags)}.")
    for name, files in bags.items():
        _check(name, files, options)
    return 0


def _check(name: str, files: list[Path], options: argparse.Namespace) -> None:
    with opened(*files) as bag:
        checkup, shown = Checkup(bag), -1
        for arrived_s, event in bag.events():
            checkup.take(arrived_s, event)
            if (percent := int(100 * bag.played_s / max(bag.duration_s, 1e-3))) > shown:
                shown = _show_progress(percent)
        _show_progress(100)
    report = {"bag": name, **report_of(checkup)}
    report["problems"] = [each._asdict() for each in problems_in(report, checkup)]
    print(json.dumps(report) if options.json else as_text(report))
    if options.params:
        Path(options.params).write_text(parameter_file(report), encoding="utf-8")
    if options.plot:
        from astar_planner.cli.checkup_picture import save_checkup  # Matplotlib is slow to import

        save_checkup(options.plot, checkup, [each["problem"] for each in report["problems"]])


def _show_progress(percent: int) -> int:
    """Returns the figure past which it is next due. A log gets a line for each quarter."""
    if sys.stderr.isatty():
        print(f"\rReading the bag: {percent}%", end="\n" * (percent == 100), file=sys.stderr)
        return percent if percent < 99 else 100
    print(f"Reading the bag: {percent}%", file=sys.stderr)
    return percent // 25 * 25 + 24 if percent < 75 else 100
