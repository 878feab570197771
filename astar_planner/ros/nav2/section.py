"""One node's parameters in a Nav2 file, and which of them have been made use of."""

from __future__ import annotations

from typing import Any

from astar_planner.errors import InputError
from astar_planner.ros.bringup.parameter_files import Values


class Section:
    """Names are dotted, as ROS flattens them. `under` gives the part that one plugin reads."""

    def __init__(self, title: str, values: Values) -> None:
        self.title, self._values = title, values
        self._prefix = ""
        self._used: set[str] = set()

    def __contains__(self, name: str) -> bool:
        return self._prefix + name in self._values

    def under(self, name: str) -> Section:
        part = Section(f"{self.title}.{name}", self._values)
        part._prefix, part._used = f"{self._prefix}{name}.", self._used
        return part

    def peek(self, name: str, default: Any = None) -> Any:
        return self._values.get(self._prefix + name, default)

    def take(self, name: str, default: Any) -> Any:
        """The value, which must be of the default's kind."""
        self._used.add(self._prefix + name)
        value = self.peek(name, default)
        kinds = (float, int) if isinstance(default, float) else (type(default),)
        is_names = not isinstance(value, list) or all(isinstance(each, str) for each in value)
        if type(value) not in kinds or not is_names:
            kind = {float: "a number", bool: "true or false", str: "text", list: "a list of names"}
            raise InputError(f"{self.title}.{name} must be {kind[kinds[0]]}, not {value!r}.")
        return value

    def unused(self) -> list[str]:
        return [f"{self.title}.{name}" for name in self._values if name not in self._used]
