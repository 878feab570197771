"""The parameters of the stand-in for planner_server."""

from dataclasses import dataclass

from astar_planner.common.tunable import setting
from astar_planner.ros.planner.settings import PlannerNodeSettings


@dataclass(frozen=True, kw_only=True)
class PlannerServerSettings(PlannerNodeSettings):
    SET_AT_START = (*PlannerNodeSettings.SET_AT_START, "keepout_info_topic")

    planner_ids: str = setting(
        "GridBased", "The planner_id values to answer to, separated by spaces. All plan alike."
    )
    input_wait_s: float = setting(
        1.0, "How long a request waits for a missing map, pose or scan before it fails.", (0, 600)
    )
    keepout_info_topic: str = setting(
        "", "CostmapFilterInfo topics, separated by spaces. Each must announce a keepout mask."
    )
    optional_topics: str = setting(
        "",
        "Those scan and cloud topics that the robot may lack. One that has never had a publisher "
        "is left out while another sensor works.",
    )

    @property
    def optional_sensors(self) -> list[str]:
        return self.optional_topics.split()
