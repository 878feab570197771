"""Sending an action's resulting Path from its serialised bytes.

rclpy lets a topic take bytes, but not an action: it reads every field of every pose from Python,
which takes ten times as long as planning the path. It does so with a C function that it finds on
the message's class. Ours calls that for all but the Path, which the middleware then unpacks.
"""

from __future__ import annotations

import ctypes
from ctypes import c_bool, c_char_p, c_int, c_size_t, c_void_p, py_object
from typing import Any

from nav_msgs.msg import Path
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.type_support import check_for_type_support

# In C a result's response is an int8 status and then the Path, which is aligned for its pointers.
_PATH_OFFSET = ctypes.alignment(c_void_p)
_Converter = ctypes.PYFUNCTYPE(c_bool, py_object, c_void_p)
_pointer_in = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_capsule_of = ctypes.PYFUNCTYPE(py_object, _Converter, c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
_deserialise = ctypes.PYFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p)(
    ("rmw_deserialize", ctypes.PyDLL(rclpy_implementation.__file__))
)


class _SerialisedMessage(ctypes.Structure):
    """rmw_serialized_message_t. Reading one needs no allocator."""

    _fields_ = (
        ("buffer", c_char_p),
        ("length", c_size_t),
        ("capacity", c_size_t),
        ("allocator", c_void_p * 5),
    )


def _twin(kind: Any, **attributes: Any) -> Any:
    """A subclass under the same name, since the C functions check that."""
    return type(kind)(kind.__name__, (kind,), {"__module__": kind.__module__, **attributes})


_PackedPath = _twin(Path)


def packed_path(data: bytes) -> Path:
    """It looks empty, but an action of `with_packed_paths` sends it as the Path in `data`."""
    path = _PackedPath()
    path.data = data
    return path


def with_packed_paths(action: Any) -> Any:
    """The same type of action, for its server. Its result must begin with a Path."""
    first_field = next(iter(action.Result.get_fields_and_field_types().items()))
    assert first_field == ("path", "nav_msgs/Path")
    check_for_type_support(action)
    service = action.Impl.GetResultService
    convert_plainly = _Converter(_pointer_in(service.Response._CONVERT_FROM_PY, None))
    path_type = _pointer_in(Path._TYPE_SUPPORT, None)

    @_Converter
    def convert(response: Any, address: int) -> bool:
        path, is_done = response.result.path, convert_plainly(response, address)
        if is_done and isinstance(path, _PackedPath):
            packed = _SerialisedMessage(path.data, len(path.data), len(path.data))
            return _deserialise(ctypes.byref(packed), path_type, address + _PATH_OFFSET) == 0
        return is_done

    capsule = _capsule_of(convert, None, None)  # which does not keep `convert` alive
    response = _twin(service.Response, _CONVERT_FROM_PY=capsule, converter=convert)
    impl = _twin(action.Impl, GetResultService=_twin(service, Response=response))
    return _twin(action, Impl=impl)
