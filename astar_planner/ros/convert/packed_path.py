"""Sending an action's resulting Path from its serialised bytes.

rclpy lets a topic take bytes, but not an action: it reads every field of every pose from Python,
which takes ten times as long as planning the path. It does so with a C function that it finds on
the message's class. Ours calls that for all but the Path, which the middleware then unpacks.
None of this is promised by rclpy, so it is tried at start.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from ctypes import c_bool, c_char_p, c_int, c_size_t, c_void_p, py_object
from functools import partial
from typing import Any

import numpy as np
from nav_msgs.msg import Path
from rclpy.serialization import deserialize_message, serialize_message

from astar_planner.ros.convert.path_bytes import serialised_path

# In C a result's response is an int8 status and then the Path, which is aligned for its pointers.
_PATH_OFFSET = ctypes.alignment(c_void_p)
_MARK = (0x1A2B3C4D, 0x15263748)  # a stamp, which a Path begins with, to recognise it by
_Converter = ctypes.PYFUNCTYPE(c_bool, py_object, c_void_p)
_SAMPLE = serialised_path(np.arange(6.0).reshape(2, 3), "sample", 1_234_567_890_987_654_321)


class _SerialisedMessage(ctypes.Structure):
    """rmw_serialized_message_t. Reading one needs no allocator."""

    _fields_ = (
        ("buffer", c_char_p),
        ("length", c_size_t),
        ("capacity", c_size_t),
        ("allocator", c_void_p * 5),
    )


def with_packed_paths(
    action: Any, warn: Callable[[str], None]
) -> tuple[Any, Callable[[bytes], Path]]:
    """The type to serve `action` as, and what makes its result's `path` from bytes. That may look
    empty, and is only for sending."""
    try:
        twin, pack = _packing_twin(action)
        response, unpacked = twin.Impl.GetResultService.Response, deserialize_message(_SAMPLE, Path)
        sent = serialize_message(response(result=action.Result(path=pack(_SAMPLE))))
        if deserialize_message(sent, response).result.path != unpacked:
            raise ValueError("a path came out changed")
    except Exception as error:  # whatever rclpy has changed
        warn(
            f"Paths cannot be sent as bytes with this rclpy ({error!r}). Using rclpy's own way, "
            "which is slower. Please report this, with your ROS distribution."
        )
        return action, partial(deserialize_message, message_type=Path)
    return twin, pack


def _packing_twin(action: Any) -> tuple[Any, Callable[[bytes], Path]]:
    from rclpy.impl.implementation_singleton import rclpy_implementation
    from rclpy.type_support import check_for_type_support

    python, rclpy = ctypes.pythonapi, ctypes.PyDLL(rclpy_implementation.__file__)
    pointer_in = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", python))
    capsule_of = ctypes.PYFUNCTYPE(py_object, _Converter, c_char_p, c_void_p)(
        ("PyCapsule_New", python)
    )
    deserialise = ctypes.PYFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p)(("rmw_deserialize", rclpy))

    check_for_type_support(action)
    service, packed_kind = action.Impl.GetResultService, _twin(Path)
    convert_plainly = _Converter(pointer_in(service.Response._CONVERT_FROM_PY, None))
    path_type = pointer_in(Path._TYPE_SUPPORT, None)

    def pack(data: bytes) -> Path:
        path = packed_kind()
        path.data = data
        path.header.stamp.sec, path.header.stamp.nanosec = _MARK
        return path

    @_Converter
    def convert(response: Any, address: int) -> bool:
        path, is_done = response.result.path, convert_plainly(response, address)
        if not (is_done and isinstance(path, packed_kind)):
            return is_done
        if tuple((c_int * 2).from_address(address + _PATH_OFFSET)) != _MARK:
            return is_done  # the Path is elsewhere, so write nothing, and the trial will fail
        packed = _SerialisedMessage(path.data, len(path.data), len(path.data))
        return deserialise(ctypes.byref(packed), path_type, address + _PATH_OFFSET) == 0

    capsule = capsule_of(convert, None, None)  # which does not keep `convert` alive
    response = _twin(service.Response, _CONVERT_FROM_PY=capsule, converter=convert)
    impl = _twin(action.Impl, GetResultService=_twin(service, Response=response))
    return _twin(action, Impl=impl), pack


def _twin(kind: Any, **attributes: Any) -> Any:
    """A subclass under the same name, since the C functions check that."""
    return type(kind)(kind.__name__, (kind,), {"__module__": kind.__module__, **attributes})
