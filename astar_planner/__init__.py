"""Path planning and driving on occupancy grids. Start with `load_map`, and `Planner` or `Pilot`."""

from typing import TYPE_CHECKING

from astar_planner.common.lazy import on_first_use
from astar_planner.errors import InputError
from astar_planner.maps import Grid, load_map
from astar_planner.perception.scan import Scan
from astar_planner.plan import Plan
from astar_planner.settings import Settings
from astar_planner.status import Status

if TYPE_CHECKING:
    from astar_planner.pilot import Pilot
    from astar_planner.planner import Planner
else:  # or each node would hold the other's kernels in memory
    __getattr__ = on_first_use(__name__, Pilot="pilot", Planner="planner")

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
