"""Find the cheapest route between two nodes of a graph file."""

import argparse
import json

from astar_planner.errors import InputError
from astar_planner.graph import ALGORITHMS, load_graph
from astar_planner.graph.tables import node_named
from astar_planner.search import Stop


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "graph", metavar="GRAPH", help="Nav2 route .geojson, a SciPy .npz, or a list of edges"
    )
    parser.add_argument("--from", dest="start", required=True, metavar="NODE", help="a node's id")
    parser.add_argument("--to", dest="goal", required=True, metavar="NODE", help="a node's id")
    parser.add_argument("--algorithm", choices=ALGORITHMS, default=ALGORITHMS[0])
    parser.add_argument("--nodes", metavar="FILE", help="positions for a list of edges: id x y")
    parser.add_argument("--undirected", action="store_true", help="take every edge both ways")
    parser.add_argument(
        "--time-limit-s", type=float, default=60, metavar="VALUE", help="default %(default)s"
    )
    parser.add_argument("--json", action="store_true", help="print the whole route as JSON")


def run(options: argparse.Namespace) -> int:
    if not options.time_limit_s > 0:
        raise InputError(f"--time-limit-s must be above 0, not {options.time_limit_s}.")
    graph = load_graph(options.graph, options.nodes, directed=not options.undirected)
    start, goal = (
        text if not isinstance(graph.nodes, range) and text in graph.nodes else node_named(text)
        for text in (options.start, options.goal)
    )
    stop = Stop()
    stop.allow(options.time_limit_s)
    route = graph.route(start, goal, options.algorithm, stop=stop)
    if options.json:
        fields = route._asdict() | {"status": route.status.name, "message": route.message}
        fields["cost"] = route.cost if route.found else None
        if graph.positions is not None:
            fields["points"] = graph.positions[list(map(graph.number_of, route.nodes))].tolist()
        print(json.dumps(fields))
    else:
        print(f"{route.status.name}: {route.message}")
        if route.found:
            print(" -> ".join(map(str, route.nodes)))
            print(
                f"{len(route.nodes):,} nodes, {route.expansions:,} expansions by "
                f"{route.algorithm}, {route.seconds * 1e3:.2f} ms"
            )
    return 0 if route.found else 1
