"""Dataclasses whose fields carry a description and a range, and check themselves.

Command-line flags, ROS parameters and the manual's tables are all made from these fields.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from numbers import Real
from typing import Any, NamedTuple, TypeVar

from astar_planner.errors import InputError

T = TypeVar("T")


class ParameterSpec(NamedTuple):
    """What users are told about one setting."""

    name: str
    default: Any
    description: str
    bounds: tuple[float, float] | None
    choices: Sequence[Any] | None

    @property
    def allowed(self) -> str:
        if self.choices:
            return "one of " + ", ".join(map(str, self.choices))
        if self.bounds:
            kind = "a whole number" if isinstance(self.default, int) else "a number"
            return f"{kind} from {self.bounds[0]:g} to {self.bounds[1]:g}"
        return "true or false" if isinstance(self.default, bool) else "text"

    def checked(self, value: Any) -> Any:
        """`value` in the default's type: 1 is as good as 1.0, but true is not a number."""
        kind = type(self.default)
        if kind in (bool, str):
            valid = isinstance(value, kind)
        else:
            valid = isinstance(value, Real) and not isinstance(value, bool)
        valid = valid and (not self.bounds or self.bounds[0] <= value <= self.bounds[1])
        valid = valid and (not self.choices or value in self.choices)
        if not valid or (kind is int and value != int(value)):
            raise InputError(f"{self.name} must be {self.allowed}, not {value!r}.")
        return kind(value)


def setting(
    default: T,
    description: str,
    bounds: tuple[float, float] | None = None,
    choices: Sequence[Any] | None = None,
) -> T:
    """Declare a field of a `Tunable`. Numbers need `bounds` or `choices`."""
    return dataclasses.field(default=default, metadata={"spec": (description, bounds, choices)})


@dataclasses.dataclass(frozen=True)
class Tunable:
    """Base of every settings class: an instance that exists is valid."""

    def __post_init__(self) -> None:
        for spec in self.specs():
            object.__setattr__(self, spec.name, spec.checked(getattr(self, spec.name)))

    @classmethod
    def specs(cls) -> Iterator[ParameterSpec]:
        for field in dataclasses.fields(cls):
            yield ParameterSpec(field.name, field.default, *field.metadata["spec"])


def same_as(owner: type[Tunable], name: str) -> Any:
    """Declare a field with the default, description and range that it has in `owner`."""
    spec = next(spec for spec in owner.specs() if spec.name == name)
    return setting(spec.default, spec.description, spec.bounds, spec.choices)
