"""The parameters of each node: the core's settings, and where its inputs come from."""

from dataclasses import dataclass

from astar_planner.costmap.cloud import CloudSettings
from astar_planner.errors import InputError
from astar_planner.follower import FollowerSettings
from astar_planner.navigator import NavigatorSettings
from astar_planner.settings import RobotSettings
from astar_planner.tunable import Tunable, same_as, setting


@dataclass(frozen=True, kw_only=True)
class PoseSettings(Tunable):
    base_frame: str = setting("base_link", "The robot's own frame, about which it turns.")
    odom_topic: str = setting(
        "", "Take the pose from this Odometry topic, not TF. In the map's frame it needs no TF."
    )


@dataclass(frozen=True, kw_only=True)
class PlannerNodeSettings(CloudSettings, PoseSettings, NavigatorSettings):
    map_file: str = setting("", "A map file to load and publish on `map`. Empty to subscribe only.")
    cloud_topics: str = setting("", "PointCloud2 topics, separated by spaces. Each is required.")
    cloud_sensor_frame: str = setting(
        "", "The sensor's own frame, for clouds that arrive already moved into the robot's."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if both := set(self.scan_topics.split()) & set(self.cloud_topics.split()):
            raise InputError(f"'{min(both)}' is in both scan_topics and cloud_topics.")

    @property
    def sensors(self) -> list[str]:
        return list(dict.fromkeys([*super().sensors, *self.cloud_topics.split()]))


@dataclass(frozen=True, kw_only=True)
class FollowerNodeSettings(PoseSettings, FollowerSettings):
    scan_topics: str = setting("scan", "LaserScan topics to slow down for, separated by spaces.")
    pose_timeout_s: float = same_as(NavigatorSettings, "pose_timeout_s")
    heartbeat_topic: str = setting(
        "astar_planner/status", "The robot halts when this DiagnosticStatus topic falls silent."
    )
    heartbeat_timeout_s: float = setting(1.5, "How long a silence that takes.", (0.1, 60))


@dataclass(frozen=True, kw_only=True)
class SimulatorNodeSettings(RobotSettings):
    map_file: str = setting("", "The map to drive on. Empty for the demo's warehouse.")
    starts: str = setting(
        "", "Each robot's 'x y yaw', separated by semicolons. Empty for the warehouse's start."
    )
    robots: str = setting("", "One namespace a robot, separated by spaces. Empty for one robot.")
    publish_tf: bool = setting(
        False, "Publish map, odom, base and laser frames. If not, odometry is in the map's frame."
    )
    separate_tf: bool = setting(
        False, "Give each robot tf topics in its namespace. If not, that prefixes its frames."
    )
    odometry_only: bool = setting(
        False, "Leave the map and every frame but odom to others, such as AMCL or SLAM."
    )
    publish_clock: bool = setting(False, "Publish /clock, for nodes that have use_sim_time.")
    real_time_factor: float = setting(
        1.0, "How fast the world runs. 0 pauses it. Only this may change while it runs.", (0, 3)
    )
    surprises: bool = setting(False, "For each goal, put unmapped obstacles on the robot's route.")
    beams: int = setting(360, "Beams in each scan.", (4, 10_000))
    noise_m: float = setting(0.01, "Standard deviation of the ranges.", (0, 1))
    odom_hz: float = setting(20.0, "Odometry messages a second. Scans come at 10 Hz.", (10, 200))
