"""What the fleet's planner is told about one robot."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

from astar_planner.errors import InputError
from astar_planner.fleet.settings import FleetSettings
from astar_planner.geometry.pose import checked_coordinates


class Robot(NamedTuple):
    """A disc. Without a goal it stays where it is; with its start as goal it may step aside."""

    name: Hashable
    start: Sequence[float]
    goal: Sequence[float] | None = None
    radius_m: float | None = None  # None for the settings' robot_radius_m
    speed_m_s: float | None = None  # None for the settings' speed_m_s
    # Points of a line from the start, anywhere on which a robot without a goal may be.
    holds: Sequence[Sequence[float]] = ()


def own_settings(robot: Robot, settings: FleetSettings) -> FleetSettings:
    """The fleet's settings with this robot's radius and speed."""
    given = {"robot_radius_m": robot.radius_m, "speed_m_s": robot.speed_m_s}
    changes: dict = {name: value for name, value in given.items() if value is not None}
    try:
        return replace(settings, **changes) if changes else settings
    except InputError as error:
        raise InputError(f"Robot {robot.name!r}: {error}") from None


def checked_robots(robots: Sequence[Robot]) -> list[Robot]:
    """With every place as a plain (x, y)."""
    checked: dict[Hashable, Robot] = {}
    for robot in robots:
        if not (isinstance(robot, Robot) and isinstance(robot.name, Hashable)):
            raise InputError(f"A fleet is a list of Robot(name, start, goal), not of {robot!r}.")
        if robot.name in checked:
            raise InputError(f"Two robots are named {robot.name!r}.")
        if robot.goal is not None and len(robot.holds):
            raise InputError(f"Robot {robot.name!r} has a goal, so it cannot hold a line too.")
        whose = f"of robot {robot.name!r}"
        goal = None if robot.goal is None else checked_coordinates(f"goal {whose}", robot.goal)[:2]
        checked[robot.name] = robot._replace(
            start=checked_coordinates(f"start {whose}", robot.start)[:2],
            goal=goal,
            holds=[checked_coordinates(f"held line {whose}", point)[:2] for point in robot.holds],
        )
    return list(checked.values())
