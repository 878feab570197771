"""The fleet node's parameters."""

import re
from collections.abc import Hashable
from dataclasses import dataclass

from astar_planner.common.tunable import same_as, setting
from astar_planner.errors import InputError
from astar_planner.fleet import CoordinatorSettings
from astar_planner.geometry.pose import checked_coordinates
from astar_planner.ros.common.settings import PoseSettings
from astar_planner.ros.planner.settings import PlannerNodeSettings

_NAMESPACE = re.compile(r"/?[A-Za-z]\w*(/[A-Za-z]\w*)*", re.ASCII)


@dataclass(frozen=True, kw_only=True)
class FleetNodeSettings(CoordinatorSettings):
    robots: str = setting("", "One namespace a robot, separated by spaces.")
    radii_m: str = setting("", "One radius a robot, separated by spaces. Empty if all are alike.")
    speeds_m_s: str = setting("", "One speed a robot, separated by spaces. Empty if all are alike.")
    goals: str = setting("", "A first goal for each robot, 'x y yaw', separated by semicolons.")
    map_file: str = same_as(PlannerNodeSettings, "map_file")
    scan_topics: str = setting(
        "scan",
        "LaserScan topics in each namespace, separated by spaces. A robot may lack any of them.",
    )
    base_frame: str = setting(
        "base_link", "Each robot's frame in TF is its namespace, /, and this."
    )
    odom_topic: str = setting("", "Take poses from this Odometry topic in each namespace, not TF.")

    @property
    def names(self) -> list[str]:
        names = self.robots.split()
        if not names or not all(re.fullmatch(_NAMESPACE, name) for name in names):
            raise InputError(f"robots must be namespaces with spaces between, not {self.robots!r}.")
        return names

    def numbers(self, parameter: str) -> dict[Hashable, float]:
        """`radii_m` or `speeds_m_s`, by robot."""
        entries = self._by_robot(parameter, getattr(self, parameter).split())
        try:
            return {name: float(entry) for name, entry in entries.items()}
        except ValueError as error:
            raise InputError(f"{parameter} must be numbers with spaces between: {error}.") from None

    @property
    def first_goals(self) -> dict[str, tuple[float, ...]]:
        entries = self._by_robot("goals", [each for each in self.goals.split(";") if each.strip()])
        return {name: checked_coordinates("goal", entry.split()) for name, entry in entries.items()}

    def pose_settings(self, name: str) -> PoseSettings:
        topic = self.odom_topic.strip("/ ")
        return PoseSettings(
            base_frame=f"{name}/{self.base_frame}", odom_topic=topic and f"{name}/{topic}"
        )

    def _by_robot(self, parameter: str, entries: list[str]) -> dict[str, str]:
        if entries and len(entries) != len(self.names):
            raise InputError(f"There are {len(self.names)} robots but {len(entries)} {parameter}.")
        return dict(zip(self.names, entries, strict=False))
