"""map_server's load_map service."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from ament_index_python import PackageNotFoundError, get_package_share_path
from rclpy.node import Node
from rclpy.parameter import Parameter
from std_msgs.msg import Header

from astar_planner.errors import InputError
from astar_planner.maps import load_map
from astar_planner.ros.common.map_input import MapInput
from astar_planner.ros.convert.messages import grid_message


def on_load_map(node: Node, maps: MapInput, request: Any, response: Any) -> Any:
    """It sets `map_file`. The response has no field for a reason, so that goes to the log."""
    response.result = response.RESULT_MAP_DOES_NOT_EXIST
    try:
        file = _file_at(request.map_url)
        response.result = response.RESULT_INVALID_MAP_DATA
        grid = load_map(file)
        response.result = response.RESULT_UNDEFINED_FAILURE
        is_reload = node.get_parameter("map_file").value == str(file)
        (outcome,) = node.set_parameters([Parameter("map_file", value=str(file))])
        if not outcome.successful:
            raise InputError(outcome.reason)
    except InputError as error:
        node.get_logger().error(f"Kept the old map. {error}")
        return response
    if is_reload:
        maps.serve(grid)
    response.result = response.RESULT_SUCCESS
    response.map = grid_message(grid, Header(frame_id=maps.frame))
    return response


def _file_at(url: str) -> Path:
    if url.startswith("package://"):
        package, _, inside = url.removeprefix("package://").partition("/")
        try:
            url = str(get_package_share_path(package) / inside)
        except (PackageNotFoundError, ValueError):
            raise InputError(f"There is no package {package!r}.") from None
    # Unlike those of Path, these raise nothing for an unknown user or too long a name.
    file = os.path.expanduser(url.removeprefix("file://"))  # noqa: PTH111
    if not os.path.isfile(file):  # noqa: PTH113
        raise InputError(f"There is no file {file!r}.")
    return Path(file)
