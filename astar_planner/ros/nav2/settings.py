"""The parameters that Nav2 adds to each node."""

from dataclasses import dataclass

from astar_planner.ros.node_settings import PlannerNodeSettings
from astar_planner.tunable import setting

_PLUGIN_HELP = "The controller server's {} plugin. It may be empty if the server has only one."


@dataclass(frozen=True, kw_only=True)
class PlainNodeSettings(PlannerNodeSettings):
    follow_path_action: str = setting(
        "", "A Nav2 FollowPath action to drive each path. Empty for none. Set at start only."
    )
    follow_path_retries: int = setting(
        3, "How often one goal's path is sent again after the controller aborts.", (0, 100)
    )
    controller_id: str = setting("", _PLUGIN_HELP.format("controller"))
    goal_checker_id: str = setting("", _PLUGIN_HELP.format("goal checker"))
    progress_checker_id: str = setting("", _PLUGIN_HELP.format("progress checker"))


@dataclass(frozen=True, kw_only=True)
class PlannerServerSettings(PlannerNodeSettings):
    planner_ids: str = setting(
        "GridBased", "The planner_id values to answer to, separated by spaces. All plan alike."
    )
    input_wait_s: float = setting(
        1.0, "How long a request waits for a missing map, pose or scan before it fails.", (0, 600)
    )
    keepout_info_topic: str = setting(
        "", "The CostmapFilterInfo topic that names a keepout mask, which is then required."
    )
