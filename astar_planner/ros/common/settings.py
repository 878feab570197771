"""The parameters that say where a robot's pose comes from."""

from dataclasses import dataclass

from astar_planner.common.tunable import Tunable, setting


@dataclass(frozen=True, kw_only=True)
class PoseSettings(Tunable):
    base_frame: str = setting("base_link", "The robot's own frame, about which it turns.")
    odom_topic: str = setting(
        "", "Take the pose from this Odometry topic, not TF. In the map's frame it needs no TF."
    )
