"""ROS 2 parameter files, read ahead of the nodes so that launch files can check and share them."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from astar_planner.common.reading import reading
from astar_planner.common.tunable import Tunable
from astar_planner.errors import InputError

Values = dict[str, Any]

_BUILT_IN = ("use_sim_time", "start_type_description_service", "qos_overrides")
_WILDCARDS = {"**": "(/[^/]+)*", "*": "/[^/]+"}


class _Loader(yaml.SafeLoader):
    """As in ROS, 1e-3 is a number."""


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?[\d.]+[eE][-+]?\d+$"), list("-+.0123456789")
)


class ParameterFile:
    """Sections match nodes as in ROS, and a later one overrides an earlier. Beyond that, a bare
    node name matches in every namespace, so that one file serves several robots."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with reading(path) as file:
            try:
                self.sections = list(_sections_in(yaml.load(file.read_bytes(), _Loader), ""))
            except yaml.YAMLError as error:
                raise InputError(f"It is not valid YAML: {error}") from None

    def mentions(self, namespace: str, *nodes: str) -> bool:
        return any(self.sections_for(namespace, node) for node in nodes)

    def names(self, node: str) -> bool:
        """Whether a section names this node, in whichever namespace."""
        return any(pattern.endswith(f"/{node}") for pattern, _ in self.sections)

    def check_spelling(self, node: str, executable: str) -> None:
        """Raise InputError if the section meant for a node misses it, which would leave it on its
        defaults: one under a misspelt name, or under the name of its executable."""
        if self.names(node):
            return
        for pattern, _ in self.sections:
            name = pattern.rpartition("/")[2]
            if difflib.get_close_matches(name, [node, executable], cutoff=0.83):
                raise InputError(f"{self.path}: no node is named {name!r}. Did you mean {node}?")

    def values_for(
        self, namespace: str, node: str, kind: type[Tunable], inherited: Values | None = None
    ) -> Values:
        """`inherited` values give way only to a section that names this node. In such a section
        an unknown name raises InputError: a misspelt radius must not pass for the default."""
        known = [*(spec.name for spec in kind.specs()), *_BUILT_IN]
        found: Values = {}
        for pattern, values in self.sections_for(namespace, node):
            is_own = pattern.endswith(f"/{node}")
            for name, value in values.items():
                if name in known or (is_own and str(name).startswith(_BUILT_IN)):
                    if is_own or name not in (inherited or {}):
                        found[name] = value
                elif is_own:
                    nearest = difflib.get_close_matches(str(name), known, n=1, cutoff=0)[0]
                    raise InputError(
                        f"{self.path}: {node} has no parameter {name!r}. Did you mean {nearest}?"
                    )
        return {name: value for name, value in (inherited or {}).items() if name in known} | found

    def sections_for(self, namespace: str, node: str) -> list[tuple[str, Values]]:
        return [
            (pattern, values)
            for pattern, values in self.sections
            if pattern == f"/{node}" or _matches(pattern, absolute(node, namespace))
        ]


def absolute(name: str, namespace: str) -> str:
    """The full name of a node or a topic."""
    return name if name.startswith("/") else "/" + f"{namespace.strip('/')}/{name}".lstrip("/")


def flat(values: Values, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested values under their dotted names."""
    for name, value in values.items():
        if isinstance(value, dict):
            yield from flat(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _sections_in(tree: Any, pattern: str) -> Iterator[tuple[str, Values]]:
    if not isinstance(tree, dict):
        raise InputError("It must hold node names, each with 'ros__parameters:' under it.")
    for key, branch in tree.items():
        if key != "ros__parameters":
            yield from _sections_in(branch, f"{pattern}/{str(key).strip('/')}")
        elif isinstance(branch, dict | None):
            yield pattern, branch or {}
        else:
            raise InputError("Under 'ros__parameters:' it must hold lines of 'name: value'.")


def _matches(pattern: str, full_name: str) -> bool:
    parts = (_WILDCARDS.get(part, re.escape(f"/{part}")) for part in pattern.split("/")[1:])
    return re.fullmatch("".join(parts), full_name) is not None
