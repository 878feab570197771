"""Surroundings as a PointCloud2, which RViz can show and any controller can read."""

from __future__ import annotations

import math
import struct
from typing import Any

import numpy as np
from sensor_msgs.msg import PointField

from astar_planner.errors import InputError
from astar_planner.geometry.pose import MAX_COORDINATE
from astar_planner.perception.sensor.timing import Timing
from astar_planner.perception.surroundings import Surroundings
from astar_planner.ros.convert.cdr import LITTLE_ENDIAN, Reader, header_bytes

SURROUNDINGS_TOPIC = "astar_planner/surroundings"
MAX_POINTS = 100_000
_OBSTACLE, _MOVER, _SLOW_ZONE, _SIGHT, _TIMING = range(5)
# RViz draws only single precision, which is too coarse for UTM, so x and y are given twice.
# `value` is the error of a mover's velocity, or a zone's limit. The other kinds have no place.
_NAMES = ("x", "y", "z", "kind", "precise_x", "precise_y", "vx", "vy", "radius", "value")
_POINT = np.dtype([(name, "<f8" if "precise" in name else "<f4") for name in _NAMES])
# The same bytes in groups. A row of the table below is `precise` and then `rest`.
_GROUPED = np.dtype(
    [("xy", "<f4", 2), ("z", "<f4"), ("kind", "<f4"), ("precise", "<f8", 2), ("rest", "<f4", 4)]
)
_COLUMNS = {  # of that table
    kind: np.array([_NAMES[4:].index(name) for name in names])
    for kind, names in {
        _OBSTACLE: ("precise_x", "precise_y"),
        _MOVER: _NAMES[4:],
        _SLOW_ZONE: ("precise_x", "precise_y", "value"),
        _SIGHT: ("value", "radius"),  # and the pose's error
        _TIMING: ("precise_x", "value", "radius"),  # a sensor's key, shift, and order of beams
    }.items()
}


def _described_fields() -> tuple[str, tuple[object, ...]]:
    """The layout and the values of each of `fields`, then `is_bigendian` and `point_step`."""
    layout, values = "", list[object]()
    for name, (kind, offset, *_) in (_POINT.fields or {}).items():
        size = len(name) + 1
        datatype = PointField.FLOAT32 if kind.itemsize == 4 else PointField.FLOAT64
        layout += f"I{size}s{-size % 4}xIB3xI"
        values += size, name.encode() + b"\0", offset, datatype, 1
    return layout + "?3xI", (*values, False, _POINT.itemsize)


_FIELD_LAYOUT, _FIELD_VALUES = _described_fields()
_FIELD_BYTES = struct.pack("<" + _FIELD_LAYOUT, *_FIELD_VALUES)


def serialised_surroundings(surroundings: Surroundings, frame: str) -> bytes:
    sight = [(min(surroundings.sight_m, MAX_COORDINATE), surroundings.pose_error_m)]
    timings = [(key, *each) for key, each in surroundings.timings.items()]
    parts: list[Any] = [surroundings.obstacles, surroundings.movers, surroundings.slow_zones]
    parts += sight, timings
    count, end = sum(map(len, parts)), 0
    points, table = np.zeros(count, _GROUPED), np.zeros((count, 6))
    for (kind, columns), part in zip(_COLUMNS.items(), parts, strict=True):
        if len(part):
            rows = slice(end, end := end + len(part))
            points["kind"][rows], table[rows, columns] = kind, part
    points["xy"] = points["precise"] = table[:, :2]
    points["rest"], points["xy"][count - len(sight) - len(timings) :, 0] = table[:, 2:], np.nan
    return b"".join(
        [
            LITTLE_ENDIAN,
            header_bytes(round(surroundings.stamp_s * 1e9), frame),
            struct.pack("<III", 1, count, len(_NAMES)),  # height, width, and the length of fields
            _FIELD_BYTES,
            struct.pack("<II", points.nbytes, points.nbytes),  # row_step, and the length of data
            points.tobytes(),
            b"\0",  # is_dense
        ]
    )


def parsed_surroundings(data: bytes) -> tuple[str, Surroundings]:
    """The frame and the contents of a serialised PointCloud2."""
    reader = Reader(data)
    sec, nanosec, frame = reader.header()
    if (
        reader.fields("8xI") != (len(_NAMES),)
        or reader.fields(f"{_FIELD_LAYOUT}4x") != _FIELD_VALUES
        or len(payload := reader.array(np.uint8)) % _POINT.itemsize
    ):
        raise InputError(f"It must have the planner's own fields: {', '.join(_NAMES)}.")
    points = payload.view(_GROUPED)
    if len(points) > MAX_POINTS:
        raise InputError(f"It has {len(points):,} points, and the limit is {MAX_POINTS:,}.")
    table, kinds = np.concatenate([points["precise"], points["rest"]], axis=1), points["kind"]
    if not np.abs(table).max(initial=0) <= MAX_COORDINATE:
        raise InputError("It holds a number that is not finite.")
    obstacles, movers, slow_zones, sight, timings = (
        table.compress(kinds == kind, axis=0).take(columns, axis=1)
        for kind, columns in _COLUMNS.items()
    )
    sights = sight.tolist()
    return frame, Surroundings(
        sec + 1e-9 * nanosec,
        obstacles,
        movers,
        min((sight_m for sight_m, _ in sights if sight_m < MAX_COORDINATE), default=math.inf),
        slow_zones,
        max([0.0, *(error_m for _, error_m in sights)]),
        {int(key): Timing(shift_s, bool(order)) for key, shift_s, order in timings.tolist()},
    )
