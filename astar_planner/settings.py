"""What a user may tune in the planner. Each default is written here and nowhere else."""

import math
from dataclasses import dataclass

from astar_planner.algorithms import ALGORITHMS
from astar_planner.errors import InputError
from astar_planner.tunable import Tunable, setting

AUTOMATIC = -1.0
PADDING_HELP = (
    "Added to the robot's radius. Inflation measures between cell centres, so a robot can be "
    "up to one cell diagonal nearer a wall than its cell is; -1 adds that diagonal."
)
PADDING_BOUNDS = (AUTOMATIC, 5.0)


@dataclass(frozen=True, kw_only=True)
class Settings(Tunable):
    """Settings of the costmap, the search and the path."""

    robot_radius_m: float = setting(
        0.22, "Radius of the robot's body. Cells this near an obstacle are blocked.", (0, 50)
    )
    padding_m: float = setting(0.0, PADDING_HELP, PADDING_BOUNDS)
    inflation_radius_m: float = setting(
        0.55,
        "How far from an obstacle cells cost extra. Raise it to keep to the middle of aisles; "
        "no gap closes.",
        (0, 100),
    )
    cost_scaling: float = setting(
        3.0, "How fast that cost falls, per metre. Raise it to pass nearer to walls.", (0, 1000)
    )
    cost_weight: float = setting(
        2.0, "How much cost counts against length. At 0 the path is the shortest.", (0, 100)
    )
    occupied_threshold: int = setting(
        65, "Occupancy from which a cell is an obstacle. Lower values are free.", (1, 100)
    )
    allow_unknown: bool = setting(False, "Let paths cross unknown cells, at a high cost.")
    map_is_costmap: bool = setting(
        False, "The map is inflated already: 99 and up is blocked, and lower values are costs."
    )
    goal_tolerance_m: float = setting(
        0.25, "How far a blocked goal may move to a reachable cell. 0 refuses it.", (0, 10)
    )
    smooth: bool = setting(True, "Straighten the route wherever that costs no more.")
    algorithm: str = setting("astar", "The search to use.", choices=tuple(ALGORITHMS))
    neighbours: int = setting(8, "Moves from a cell: 4 forbids diagonal steps.", choices=(4, 8))
    heuristic: str = setting(
        "octile",
        "The estimate of the distance left. Only octile uses landmarks and repairs.",
        choices=("octile", "euclidean", "manhattan", "chebyshev"),
    )
    heuristic_weight: float = setting(
        1.0,
        "Above 1 the search is quicker, and a route may cost that many times the best.",
        (1, 20),
    )
    time_limit_s: float = setting(10.0, "A search that takes longer is TIMED_OUT.", (1e-6, 3600))
    search_memory_mb: float = setting(
        64.0, "The most memory that the ida and sma searches may use.", (0.001, 65536)
    )
    landmark_budget_mb: int = setting(
        256,
        "Memory for landmarks, which speed up searches on a settled map. 0 for none.",
        (0, 65536),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if AUTOMATIC < self.padding_m < 0:
            raise InputError(f"padding_m must be -1 (automatic) or 0 and up, not {self.padding_m}.")

    def padded_radius_m(self, resolution_m: float) -> float:
        """The distance from obstacles within which cells are blocked."""
        automatic = self.padding_m == AUTOMATIC
        return self.robot_radius_m + (math.sqrt(2) * resolution_m if automatic else self.padding_m)
