"""Messages as serialised bytes, in the Common Data Representation that ROS 2 sends.

rclpy makes a Python object for each nested field, which costs more than most of what we do with a
message. So the frequent ones are read and written here.
"""

from __future__ import annotations

import struct
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from astar_planner.errors import InputError

LITTLE_ENDIAN = b"\x00\x01\x00\x00"  # it opens a message, and alignment is counted from its end
_CUT_SHORT = "The message is cut short."


class Reader:
    """Gives a message's fields in order. Raises InputError if they run out."""

    def __init__(self, data: bytes) -> None:
        self._body, self._at = memoryview(data)[len(LITTLE_ENDIAN) :], 0
        self._order: Literal["<", ">"] = "<" if data[1] & 1 else ">"

    def fields(self, layout: str, alignment: int = 4) -> tuple[Any, ...]:
        """`layout` is in the notation of `struct`. `alignment` is the size of its first field."""
        layout, at = self._order + layout, self._at + -self._at % alignment
        self._at = at + struct.calcsize(layout)
        if self._at > len(self._body):
            raise InputError(_CUT_SHORT)
        return struct.unpack_from(layout, self._body, at)

    def text(self) -> str:
        return self._text(*self.fields("I"))

    def header(self) -> tuple[int, int, str]:
        """The stamp's seconds and nanoseconds, and the frame."""
        sec, nanosec, length = self.fields("iII")
        return sec, nanosec, self._text(length)

    def array(self, kind: DTypeLike) -> NDArray[Any]:
        """A sequence of numbers of at most four bytes each."""
        (count,), kind = self.fields("I"), np.dtype(kind).newbyteorder(self._order)
        return np.frombuffer(self._take(count * kind.itemsize), kind)

    def _text(self, length: int) -> str:
        return str(self._take(length), errors="replace").rstrip("\0")

    def _take(self, size: int) -> memoryview:
        taken, self._at = self._body[self._at : self._at + size], self._at + size
        if len(taken) < size:
            raise InputError(_CUT_SHORT)
        return taken


def text_bytes(text: str) -> bytes:
    encoded = text.encode() + b"\0"
    return struct.pack("<I", len(encoded)) + encoded


def header_bytes(stamp_ns: int, frame: str) -> bytes:
    """With the padding that a field of four bytes needs after it."""
    return padded(struct.pack("<iI", *divmod(stamp_ns, 10**9)) + text_bytes(frame), 4)


def padded(data: bytes, multiple: int) -> bytes:
    return data + bytes(-len(data) % multiple)
