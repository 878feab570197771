"""Opening a map file of any supported kind."""

from os import PathLike
from pathlib import Path

from astar_planner.errors import InputError
from astar_planner.maps.grid import Grid
from astar_planner.maps.moving_ai import read_moving_ai_map
from astar_planner.maps.ros_map import read_ros_map

_READERS = {".yaml": read_ros_map, ".yml": read_ros_map, ".map": read_moving_ai_map}


def load_map(path: str | PathLike[str]) -> Grid:
    """Read a ROS map (.yaml, with its image) or a Moving AI map (.map)."""
    file = Path(path).expanduser()
    reader = _READERS.get(file.suffix.lower())
    if reader is None:
        raise InputError(
            f"{file}: a map is a ROS .yaml file, which names its image, or a .map file."
        )
    try:
        return reader(file)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{file}: this is not UTF-8 text. Save it as UTF-8.") from None
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
