"""nav_msgs/Path as a message, for services and actions, which cannot be handed bytes."""

from __future__ import annotations

import numpy as np
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion
from nav_msgs.msg import Path
from rclpy.time import Time
from std_msgs.msg import Header

from astar_planner.common.arrays import Floats


def path_message(poses: Floats, frame: str, stamp_ns: int) -> Path:
    """The Path through N x 3 poses, to be sent and not edited.

    It fills the messages' slots directly: their constructors would take longer than the search.
    """
    header = Header(stamp=Time(nanoseconds=stamp_ns).to_msg(), frame_id=frame)
    rows = np.column_stack([poses[:, :2], np.sin(poses[:, 2] / 2), np.cos(poses[:, 2] / 2)])
    path, blank = Path(header=header), object.__new__
    for x, y, z, w in rows.tolist():
        point, turn = blank(Point), blank(Quaternion)
        pose, stamped = blank(Pose), blank(PoseStamped)
        point._x, point._y, point._z = x, y, 0.0
        turn._x, turn._y, turn._z, turn._w = 0.0, 0.0, z, w
        pose._position, pose._orientation = point, turn
        stamped._header, stamped._pose = header, pose
        path.poses.append(stamped)
    return path
