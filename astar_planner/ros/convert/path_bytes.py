"""nav_msgs/Path as serialised bytes. Building a message object for each pose would take several
times as long as planning the path."""

from __future__ import annotations

import struct

import numpy as np
from nav_msgs.msg import Path
from rclpy.serialization import deserialize_message

from astar_planner.common.arrays import Floats
from astar_planner.errors import InputError
from astar_planner.ros.convert.cdr import LITTLE_ENDIAN, header_bytes, padded, text_bytes

_POSE_BYTES = 7 * 8  # position, then orientation


def serialised_path(
    poses: Floats, frame: str, stamp_ns: int, times_s: Floats | None = None
) -> bytes:
    """The Path through N x 3 poses, each stamped with its own time, or else with the path's."""
    frame_id = text_bytes(frame)
    opening = header_bytes(stamp_ns, frame) + struct.pack("<I", len(poses))
    if len(poses) == 0:
        return LITTLE_ENDIAN + opening
    # Each pose ends on a multiple of 8, so from the second on their headers are padded alike.
    padded_id = padded(frame_id, 8)
    layout = [("stamp", "<u4", 2), ("frame_id", f"S{len(padded_id)}"), ("pose", "<f8", 7)]
    rows = np.zeros(len(poses), layout)
    stamps_ns = stamp_ns if times_s is None else np.rint(times_s * 1e9).astype(np.int64)
    rows["stamp"][:, 0], rows["stamp"][:, 1] = divmod(stamps_ns, 10**9)
    rows["frame_id"], rows["pose"][:, :2] = padded_id, poses[:, :2]
    rows["pose"][:, 5], rows["pose"][:, 6] = np.sin(poses[:, 2] / 2), np.cos(poses[:, 2] / 2)
    data = rows.tobytes()
    first_header = padded(opening + data[:8] + frame_id, 8)
    return LITTLE_ENDIAN + first_header + data[rows.itemsize - _POSE_BYTES :]


def path_message(poses: Floats, frame: str, stamp_ns: int) -> Path:
    """For services and actions, which cannot be handed bytes."""
    return deserialize_message(serialised_path(poses, frame, stamp_ns), Path)


def parsed_path(data: bytes) -> tuple[str, Floats]:
    """The frame and the N x 3 poses of any serialised Path."""
    body = memoryview(data)[4:]
    order = "<" if data[1] & 1 else ">"
    length_at, pose_at = (
        struct.Struct(order + "I").unpack_from,
        struct.Struct(order + "7d").unpack_from,
    )
    try:
        end = 12 + length_at(body, 8)[0]
        frame = bytes(body[12:end]).rstrip(b"\0").decode(errors="replace")
        end += -end % 4
        count, end = length_at(body, end)[0], end + 4
        rows = []
        for _ in range(count):
            end += 12 + length_at(body, end + 8)[0]
            end += -end % 8
            rows.append(pose_at(body, end))
            end += _POSE_BYTES
    except struct.error:
        raise InputError("The Path message is cut short.") from None
    x, y, _, qx, qy, qz, qw = np.reshape(rows, (-1, 7)).T
    yaw = np.arctan2(2 * (qw * qz + qx * qy), qw * qw + qx * qx - qy * qy - qz * qz)
    return frame, np.column_stack([x, y, yaw])
