"""The follower node's parameters."""

from dataclasses import dataclass

from astar_planner.common.tunable import same_as, setting
from astar_planner.follower import FollowerSettings
from astar_planner.navigator import NavigatorSettings
from astar_planner.ros.common.settings import PoseSettings


@dataclass(frozen=True, kw_only=True)
class FollowerNodeSettings(PoseSettings, FollowerSettings):
    scan_topics: str = setting("scan", "LaserScan topics to slow down for, separated by spaces.")
    pose_timeout_s: float = same_as(NavigatorSettings, "pose_timeout_s")
    heartbeat_topic: str = setting(
        "astar_planner/status",
        "The robot halts when this DiagnosticStatus topic falls silent. Empty for none.",
    )
    heartbeat_timeout_s: float = setting(1.5, "How long a silence that takes.", (0.1, 60))
