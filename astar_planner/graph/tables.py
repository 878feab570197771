"""Node and edge lists in text files, one row a line."""

import csv
import io
import re
from collections.abc import Hashable, Iterator, Mapping
from typing import Any

from astar_planner.errors import InputError

Layouts = Mapping[int, tuple[str, ...]]
Row = tuple[int, list[str]]  # a line's number and its fields

_EDGE_LAYOUTS: Layouts = {
    2: ("from", "to"),
    3: ("from", "to", "weight"),
}
# Elsewhere a fourth field may as well be a time, or what follows a decimal comma.
_CEDGE_LAYOUTS: Layouts = {**_EDGE_LAYOUTS, 4: ("id", "from", "to", "weight")}
_NODE_LAYOUTS: Layouts = {3: ("id", "x", "y"), 4: ("id", "x", "y", "z")}
_NUMBERS = ("weight", "x", "y", "z")
# Where a comma is the decimal mark, spreadsheets save a .csv with semicolons. The first wins a tie.
_CSV_SEPARATORS = ";\t,"
_SEPARATOR_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", None: "spaces"}
_SYNONYMS = {
    **dict.fromkeys(("source", "src", "start", "startid"), "from"),
    **dict.fromkeys(("target", "dst", "end", "endid"), "to"),
    **dict.fromkeys(("cost", "length", "distance"), "weight"),
    **dict.fromkeys(("node", "name"), "id"),
}


def node_named(text: str) -> Hashable:
    """A whole number, written 7 or 7.0, as an int. Anything else, such as 007, stays text."""
    number = re.fullmatch(r"(0|-?[1-9][0-9]{0,30})(\.0)?", text)
    return int(number[1]) if number else text


def parse_edges(text: str, suffix: str) -> list[tuple]:
    edges, layouts = [], _CEDGE_LAYOUTS if suffix == ".cedge" else _EDGE_LAYOUTS
    for _, row in _records(text, suffix, layouts):
        weight = [row["weight"]] if "weight" in row else []
        edges.append((node_named(row["from"]), node_named(row["to"]), *weight))
    if not edges:
        raise InputError("it has no edges.")
    return edges


def parse_nodes(text: str, suffix: str) -> dict[Hashable, list[float]]:
    positions = {}
    for line, row in _records(text, suffix, _NODE_LAYOUTS):
        node = node_named(row["id"])
        if node in positions:
            raise InputError(f"line {line} gives node {node!r} a second time.")
        positions[node] = [row[axis] for axis in "xyz" if axis in row]
    if not positions:
        raise InputError("it has no nodes.")
    return positions


def _records(text: str, suffix: str, layouts: Layouts) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each line's number and its fields by name, with the numbers as floats."""
    separator = _separator(text, suffix)
    records = list(_named_fields(text, separator, layouts))
    numeric = [name for name in layouts[max(layouts)] if name in _NUMBERS]
    written = (row.get(name, "") for _, row in records for name in numeric)
    decimal_mark = "," if separator == ";" and any("," in each for each in written) else "."
    for line, row in records:
        numbers = {name: _number(row, name, line, decimal_mark) for name in numeric if name in row}
        yield line, row | numbers


def _separator(text: str, suffix: str) -> str | None:
    """None stands for spaces. A .csv has whichever splits its first row into the most fields."""
    if suffix != ".csv":
        return "\t" if suffix == ".tsv" else None
    widths = {each: len(next(_rows(text, each), (0, []))[1]) for each in _CSV_SEPARATORS}
    best = max(widths, key=widths.__getitem__)
    return best if widths[best] > 1 else ","


def _named_fields(
    text: str, separator: str | None, layouts: Layouts
) -> Iterator[tuple[int, dict[str, str]]]:
    required, rows = layouts[min(layouts)], _without_empty_columns(list(_rows(text, separator)))
    first = rows[0][1] if rows else []
    header = _header(first, layouts)
    columns = header or layouts.get(len(first), ())
    for line, fields in rows[1:] if header else rows:
        row = dict(zip(columns, fields, strict=False))
        # These show that the file has another separator, and perhaps decimal commas.
        is_split_wrongly = not header and (";" in fields[0] or fields[0].endswith(","))
        if is_split_wrongly or len(fields) != len(columns) or not all(map(row.get, required)):
            forms = [columns] if columns and not is_split_wrongly else layouts.values()
            raise InputError(
                f"line {line} is {fields!r}, but should be "
                f"{' or '.join(repr(' '.join(form)) for form in forms)}, with "
                f"{_SEPARATOR_NAMES[separator]} between. A header line may name other columns."
            )
        yield line, row


def _without_empty_columns(rows: list[Row]) -> list[Row]:
    used = {at for _, fields in rows for at, field in enumerate(fields) if field}
    return [(line, [each for at, each in enumerate(row) if at in used]) for line, row in rows]


def _header(fields: list[str], layouts: Layouts) -> tuple[str, ...]:
    """The columns that the first line names; none if it is no header."""
    required, known = layouts[min(layouts)], layouts[max(layouts)]
    header = tuple(_SYNONYMS.get(field.lower(), field.lower()) for field in fields)
    if missing := [name for name in required if name not in header]:
        if "weight" in header:
            raise InputError(f"none of the columns {fields!r} is named {missing[0]}. Rename one.")
        return ()
    if any(header.count(name) > 1 for name in known):
        raise InputError(f"two of the columns {fields!r} mean the same. Remove or rename one.")
    # Ignoring a column such as "minutes" would quietly give every edge the same weight.
    if "weight" in known and "weight" not in header and set(header) - {*known, "id"}:
        raise InputError(f"none of the columns {fields!r} is named weight. Rename the one that is.")
    return header


def _rows(text: str, separator: str | None) -> Iterator[Row]:
    lines = io.StringIO(text)
    rows = (
        csv.reader(lines, delimiter=separator, skipinitialspace=True)
        if separator
        else map(str.split, lines)
    )
    try:
        for line, row in enumerate(rows, 1):
            fields = [field.strip() for field in row]
            if any(fields) and not fields[0].startswith("#"):
                yield line, fields
    except csv.Error as error:
        raise InputError(f"this is not CSV: {error}.") from None


def _number(row: dict[str, str], column: str, line: int, decimal_mark: str) -> float:
    try:  # the marks swap places, so that a point among decimal commas is refused, not guessed at
        return float(row[column].translate({ord(decimal_mark): ".", ord("."): decimal_mark}))
    except ValueError:
        raise InputError(
            f"line {line} gives {column} as {row[column]!r}. "
            f"Write a number such as 1234{decimal_mark}5."
        ) from None
