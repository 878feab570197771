"""nav_msgs/Path as serialised bytes. Building a message object for each pose would take several
times as long as planning the path."""

from __future__ import annotations

import struct

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.errors import InputError

_LITTLE_ENDIAN_CDR = b"\x00\x01\x00\x00"
_POSE_BYTES = 7 * 8  # position, then orientation


def serialised_path(poses: Floats, frame: str, stamp_ns: int) -> bytes:
    """The Path through N x 3 poses, each under the path's own header."""
    name = frame.encode() + b"\0"
    header = struct.pack("<iII", *divmod(stamp_ns, 10**9), len(name)) + name
    opening = _padded(header, 4) + struct.pack("<I", len(poses))
    if len(poses) == 0:
        return _LITTLE_ENDIAN_CDR + opening
    # Each pose ends on a multiple of 8, so from the second on their headers are padded alike.
    following = _padded(header, 8)
    rows = np.zeros((len(poses), 7 + len(following) // 8), "<f8")
    rows[:, :2] = poses[:, :2]
    rows[:, 5], rows[:, 6] = np.sin(poses[:, 2] / 2), np.cos(poses[:, 2] / 2)
    rows.view(np.uint8)[:, _POSE_BYTES:] = np.frombuffer(following, np.uint8)
    return _LITTLE_ENDIAN_CDR + _padded(opening + header, 8) + rows.tobytes()[: -len(following)]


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


def _padded(data: bytes, multiple: int) -> bytes:
    return data + bytes(-len(data) % multiple)
