"""Between ROS messages and the core's values. Arrays move as buffers, never as lists."""

from __future__ import annotations

import array
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from geometry_msgs.msg import Pose as PoseMessage
from geometry_msgs.msg import Quaternion
from nav_msgs.msg import OccupancyGrid
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header

from astar_planner.common.arrays import Floats, Occupancy
from astar_planner.errors import InputError
from astar_planner.geometry.pose import Pose
from astar_planner.maps import Grid
from astar_planner.maps.grid import check_size
from astar_planner.perception.scan import Scan
from astar_planner.ros.convert.cdr import Reader


class Mount(NamedTuple):
    """Of a lidar on the robot."""

    pose: Pose = Pose(0.0, 0.0)
    is_upside_down: bool = False


def seconds(stamp: Time) -> float:
    return stamp.sec + 1e-9 * stamp.nanosec


def set_time(message: Any, time_s: float) -> None:
    """`message` is a Time or a Duration."""
    message.sec, message.nanosec = divmod(round(min(max(time_s, 0), 2**31 - 1) * 1e9), 10**9)


def stamp_at(time_s: float) -> Time:
    set_time(stamp := Time(), time_s)
    return stamp


def goal_id_of(header: Header) -> str:
    """A goal from a topic is named by its stamp."""
    return f"{header.stamp.sec}.{header.stamp.nanosec:09d}"


def rotation_from(quaternion: Quaternion) -> Floats:
    """A 3 x 3 matrix. The quaternion need not be normalised, and all zeros means no rotation."""
    x, y, z, w = quaternion.x, quaternion.y, quaternion.z, quaternion.w
    scale = 2 / (x * x + y * y + z * z + w * w or 1)
    return np.eye(3) + scale * np.array(
        [
            [-y * y - z * z, x * y - z * w, x * z + y * w],
            [x * y + z * w, -x * x - z * z, y * z - x * w],
            [x * z - y * w, y * z + x * w, -x * x - y * y],
        ]
    )


def pose_from(position: Any, orientation: Quaternion) -> Pose:
    """Seen from above. `position` is a Point or a Vector3."""
    x, y, z, w = orientation.x, orientation.y, orientation.z, orientation.w
    yaw = math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
    return Pose(position.x, position.y, yaw)


def set_pose(position: Any, orientation: Quaternion, pose: Pose) -> None:
    """The inverse of `pose_from`. It fills a message in place, since a constructor that is given
    a nested field builds the default as well."""
    position.x, position.y = float(pose.x), float(pose.y)
    orientation.z, orientation.w = math.sin(pose.yaw / 2), math.cos(pose.yaw / 2)


def pose_message(pose: Pose) -> PoseMessage:
    message = PoseMessage()
    set_pose(message.position, message.orientation, pose)
    return message


def occupancy_from(data: array.array, height: int, width: int) -> Occupancy:
    check_size(height, width)
    if len(data) != height * width:
        raise InputError(f"It claims {width} x {height} cells, but holds {len(data)}.")
    return np.frombuffer(data, np.int8).reshape(height, width)


def grid_from(message: OccupancyGrid, frame: Pose | None = None) -> Grid:
    """`frame` is the pose of the message's frame in the one wanted, if they differ."""
    info = message.info
    # The shortest decimal that gives this float32: 0.05, not 0.05000000074505806.
    resolution_m = float(str(np.float32(info.resolution)))
    occupancy = occupancy_from(message.data, info.height, info.width)
    origin = pose_from(info.origin.position, info.origin.orientation)
    return Grid(occupancy, resolution_m, frame.apply(origin) if frame else origin)


def grid_message(grid: Grid, header: Header, values: Occupancy | None = None) -> OccupancyGrid:
    """`grid`, or other `values` for its cells."""
    message = OccupancyGrid(header=header)
    info = message.info
    info.width, info.height, info.resolution = grid.width, grid.height, grid.resolution_m
    info.origin = pose_message(grid.origin)
    message.data = array.array("b", (grid.occupancy if values is None else values).tobytes())
    return message


def parsed_scan(data: bytes, mount_of: Callable[[str], Mount] = lambda _: Mount()) -> Scan:
    """From a serialised LaserScan. `mount_of` is given the name of its frame."""
    reader = Reader(data)
    sec, nanosec, frame = reader.header()
    first, _, increment, time_increment, _, range_min, range_max = reader.fields("7f")
    pose, is_upside_down = mount_of(frame)
    turn = -1 if is_upside_down else 1
    return Scan(
        reader.array(np.float32),
        turn * first,
        turn * increment,
        range_min,
        range_max,
        sec + 1e-9 * nanosec,
        pose,
        time_increment,
    )


def scan_message(scan: Scan, header: Header) -> LaserScan:
    return LaserScan(
        header=header,
        angle_min=float(scan.angle_min),
        angle_max=float(scan.angles[-1]),
        angle_increment=float(scan.angle_increment),
        time_increment=float(scan.time_increment),
        range_min=float(scan.range_min),
        range_max=float(scan.range_max),
        ranges=array.array("f", scan.ranges.astype(np.float32).tobytes()),
    )


def status_message(name: str, level: bytes, message: str, **values: object) -> DiagnosticStatus:
    pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
    return DiagnosticStatus(level=level, name=name, message=message, values=pairs)


def succeeded(response: Any) -> Any:
    """From Lyrical on, Nav2's trees fail on a response whose `success` is left false."""
    if hasattr(response, "success"):
        response.success = True
    return response
