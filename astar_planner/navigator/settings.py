"""The planner's settings, and those that only a moving robot needs."""

from dataclasses import dataclass

from astar_planner.common.tunable import setting
from astar_planner.costmap.obstacle_layer import SensingSettings
from astar_planner.settings import AUTOMATIC, PADDING_BOUNDS, PADDING_HELP, Settings


@dataclass(frozen=True, kw_only=True)
class NavigatorSettings(SensingSettings, Settings):
    padding_m: float = setting(AUTOMATIC, PADDING_HELP, PADDING_BOUNDS)
    scan_topics: str = setting(
        "scan", "LaserScan topics, separated by spaces. Each is required. Empty for none."
    )
    scan_timeout_s: float = setting(1.0, "The robot stops when a scan is this old.", (0.05, 3600))
    pose_timeout_s: float = setting(1.0, "The robot stops when its pose is this old.", (0.05, 3600))
    give_up_after_s: float = setting(
        60.0,
        "A goal that has been stopped this long ends, so that no robot sets off much later.",
        (0.1, 86400),
    )
    arrival_tolerance_m: float = setting(
        0.1, "How near the path's end counts as arrived.", (0.001, 10)
    )
    arrival_tolerance_rad: float = setting(
        0.1, "How near the goal's heading counts as arrived. 3.15 ignores it.", (0.001, 3.15)
    )

    @property
    def sensors(self) -> list[str]:
        """The names that scans arrive under."""
        return list(dict.fromkeys(self.scan_topics.split()))
