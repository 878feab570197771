"""The `astar-planner` command."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from pkgutil import iter_modules

from astar_planner.cli import commands
from astar_planner.errors import InputError

BAD_INPUT = 2


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="astar-planner",
        description="Plan paths on maps, and check a robot by a bag. Exits 2 on bad input, and 1 "
        "if there is no path.",
    )
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for _, name, _ in iter_modules(commands.__path__):
        command = import_module(f"{commands.__name__}.{name}")
        subparser = subparsers.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    options = parser.parse_args(arguments)
    try:
        return options.run(options)
    except (InputError, OSError) as error:
        print(f"astar-planner: {error}", file=sys.stderr)
        return BAD_INPUT
