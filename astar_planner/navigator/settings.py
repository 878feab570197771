"""The planner's settings, and those that only a moving robot needs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from astar_planner.common.tunable import setting
from astar_planner.costmap.obstacle_layer import SensingSettings
from astar_planner.errors import InputError
from astar_planner.settings import Settings

_LOOK_AHEAD_S = 3.0


@dataclass(frozen=True, kw_only=True)
class NavigatorSettings(SensingSettings, Settings):
    SET_AT_START: ClassVar[tuple[str, ...]] = ("use_map",)

    use_map: bool = setting(
        True, "If false, the robot drives in the odometry frame, on what it senses alone."
    )
    track_movers: bool = setting(
        True, "Predict what moves, and keep it out of the costmap. If false, it counts as a wall."
    )
    max_speed_m_s: float = setting(
        0.25, "The controller's top speed, for timing people and weighing slow zones.", (0.01, 5)
    )
    scan_topics: str = setting(
        "scan", "LaserScan topics, separated by spaces. Each is required. Empty for none."
    )
    scan_timeout_s: float = setting(1.0, "The robot stops when a scan is this old.", (0.05, 3600))
    pose_timeout_s: float = setting(1.0, "The robot stops when its pose is this old.", (0.05, 3600))
    give_up_after_s: float = setting(
        60.0,
        "A goal ends after this long without progress, so that no robot sets off much later.",
        (0.1, 86400),
    )
    arrival_tolerance_m: float = setting(
        0.1, "How near the path's end counts as arrived.", (0.001, 10)
    )
    arrival_tolerance_rad: float = setting(
        0.1, "How near the goal's heading counts as arrived. 3.15 ignores it.", (0.001, 3.15)
    )

    def check_change_to(self, new: NavigatorSettings, resolution_m: float | None = None) -> None:
        """Raise InputError if a running Navigator cannot take them, on cells of this size."""
        for name in self.SET_AT_START:
            if getattr(new, name) != getattr(self, name):
                raise InputError(f"{name} is set at start only. Restart the node.")
        if resolution_m:
            new.check_for(resolution_m)

    @property
    def marks_within_m(self) -> float:
        """With no map for far returns to disagree with, a fast robot needs them to choose a way."""
        driven_m = (
            0.0 if self.use_map else min(_LOOK_AHEAD_S * self.max_speed_m_s, self.clear_range_m)
        )
        return max(self.mark_range_m, driven_m)

    @property
    def sensors(self) -> list[str]:
        """The names that scans arrive under."""
        return list(dict.fromkeys(self.scan_topics.split()))

    @property
    def optional_sensors(self) -> list[str]:
        """Those that the robot may lack."""
        return []
