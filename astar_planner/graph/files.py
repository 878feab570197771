"""Opening a graph file of any supported kind."""

from os import PathLike
from pathlib import Path
from zipfile import BadZipFile

from astar_planner.common.reading import reading
from astar_planner.errors import InputError
from astar_planner.graph.geojson import parse_geojson
from astar_planner.graph.graph import Graph
from astar_planner.graph.tables import parse_edges, parse_nodes

_TEXT = "utf-8-sig"


def load_graph(
    path: str | PathLike[str], nodes: str | PathLike[str] | None = None, *, directed: bool = True
) -> Graph:
    """Read Nav2 route GeoJSON (.geojson, .json), a SciPy sparse matrix (.npz) or an edge list.

    `nodes` is a list of positions for an edge list. A .cedge file is undirected by definition,
    and takes its positions from the .cnode file beside it.
    """
    file = Path(path).expanduser()
    kind = file.suffix.lower()
    if nodes is not None and kind in (".geojson", ".json", ".npz"):
        raise InputError(f"{file}: only an edge list takes a separate list of nodes.")
    if ".cedge" in file.suffixes:
        kind, directed = ".cedge", False
        beside = file.with_name(file.name.replace(".cedge", ".cnode"))
        nodes = nodes or (beside if beside.exists() else None)
    positions = None
    if nodes is not None:
        with reading(nodes) as listed:
            positions = parse_nodes(listed.read_text(_TEXT), listed.suffix.lower())

    with reading(file):
        if kind in (".geojson", ".json"):
            return parse_geojson(file.read_text(_TEXT), directed)
        if kind == ".npz":
            return Graph.from_sparse(_matrix(file), directed=directed)
        edges = parse_edges(file.read_text(_TEXT), kind)
        return Graph.from_lists(positions, edges, directed=directed)


def _matrix(file: Path) -> object:
    from scipy import sparse  # slow to import, and every command and fleet would pay for it

    try:
        matrix = sparse.load_npz(file)
        if hasattr(matrix, "check_format"):
            matrix.check_format()  # SciPy trusts the indices that it loads
    except (ValueError, KeyError, TypeError, EOFError, BadZipFile):
        raise InputError("this is not a matrix from scipy.sparse.save_npz.") from None
    return matrix
