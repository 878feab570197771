"""Opening a map file of any supported kind."""

from os import PathLike

from astar_planner.common.reading import reading
from astar_planner.errors import InputError
from astar_planner.maps.grid import Grid
from astar_planner.maps.moving_ai import read_moving_ai_map
from astar_planner.maps.ros_map import read_ros_map

_READERS = {".yaml": read_ros_map, ".yml": read_ros_map, ".map": read_moving_ai_map}


def load_map(path: str | PathLike[str]) -> Grid:
    """Read a ROS map (.yaml, with its image) or a Moving AI map (.map)."""
    with reading(path) as file:
        reader = _READERS.get(file.suffix.lower())
        if reader is None:
            raise InputError("A map is a ROS .yaml file, which names its image, or a .map file.")
        return reader(file)
