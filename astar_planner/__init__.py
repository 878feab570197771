"""Path planning and driving on occupancy grids. Start with `load_map`, and `Planner` or `Pilot`."""

from astar_planner.errors import InputError
from astar_planner.maps import Grid, load_map
from astar_planner.perception.scan import Scan
from astar_planner.pilot import Pilot
from astar_planner.plan import Plan
from astar_planner.planner import Planner
from astar_planner.settings import Settings
from astar_planner.status import Status

__all__ = [
    "Grid",
    "InputError",
    "Pilot",
    "Plan",
    "Planner",
    "Scan",
    "Settings",
    "Status",
    "load_map",
]
