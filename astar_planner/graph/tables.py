"""Node and edge lists in text files, one row a line."""

import csv
import re
from collections.abc import Hashable, Iterator, Mapping

from astar_planner.errors import InputError

Layouts = Mapping[int, tuple[str, ...]]

_EDGE_LAYOUTS: Layouts = {
    2: ("from", "to"),
    3: ("from", "to", "weight"),
    4: ("id", "from", "to", "weight"),
}
_NODE_LAYOUTS: Layouts = {3: ("id", "x", "y"), 4: ("id", "x", "y", "z")}
_SYNONYMS = {
    **dict.fromkeys(("source", "start", "startid"), "from"),
    **dict.fromkeys(("target", "end", "endid"), "to"),
    **dict.fromkeys(("cost", "length", "distance"), "weight"),
    **dict.fromkeys(("node", "name"), "id"),
}


def node_named(text: str) -> Hashable:
    """A plainly written whole number as an int. Anything else, such as 007, stays text."""
    return int(text) if re.fullmatch(r"0|-?[1-9][0-9]{0,30}", text) else text


def parse_edges(text: str, is_csv: bool) -> list[tuple]:
    edges = []
    for line, row in _records(text, is_csv, _EDGE_LAYOUTS):
        weight = [_number(row, "weight", line)] if "weight" in row else []
        edges.append((node_named(row["from"]), node_named(row["to"]), *weight))
    if not edges:
        raise InputError("it has no edges.")
    return edges


def parse_nodes(text: str, is_csv: bool) -> dict[Hashable, list[float]]:
    positions = {}
    for line, row in _records(text, is_csv, _NODE_LAYOUTS):
        node = node_named(row["id"])
        if node in positions:
            raise InputError(f"line {line} gives node {node!r} a second time.")
        positions[node] = [_number(row, axis, line) for axis in "xyz" if axis in row]
    if not positions:
        raise InputError("it has no nodes.")
    return positions


def _records(text: str, is_csv: bool, layouts: Layouts) -> Iterator[tuple[int, dict[str, str]]]:
    """Each line's number and its fields by name: those of a header, else of the layout as wide."""
    required, widest = layouts[min(layouts)], layouts[max(layouts)]
    columns: tuple[str, ...] = ()
    for line, fields in _rows(text, is_csv):
        if not columns:
            header = tuple(_SYNONYMS.get(field.lower(), field.lower()) for field in fields)
            if set(required) <= set(header):
                _check_header(header, fields, widest)
                columns = header
                continue
            # With semicolons between fields, a decimal comma would pass for a separator.
            columns = () if ";" in fields[0] else layouts.get(len(fields), ())
        if len(fields) != len(columns) or not all(
            field for name, field in zip(columns, fields, strict=True) if name in required
        ):
            forms = " or ".join(f"'{' '.join(form)}'" for form in layouts.values())
            raise InputError(
                f"line {line} is {fields!r}, but should be "
                f"{repr(' '.join(columns)) if columns else forms}, with "
                f"{'commas' if is_csv else 'spaces'} between."
            )
        yield line, dict(zip(columns, fields, strict=True))


def _check_header(header: tuple[str, ...], fields: list[str], known: tuple[str, ...]) -> None:
    if any(header.count(name) > 1 for name in known):
        raise InputError(f"two of the columns {fields!r} mean the same. Remove or rename one.")
    # Ignoring a column such as "minutes" would quietly give every edge the same weight.
    if "weight" in known and "weight" not in header and set(header) - set(known):
        raise InputError(f"none of the columns {fields!r} is named weight. Rename the one that is.")


def _rows(text: str, is_csv: bool) -> Iterator[tuple[int, list[str]]]:
    lines = text.splitlines()
    rows = csv.reader(lines, skipinitialspace=True) if is_csv else map(str.split, lines)
    try:
        for line, row in enumerate(rows, 1):
            fields = [field.strip() for field in row]
            if any(fields) and not fields[0].startswith("#"):
                yield line, fields
    except csv.Error as error:
        raise InputError(f"this is not CSV: {error}.") from None


def _number(row: dict[str, str], column: str, line: int) -> float:
    try:
        return float(row[column])
    except ValueError:
        raise InputError(
            f"line {line} gives {column} as {row[column]!r}. Write a number such as 1234.5."
        ) from None
