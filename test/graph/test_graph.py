import math
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse import csgraph

from astar_planner import InputError, Status
from astar_planner.graph import ALGORITHMS, Graph, load_graph
from astar_planner.search import Stop


def cheapest_edges(count, sources, targets, weights):
    matrix = np.full((count, count), np.inf)
    np.minimum.at(matrix, (sources, targets), weights)
    return matrix


def all_distances(matrix):
    return csgraph.dijkstra(csgraph.csgraph_from_dense(matrix, null_value=np.inf))


def assert_cheapest(route, matrix, distances):
    best = distances[route.start, route.goal]
    assert route.cost == pytest.approx(best, rel=1e-12)
    assert route.status is (Status.OK if best < math.inf else Status.NO_PATH)
    if route.found:
        assert (route.nodes[0], route.nodes[-1]) == (route.start, route.goal)
        assert len(set(route.nodes)) == len(route.nodes)
        assert sum(matrix[edge] for edge in pairwise(route.nodes)) == pytest.approx(best, rel=1e-12)
    else:
        assert route.nodes == []


def lattice(side, rng):
    number = np.arange(side * side).reshape(side, side)
    sources = np.append(number[:-1], number[:, :-1])
    targets = np.append(number[1:], number[:, 1:])
    sources, targets = np.append(sources, targets), np.append(targets, sources)
    return sources, targets, rng.uniform(1, 2, len(sources))


@given(st.integers(0, 2**32), st.integers(1, 40), st.integers(0, 5), st.booleans())
def test_every_algorithm_matches_scipy_on_random_directed_graphs(seed, count, degree, has_ties):
    rng = np.random.default_rng(seed)
    sources, targets = rng.integers(count, size=(2, count * degree))  # with loops and repeats
    weights = rng.exponential(5, len(sources))
    if has_ties:
        weights = rng.choice([0, 0, 1, 2, math.inf], len(sources))
    graph = Graph(sources, targets, weights, positions=rng.integers(9, size=(count, 2)))
    matrix = cheapest_edges(count, sources, targets, weights)
    distances = all_distances(matrix)
    for start, goal in rng.integers(count, size=(12, 2)):
        for algorithm in ALGORITHMS:
            assert_cheapest(graph.route(start, goal, algorithm), matrix, distances)


@given(st.integers(0, 2**32))
def test_an_admissible_but_inconsistent_heuristic_still_gives_the_cheapest_route(seed):
    rng = np.random.default_rng(seed)
    edges = lattice(6, rng)
    graph, matrix = Graph(*edges), cheapest_edges(36, *edges)
    distances = all_distances(matrix)
    estimates = distances * rng.choice([-1, 0, 1], distances.shape)
    for start, goal in rng.integers(36, size=(5, 2)):
        route = graph.route(start, goal, heuristic=lambda node, goal: estimates[node, goal])
        assert_cheapest(route, matrix, distances)


def test_a_node_expanded_too_early_is_reopened():
    edges = [("s", "a", 1), ("s", "b", 3), ("a", "b", 1), ("b", "g", 5)]
    route = Graph.from_lists(None, edges).route("s", "g", heuristic=lambda n, _: 5 * (n == "a"))
    assert (route.nodes, route.cost, route.expansions) == (["s", "a", "b", "g"], 7, 4)


def test_straight_line_is_scaled_down_for_an_edge_cheaper_than_its_length():
    places = {"s": (0, 0), "far": (-50, 0), "g": (10, 0)}
    graph = Graph.from_lists(places, [("s", "g"), ("s", "far", 1), ("far", "g", 1)])
    assert graph.route("s", "g").nodes == ["s", "far", "g"]


def test_each_speedup_expands_fewer_nodes_than_dijkstra(rng):
    graph = Graph(*lattice(30, rng), positions=np.argwhere(np.ones((30, 30))))
    queries = rng.integers(900, size=(30, 2))
    work = {name: sum(graph.route(*q, name).expansions for q in queries) for name in ALGORITHMS}
    assert work["dijkstra"] > work["bidirectional"]
    assert work["dijkstra"] > 1.5 * work["astar"] > 3 * max(work["alt"], work["ch"] / 2)


def test_threads_and_heuristics_may_search_one_graph_at_once(rng):
    edges = lattice(12, rng)
    graph, distances = Graph(*edges), all_distances(cheapest_edges(144, *edges))

    def cost(goal):
        return graph.route(0, goal, heuristic=lambda *ends: graph.route(*ends, "ch").cost).cost

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(cost, range(144))) == pytest.approx(distances[0])


@pytest.mark.parametrize("prepared", [False, True])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_stopped_search_says_so_and_spoils_nothing(algorithm, prepared):
    graph, stop = Graph([0, 1], [1, 2]), Stop()
    if prepared:
        graph.prepare(algorithm)
    stop.cancel()
    route = graph.route(0, 2, algorithm, stop=stop)
    assert (route.status, route.nodes, route.cost) == (Status.CANCELLED, [], math.inf)
    assert graph.route(0, 2, algorithm).nodes == [0, 1, 2]


def test_an_exception_in_a_heuristic_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        Graph([0, 1], [1, 2]).route(0, 2, heuristic=lambda *_: 1 / 0)


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_matrix, sparse.coo_array])
def test_a_stored_zero_in_a_sparse_matrix_is_an_edge(kind):
    matrix = kind(([0.0, 2.0], ([0, 1], [1, 2])), shape=(4, 4))
    graph = Graph.from_sparse(matrix)
    assert [graph.route(0, goal).cost for goal in range(4)] == [0, 0, 2, math.inf]
    assert not graph.route(2, 0).found
    assert Graph.from_sparse(matrix, directed=False).route(2, 0).cost == 2


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Graph([0], [1], [-1]), "from node 0 to node 1 has weight -1"),
        (lambda: Graph([0], [1], [math.nan]), "has weight nan"),
        (lambda: Graph([0], [1], [-math.inf]), "has weight -inf"),
        (lambda: Graph.from_lists(None, [("a", "b", -2)]), "from node 'a' to node 'b'"),
        (lambda: Graph.from_sparse(sparse.csr_matrix([[0, -1], [0, 0]])), "has weight -1"),
        (lambda: Graph.from_sparse(np.eye(2)), "square SciPy sparse"),
        (lambda: Graph([0], [1], [1, 2]), "1 edges but weights"),
        (lambda: Graph([0], [1], ["1"]), "must be numbers"),
        (lambda: Graph([0.5], [1]), "whole numbers"),
        (lambda: Graph([0], [-1]), "numbered from 0"),
        (lambda: Graph([0], [10**12]), "numbered from 0"),
        (lambda: Graph([], []), "has 0 nodes"),
        (lambda: Graph([0], [2], nodes=2), "needs 3"),
        (lambda: Graph([0], [1], nodes=["a", "a"]), "two nodes named 'a'"),
        (lambda: Graph([0], [1], positions=[[0, 0], [math.nan, 0]]), "finite"),
        (lambda: Graph.from_lists("ab", [("a", "c")]), "ends at 'c'"),
        (lambda: Graph.from_lists("ab", [("a",)]), "An edge is"),
        (lambda: Graph([0], [1]).route(0, 2), "no node 2"),
        (lambda: Graph([0], [1]).route(-1, 1), "no node -1"),
        (lambda: Graph([0], [1]).route(0, 1, "fast"), "must be one of"),
        (lambda: Graph([0], [1]).route(0, 1, "ch", heuristic=max), "Only astar"),
        (lambda: Graph([0, 1], [1, 2]).route(0, 2, heuristic=lambda *_: math.nan), "no number"),
    ],
)
def test_bad_input_is_refused_with_its_cause(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


def test_road_distances_match_scipy(data, rng):
    file = data / "graphs" / "TG.cedge.txt"
    graph, rows = load_graph(file), np.loadtxt(file)
    rows = rows[np.argsort(rows[:, 3])]
    ends, cheapest = np.unique(rows[:, 1:3].astype(np.int32), axis=0, return_index=True)
    matrix = sparse.csr_matrix((rows[cheapest, 3], tuple(ends.T)), shape=(18263, 18263))
    for start in rng.integers(18263, size=4):
        distances = csgraph.dijkstra(matrix, directed=False, indices=start)
        for goal in rng.integers(18263, size=10):
            costs = [graph.route(start, goal, name).cost for name in ALGORITHMS]
            assert costs == pytest.approx([distances[goal]] * len(costs), rel=1e-12)


@pytest.mark.parametrize("edges", [{("a", "b"): 5}, {"ab": {"c": 5}}, ["ab"], None])
def test_edges_in_another_form_are_refused_rather_than_misread(edges):
    with pytest.raises(InputError, match="source, target, weight"):
        Graph.from_lists(None, edges)
