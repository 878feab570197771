"""Surroundings as a PointCloud2, which RViz can show and any controller can read."""

from __future__ import annotations

import array

import numpy as np
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from astar_planner.errors import InputError
from astar_planner.geometry.pose import MAX_COORDINATE
from astar_planner.perception.sensor.timing import Timing
from astar_planner.perception.surroundings import Surroundings
from astar_planner.ros.convert.messages import seconds, stamp_at

SURROUNDINGS_TOPIC = "astar_planner/surroundings"
MAX_POINTS = 100_000
_OBSTACLE, _MOVER, _SLOW_ZONE, _SIGHT, _TIMING = range(5)
# RViz draws only single precision, which is too coarse for UTM, so x and y are given twice.
# `value` is the error of a mover's velocity, or a zone's limit. The other kinds have no place.
_MOVER_FIELDS = ("precise_x", "precise_y", "vx", "vy", "radius", "value")
_POINT = np.dtype(
    [(name, "<f4") for name in ("x", "y", "z", "kind")]
    + [(name, "<f8") for name in _MOVER_FIELDS[:2]]
    + [(name, "<f4") for name in _MOVER_FIELDS[2:]]
)
_FIELDS = [
    PointField(
        name=name,
        offset=offset,
        datatype=PointField.FLOAT32 if kind.itemsize == 4 else PointField.FLOAT64,
        count=1,
    )
    for name, (kind, offset, *_) in (_POINT.fields or {}).items()
]
_COLUMNS = {
    _OBSTACLE: _MOVER_FIELDS[:2],
    _MOVER: _MOVER_FIELDS,
    _SLOW_ZONE: (*_MOVER_FIELDS[:2], "value"),
    _SIGHT: ("value", "radius"),  # and the pose's error
    _TIMING: ("precise_x", "value", "radius"),  # a sensor's key, shift, and order of beams
}


def surroundings_message(surroundings: Surroundings, frame: str) -> PointCloud2:
    sight = np.array([[min(surroundings.sight_m, MAX_COORDINATE), surroundings.pose_error_m]])
    timings = np.reshape([(key, *each) for key, each in surroundings.timings.items()], (-1, 3))
    tables = surroundings.obstacles, surroundings.movers, surroundings.slow_zones, sight, timings
    kinds = np.repeat(list(_COLUMNS), [len(table) for table in tables])
    points = np.zeros(len(kinds), _POINT)
    for (kind, names), table in zip(_COLUMNS.items(), tables, strict=True):
        for name, column in zip(names, table.T, strict=True):
            points[name][kinds == kind] = column
    points["x"], points["y"], points["kind"] = points["precise_x"], points["precise_y"], kinds
    points["x"][kinds >= _SIGHT] = np.nan
    message = PointCloud2(header=Header(stamp=stamp_at(surroundings.stamp_s), frame_id=frame))
    message.height, message.width, message.fields = 1, len(points), _FIELDS
    message.point_step, message.row_step = _POINT.itemsize, points.nbytes
    message.data = array.array("B", points.tobytes())
    return message


def surroundings_from(message: PointCloud2) -> Surroundings:
    count, rest = divmod(len(message.data), _POINT.itemsize)
    if list(message.fields) != _FIELDS or rest or message.is_bigendian:
        raise InputError(f"It must have the planner's own fields: {', '.join(_POINT.names or ())}.")
    if count > MAX_POINTS:
        raise InputError(f"It has {count:,} points, and the limit is {MAX_POINTS:,}.")
    points = np.frombuffer(message.data, _POINT)
    obstacles, movers, slow_zones, sight, timings = tables = [
        np.column_stack([points[name][points["kind"] == kind] for name in names]).astype(float)
        for kind, names in _COLUMNS.items()
    ]
    if not all((np.abs(table) <= MAX_COORDINATE).all() for table in tables):
        raise InputError("It holds a number that is not finite.")
    sight_m = float(sight[sight[:, 0] < MAX_COORDINATE, 0].min(initial=np.inf))
    return Surroundings(
        seconds(message.header.stamp), obstacles, movers, sight_m, slow_zones,
        float(sight[:, 1].max(initial=0)),
        {int(key): Timing(shift_s, bool(order)) for key, shift_s, order in timings.tolist()},
    )  # fmt: skip
