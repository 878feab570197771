"""Arguments that several commands share."""

import argparse
import dataclasses
from collections.abc import Container

from astar_planner.maps import load_map
from astar_planner.planner import Planner
from astar_planner.settings import Settings

_TRUTH = {"true": True, "false": False}


def add_point(parser: argparse.ArgumentParser, name: str, required: bool = True) -> None:
    parser.add_argument(
        f"--{name}",
        nargs="+",
        type=float,
        required=required,
        metavar=("X Y", "YAW"),
        help="metres in the map's frame, and radians",
    )


def add_map(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("map", metavar="MAP", help="a ROS .yaml map or a Moving AI .map")
    parser.add_argument(
        "--keepout", metavar="MAP", help="a mask whose occupied cells are forbidden"
    )
    parser.add_argument("--terrain", metavar="MAP", help="a mask of extra costs, 0 to 100")


def add_settings(parser: argparse.ArgumentParser, leave_out: Container[str] = ()) -> None:
    group = parser.add_argument_group("settings")
    for spec in Settings.specs():
        if spec.name in leave_out:
            continue
        flag = "--" + spec.name.replace("_", "-")
        text = f"{spec.description} Default {spec.default!r}; {spec.allowed}.".replace("%", "%%")
        if isinstance(spec.default, bool):
            group.add_argument(
                flag, nargs="?", const=True, type=_truth, metavar="true|false", help=text
            )
            group.add_argument(
                f"--no-{flag[2:]}",
                dest=spec.name,
                action="store_const",
                const=False,
                help=argparse.SUPPRESS,
            )
        else:
            kind = str if isinstance(spec.default, str) else float
            group.add_argument(flag, type=kind, metavar="VALUE", help=text)


def settings_from(options: argparse.Namespace) -> Settings:
    given = {spec.name: vars(options).get(spec.name) for spec in Settings.specs()}
    return Settings(**{name: value for name, value in given.items() if value is not None})


def planner_from(options: argparse.Namespace) -> Planner:
    """For a command that used `add_map` and `add_settings`."""
    settings = settings_from(options)
    if options.padding_m is None and options.map.lower().endswith(".map"):
        settings = dataclasses.replace(settings, padding_m=0)  # a Moving AI agent fills one cell
    planner = Planner(load_map(options.map), settings)
    if options.keepout:
        planner.set_keepout(load_map(options.keepout))
    if options.terrain:
        planner.set_terrain(load_map(options.terrain))
    return planner


def _truth(text: str) -> bool:
    if text.lower() not in _TRUTH:
        raise argparse.ArgumentTypeError(f"must be true or false, not {text!r}")
    return _TRUTH[text.lower()]
