"""Graph searches beside SciPy's Dijkstra on a road network, and the navigation mesh beside A*."""

import numpy as np
from measure import machine, needed_data_folder, public_map, publish, reachable_pairs, table, timed
from scipy import sparse
from scipy.sparse import csgraph

from astar_planner import Planner, Settings
from astar_planner.graph import ALGORITHMS, load_graph
from astar_planner.maps import Spot

ROAD_QUERIES, MAP_QUERIES = 1000, 100


def roads() -> str:
    file = needed_data_folder() / "graphs" / "TG.cedge.txt"
    graph, rows = load_graph(file), np.loadtxt(file)
    count = len(graph.nodes)
    # SciPy gets both directions ready made, and only the cheapest of repeated edges.
    rows = np.vstack([rows, rows[:, [0, 2, 1, 3]]])
    rows = rows[np.argsort(rows[:, 3])]
    ends, cheapest = np.unique(rows[:, 1:3].astype(np.int32), axis=0, return_index=True)
    matrix = sparse.csr_matrix((rows[cheapest, 3], tuple(ends.T)), shape=(count, count))
    queries = np.random.default_rng(0).integers(count, size=(ROAD_QUERIES, 2)).tolist()

    truth, scipy_s = timed(lambda: [csgraph.dijkstra(matrix, indices=a)[b] for a, b in queries])
    lines = [["SciPy's Dijkstra", "", f"{scipy_s / len(queries) * 1e6:,.0f}", f"{count:,}", "1x"]]
    for algorithm in ALGORITHMS:
        _, prepare_s = timed(graph.prepare, algorithm)
        routes = (graph.route(start, goal, algorithm) for start, goal in queries)
        results, seconds = timed(list, ((route.cost, route.expansions) for route in routes))
        costs, expansions = np.transpose(results)
        np.testing.assert_allclose(costs, truth, rtol=1e-12)
        lines.append(
            [
                f"`{algorithm}`",
                f"{prepare_s * 1e3:,.0f}",
                f"{seconds / len(queries) * 1e6:,.1f}",
                f"{expansions.mean():,.0f}",
                f"{scipy_s / seconds:.1f}x",
            ]
        )
    header = ["Search", "Preparing, ms", "A query, µs", "Expansions", "Speed"]
    return f"{table(header, lines)}\n\nMeans of {len(queries):,} random queries on {machine()}."


def mesh_row(name: str) -> list[str]:
    grid = public_map(name)
    cells, mesh = (
        Planner(grid, Settings(algorithm=algorithm, cost_weight=0, smooth=False))
        for algorithm in ("astar", "navmesh")
    )
    _, build_s = timed(mesh.prepare)
    seconds, ratios = np.zeros(2), []
    for pair in reachable_pairs(cells, MAP_QUERIES):
        ends = [grid.pose_at(Spot.centre_of(cell))[:2] for cell in pair]
        (by_cells, cells_s), (by_mesh, mesh_s) = timed(cells.plan, *ends), timed(mesh.plan, *ends)
        seconds += cells_s, mesh_s
        ratios.append(by_mesh.cost / by_cells.cost)
    means = (f"{total / MAP_QUERIES * 1e3:.2f}" for total in seconds)
    return [name, f"{build_s * 1e3:.1f}", *means, f"{np.mean(ratios):.3f}", f"{max(ratios):.3f}"]


def meshes() -> str:
    header = ["Map", "Building, ms", "A*, ms", "`navmesh`, ms", "Length / A*'s", "Worst"]
    rows = map(mesh_row, ["depot", "warehouse", "willow", "100by100_20"])
    return f"{table(header, rows)}\n\nMeans of {MAP_QUERIES} random plans on {machine()}."


if __name__ == "__main__":
    publish("graphs.md", "roads", roads())
    publish("graphs.md", "meshes", meshes())
