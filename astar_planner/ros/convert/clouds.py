"""The points of a PointCloud2, read straight from its buffer."""

from __future__ import annotations

import numpy as np
from sensor_msgs.msg import PointCloud2, PointField

from astar_planner.common.arrays import Floats
from astar_planner.errors import InputError

MAX_POINTS = 10_000_000
_FORMATS = {PointField.FLOAT32: "f4", PointField.FLOAT64: "f8"}


def points_from(message: PointCloud2) -> Floats:
    """N x 3, in the message's frame."""
    height, width, point_step = message.height, message.width, message.point_step
    if height * width == 0:
        return np.empty((0, 3))
    if height * width > MAX_POINTS:
        raise InputError(f"It has {height * width:,} points, and the limit is {MAX_POINTS:,}.")
    row_step = max(message.row_step, width * point_step)  # some filters leave it at 0
    if len(message.data) < (height - 1) * row_step + width * point_step:
        raise InputError(f"It claims {width} x {height} points, but has {len(message.data)} bytes.")
    fields = {field.name: field for field in message.fields}
    axes = np.empty((3, height, width), np.float32)
    for axis, name in zip(axes, "xyz", strict=True):
        field = fields.get(name)
        if field is None or field.datatype not in _FORMATS:
            raise InputError(f"It needs a field '{name}' of FLOAT32 or FLOAT64.")
        kind = np.dtype((">" if message.is_bigendian else "<") + _FORMATS[field.datatype])
        if field.offset + kind.itemsize > point_step:
            raise InputError(f"Its field '{name}' lies beyond its point_step of {point_step}.")
        with np.errstate(all="ignore"):
            axis[:] = np.ndarray(
                axis.shape, kind, message.data, field.offset, (row_step, point_step)
            )
    return axes.reshape(3, -1).T
