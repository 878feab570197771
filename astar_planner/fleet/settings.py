"""What a user may tune in the fleet's planner and coordinator."""

from dataclasses import dataclass

from astar_planner.common.tunable import Tunable, same_as, setting
from astar_planner.navigator import NavigatorSettings
from astar_planner.settings import Settings


@dataclass(frozen=True, kw_only=True)
class FleetSettings(Tunable):
    robot_radius_m: float = same_as(Settings, "robot_radius_m")
    speed_m_s: float = setting(
        0.25, "The speed that schedules assume. Set it to the followers' top speed.", (0.001, 100)
    )
    clearance_m: float = setting(
        0.2,
        "The least gap between two bodies. Where there is room, each keeps half from walls.",
        (0, 10),
    )
    spacing_m: float = setting(
        0.0,
        "The distance between places where a robot may turn or wait, or 0 for its radius. Lower "
        "it to let robots pass each other in tight corridors, at the cost of slower planning.",
        (0, 10),
    )
    time_step_s: float = setting(
        0.001, "Every move and wait lasts a whole number of these.", (0.0001, 3600)
    )
    max_attempts: int = setting(
        60, "How many orders of priority to try before naming a conflict.", (1, 100_000)
    )
    neighbours: int = same_as(Settings, "neighbours")
    padding_m: float = setting(
        Settings.padding_m,
        "Added to the robot's radius against walls, as for the planner. -1 adds just enough that "
        "the body never overlaps an occupied cell.",
        (-1, 5),
    )
    occupied_threshold: int = same_as(Settings, "occupied_threshold")
    allow_unknown: bool = setting(False, "Let robots cross unknown cells.")
    goal_tolerance_m: float = same_as(Settings, "goal_tolerance_m")
    time_limit_s: float = same_as(Settings, "time_limit_s")


@dataclass(frozen=True, kw_only=True)
class CoordinatorSettings(FleetSettings):
    clearance_m: float = setting(
        FleetSettings.clearance_m,
        "The least gap between two bodies. A robot that strays half of this from its path is "
        "halted.",
        (0.02, 10),
    )
    release_m: float = setting(
        3.0, "The most path that a robot holds at once, and keeps if it falls silent.", (0.1, 1e4)
    )
    pose_timeout_s: float = setting(
        1.0, "A robot whose pose is this old is silent, and is released no more.", (0.05, 3600)
    )
    patience_s: float = setting(
        5.0, "How long others wait for a robot that has stopped before they go round.", (0.1, 3600)
    )
    make_way: bool = setting(
        False, "Let a robot that has arrived step aside for another, and then return."
    )
    settle_s: float = setting(
        2.0,
        "How long a halted robot must stand still before its path is given to others. Keep it "
        "above the followers' heartbeat_timeout_s.",
        (0.1, 60),
    )
    give_up_after_s: float = setting(
        NavigatorSettings.give_up_after_s,
        "A goal ends after this long without progress. Waiting for a robot that makes progress "
        "does not count.",
        (0.1, 86400),
    )
    scan_timeout_s: float = setting(
        NavigatorSettings.scan_timeout_s,
        "A robot that has sent scans is stopped when its latest is this old.",
        (0.05, 3600),
    )
    wall_tolerance_m: float = same_as(NavigatorSettings, "wall_tolerance_m")
