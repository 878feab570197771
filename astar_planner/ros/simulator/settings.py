"""The simulator node's parameters."""

from dataclasses import dataclass

from astar_planner.common.tunable import setting
from astar_planner.settings import RobotSettings
from astar_planner.sim import LIDARS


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
    walkers: int = setting(0, "People who stroll about and keep out of the robots' way.", (0, 100))
    command_delay_s: float = setting(0.0, "How long a command takes to reach the motors.", (0, 2))
    lidar: str = setting(
        "ideal", "A real lidar, with its losses and its timing.", choices=tuple(LIDARS)
    )
    beams: int = setting(360, "Beams in each scan of the ideal lidar.", (4, 10_000))
    noise_m: float = setting(0.01, "Standard deviation of its ranges.", (0, 1))
    odom_hz: float = setting(20.0, "Odometry messages a second. Scans come at 10 Hz.", (10, 200))
