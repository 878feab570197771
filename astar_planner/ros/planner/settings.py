"""The planner node's parameters: the core's settings, and where its inputs come from."""

from dataclasses import dataclass

from astar_planner.common.tunable import setting
from astar_planner.errors import InputError
from astar_planner.navigator import NavigatorSettings
from astar_planner.perception.cloud.flattening import CloudSettings
from astar_planner.ros.common.settings import PoseSettings

_PLUGIN_HELP = "The controller server's {} plugin. It may be empty if the server has only one."


@dataclass(frozen=True, kw_only=True)
class PlannerNodeSettings(CloudSettings, PoseSettings, NavigatorSettings):
    SET_AT_START = (*NavigatorSettings.SET_AT_START, "odom_frame")

    odom_frame: str = setting("odom", "The frame to drive in, if `use_map` is false.")
    map_file: str = setting("", "A map file to load and publish on `map`. Empty to subscribe only.")
    cloud_topics: str = setting("", "PointCloud2 topics, separated by spaces. Each is required.")
    cloud_sensor_frame: str = setting(
        "", "The sensor's own frame, for clouds that arrive already moved into the robot's."
    )
    cloud_heights_in_map: bool = setting(
        False, "Measure a cloud's heights from the map's plane, as Nav2 does, not from base_frame."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if both := set(self.scan_topics.split()) & set(self.cloud_topics.split()):
            raise InputError(f"'{min(both)}' is in both scan_topics and cloud_topics.")
        if self.map_file and not self.use_map:
            raise InputError("map_file names a map, but use_map is false. Leave out one of them.")

    @property
    def first_frame(self) -> str:
        """The frame of the paths, until a map names another."""
        return "map" if self.use_map else self.odom_frame

    @property
    def sensors(self) -> list[str]:
        return list(dict.fromkeys([*super().sensors, *self.cloud_topics.split()]))


@dataclass(frozen=True, kw_only=True)
class PlainNodeSettings(PlannerNodeSettings):
    SET_AT_START = (
        *PlannerNodeSettings.SET_AT_START,
        *("follow_path_action", "keepout_info_topic", "speed_info_topic"),
    )

    stop_on_failure: bool = setting(
        True, "Whether a waypoint that cannot be reached ends the round. If false, it is skipped."
    )
    keepout_info_topic: str = setting(
        "keepout_costmap_filter_info costmap_filter_info",
        "CostmapFilterInfo topics that may announce masks, separated by spaces.",
    )
    speed_info_topic: str = setting(
        "speed_costmap_filter_info", "More such topics. Each filter's type says what its mask is."
    )
    follow_path_action: str = setting(
        "", "A Nav2 FollowPath action to drive each path. Empty for none. Set at start only."
    )
    follow_path_retries: int = setting(
        3, "How often one goal's path is sent again after the controller aborts.", (0, 100)
    )
    controller_id: str = setting("", _PLUGIN_HELP.format("controller"))
    goal_checker_id: str = setting("", _PLUGIN_HELP.format("goal checker"))
    progress_checker_id: str = setting("", _PLUGIN_HELP.format("progress checker"))
