"""What a user may tune in the planner. Each default is written here and nowhere else."""

from dataclasses import dataclass

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.common.tunable import Tunable, setting
from astar_planner.costmap.inflation import reach_in_cells
from astar_planner.errors import InputError
from astar_planner.geometry.footprint import Footprint, parse_footprint
from astar_planner.search import Search
from astar_planner.search.registry import ALGORITHMS, search_class

AUTOMATIC = -1.0


@dataclass(frozen=True, kw_only=True)
class RobotSettings(Tunable):
    """What the planner, the follower and the simulator must agree on."""

    robot_radius_m: float = setting(
        0.22, "Radius of the robot's body. Cells this near an obstacle are blocked.", (0, 50)
    )
    footprint: str = setting(
        "",
        "The body's corners in metres, as in Nav2: [[x, y], ...], with x ahead. It replaces "
        "robot_radius_m. astar and lattice plan for this outline, and the other searches for the "
        "disc that encloses it.",
    )
    motion_model: str = setting(
        "differential",
        "How the base moves, for lattice. A car cannot turn on the spot.",
        choices=("differential", "omnidirectional", "car"),
    )
    min_turning_radius_m: float = setting(
        0.5, "A car's tightest turn, measured at the middle of its fixed axle.", (0.01, 100)
    )
    allow_reversing: bool = setting(
        False, "Let lattice paths drive backwards. An omnidirectional base always may."
    )
    algorithm: str = setting("astar", "The search to use.", choices=tuple(ALGORITHMS))

    def __post_init__(self) -> None:
        if isinstance(self.footprint, list | tuple):  # as a Python user would give it
            object.__setattr__(self, "footprint", str(self.footprint))
        super().__post_init__()
        parse_footprint(self.footprint)
        if self.motion_model not in self.search.motion_models:
            raise InputError(
                f"A car cannot drive the corners that algorithm {self.algorithm} gives. "
                "Set algorithm to lattice."
            )

    @property
    def outline(self) -> Footprint | None:
        """The parsed footprint, or None for a disc."""
        return parse_footprint(self.footprint)

    @property
    def body_radius_m(self) -> float:
        """Of the disc that certainly lies inside the body."""
        return self.outline.inscribed_radius_m if self.outline else self.robot_radius_m

    @property
    def enclosing_radius_m(self) -> float:
        """Of the disc that holds the body at any heading."""
        return self.outline.enclosing_radius_m if self.outline else self.robot_radius_m

    @property
    def search(self) -> type[Search]:
        """The class of `algorithm`, whose traits say what it can do."""
        return search_class(self.algorithm)

    @property
    def falls_back_on_lattice(self) -> bool:
        """Whether the lattice takes over from the grid search where the body cannot turn."""
        return self.algorithm == "astar" and self.outline is not None

    @property
    def sweeps_body(self) -> bool:
        """Whether paths are checked for the body itself, and not for the disc that encloses it."""
        return self.search.checks_body or self.falls_back_on_lattice

    def distances_m(self, points: Floats) -> Floats:
        """How far N x 2 points in the robot's frame lie outside its body; negative inside."""
        if self.outline:
            return self.outline.distances_m(points)
        return np.hypot(*points.T) - self.robot_radius_m


@dataclass(frozen=True, kw_only=True)
class Settings(RobotSettings):
    """Settings of the costmap, the search and the path."""

    padding_m: float = setting(
        AUTOMATIC,
        "Added to the robot's radius, with distances measured between cell centres. 0 is Nav2's "
        "rule. -1 blocks exactly the cells in which the body could overlap an obstacle's cell, or "
        "adds half a cell all round a body that is planned for by its outline.",
        (AUTOMATIC, 5),
    )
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
    smooth: bool = setting(
        True, "Straighten the route and round its corners, at no loss of clearance."
    )
    neighbours: int = setting(8, "Moves from a cell: 4 forbids diagonal steps.", choices=(4, 8))
    heuristic: str = setting(
        "octile",
        "The estimate of the distance left. Only octile uses landmarks and repairs.",
        choices=("octile", "euclidean", "manhattan", "chebyshev"),
    )
    heuristic_weight: float = setting(
        1.0,
        "Above 1 the search expands fewer cells, though each takes longer, and a route may cost "
        "that many times the best.",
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

    def check_for(self, resolution_m: float) -> None:
        """Raise InputError if these settings cannot work on a map with cells of this size."""
        reach_in_cells(self, resolution_m)
        search = search_class("lattice") if self.falls_back_on_lattice else self.search
        search.check_limits(self, resolution_m)

    def margin_m(self, resolution_m: float) -> float:
        """`padding_m`, worked out if it is automatic."""
        if self.padding_m != AUTOMATIC:
            return self.padding_m
        # A disc is kept clear exactly. So is a swept body, but its follower needs room for error.
        return resolution_m / 2 if self.sweeps_body and self.enclosing_radius_m else 0.0

    def padded_radius_m(self, resolution_m: float) -> float:
        """The distance from obstacles within which cells are blocked."""
        radius_m = self.body_radius_m if self.sweeps_body else self.enclosing_radius_m
        return radius_m + self.margin_m(resolution_m)
