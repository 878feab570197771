import json
import math

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse import csgraph

from astar_planner import InputError
from astar_planner.cli import main
from astar_planner.graph import load_graph


def point(node, x, y, **properties):
    geometry = {"type": "Point", "coordinates": [x, y]}
    return {"properties": {"id": node, **properties}, "geometry": geometry}


def line(start, end, **properties):
    properties = {"id": 9, "startid": start, "endid": end, **properties}
    return {"properties": properties, "geometry": {"type": "MultiLineString"}}


def geojson(*features):
    return json.dumps({"features": [*features, point(10, 0, 0), point(20, 3, 4)]})


@pytest.fixture
def saved(tmp_path):
    def save(name, text):
        (tmp_path / name).write_bytes(text.encode())
        return str(tmp_path / name)

    return save


@pytest.mark.parametrize(
    ("properties", "cost"),
    [
        ({}, 5),
        ({"cost": 2}, 5),
        ({"cost": 2, "overridable": True}, 5),
        ({"cost": 2, "overridable": False}, 2),
        ({"metadata": {"speed_limit": 0.5}}, 10),
        ({"metadata": {"speed_limit": 50}}, 10),
        ({"cost": None, "overridable": None, "metadata": None}, 5),
    ],
)
def test_geojson_edges_are_one_way_and_cost_what_nav2_makes_them(saved, properties, cost):
    graph = load_graph(saved("g.geojson", "\ufeff" + geojson(line(10, 20, **properties))))
    assert (graph.route(10, 20).cost, graph.route(20, 10).cost) == (cost, math.inf)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("e.txt", "a 007 1.5\n007 7 2\n"),
        ("e.txt", "\ufeff# roads\r\n\r\na\t007\t1.5\r\n007  7  2  \r\n\r\n"),
        ("e.txt", "id src dst weight\n0 a 007 1.5\n1 007 7.0 2\n"),
        ("e.tsv", "from\tto\tstreet\tcost\na\t007\tHigh Street\t1.5\n007\t7\t\t2\n"),
        ("e.csv", 'Cost, Target, Source, Street\n1.5, 007, a, "High, Upper"\n2,7,007,\n,,,\n'),
        ("e.csv", "a;007;1.5\n007;7;2\n"),
        ("e.csv", ",a,007,1.5,\n,007,7,2,\n"),
        ("e.csv", "a;007;1,5\n007;7;2\n"),
        (
            "e.csv",
            "# a, b\r\nFrom;To;Street, town;Cost\r\na;007;High, Upper;1,5\r\n007;7;;2\r\n;;;",
        ),
        ("e.csv", "a\t007\t1.5\n007\t7\t2\n"),
        ("e.csv", "from,to,cost,note; or two\na,007,1.5,wet; steep\n007,7,2,\n"),
    ],
)
def test_edge_lists_read_alike_however_they_are_saved(saved, name, text):
    route = load_graph(saved(name, text)).route("a", 7)
    assert (route.nodes, route.cost) == (["a", "007", 7], 3.5)


def test_positions_may_have_decimal_commas_between_semicolons(saved):
    graph = load_graph(saved("e.csv", "a;b\n"), saved("n.csv", "a;0,5;-1,5\nb;3,5;2,5\n"))
    assert graph.positions.tolist() == [[0.5, -1.5], [3.5, 2.5]]


def test_a_cedge_file_is_undirected_and_finds_its_nodes(saved):
    saved("town.cnode", "0 0 0\n1 3 4\n2 9 9\n")
    graph = load_graph(saved("town.cedge", "0 0 1 6\n"))
    assert graph.route(1, 0).cost == 6 and graph.positions.shape == (3, 2)


def test_a_saved_sparse_matrix_is_a_graph(tmp_path):
    sparse.save_npz(tmp_path / "g.npz", sparse.csr_matrix([[0, 4], [0, 0]]))
    assert load_graph(tmp_path / "g.npz").route(0, 1).cost == 4


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("g.json", "{", "not JSON"),
        ("g.json", "[]", "FeatureCollection"),
        ("g.json", geojson(line(10, 30)), "from 10 to 30 names a node"),
        ("g.json", geojson(line(10, None)), '"endid"'),
        ("g.json", geojson(point(10, 1, 1)), "two nodes have the id 10"),
        ("g.json", geojson(point(1, None, 1)), "position of node 1"),
        ("g.json", geojson(point(1, 0, 0, frame="a"), point(2, 0, 0, frame="b")), "one frame"),
        ("g.json", geojson(line(10, 20, overridable=False)), '"cost" must be a number above 0'),
        ("g.json", geojson(line(10, 20, metadata={"speed_limit": 0})), "speed_limit"),
        ("g.npz", "text", "save_npz"),
        ("e.txt", "", "no edges"),
        ("e.txt", "a b 1\nb c\n", "line 2"),
        ("e.txt", "a b 1,5\n", "line 1 gives weight as '1,5'"),
        ("e.txt", "a b -1\n", "has weight -1"),
        ("e.csv", "a,b,1,5\n", "line 1 .* 'from to weight', with commas"),
        ("e.txt", "1 2 5 1700000000\n", "header line"),
        ("e.txt", "a, b\n", "spaces between"),
        ("e.csv", "to,weight\na,1.5\n", "named from"),
        ("e.csv", "Roads\na,b,1\n", "line 1 .* commas between"),
        ("e.csv", "a,b,nan\n", "has weight nan"),
        ("e.csv", "a;b;1\nb,c,2\n", "line 2 .* semicolons between"),
        ("e.csv", "a;b;1,5\nb;c;1.250\n", "line 2 gives weight as '1.250'.* 1234,5"),
        ("e.csv", "a\tb\t1,250\n", "line 1 gives weight as '1,250'"),
        ("e.csv", "from,to,minutes\na,b,1\n", "named weight"),
        ("e.csv", "from,to,cost,length\na,b,1,2\n", "mean the same"),
    ],
)
def test_a_bad_file_is_refused_by_name_and_cause(saved, name, text, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        load_graph(saved(name, text))


def test_route_command_exits_0_with_a_route_1_without_and_2_on_bad_input(saved, capsys):
    command = ["route", saved("e.txt", "dock 2\n"), "--nodes", saved("n.txt", "dock 0 0\n2 3 4\n")]
    assert main([*command, "--from", "dock", "--to", "2", "--json"]) == 0
    route = json.loads(capsys.readouterr().out)
    assert (route["nodes"], route["cost"], route["points"]) == (["dock", 2], 5, [[0, 0], [3, 4]])
    assert main([*command, "--from", "2", "--to", "dock"]) == 1
    assert "NO_PATH: No route leads from node 2 to node 'dock'" in capsys.readouterr().out
    assert main([*command, "--from", "2", "--to", "dock", "--undirected", "--algorithm=ch"]) == 0
    assert "2 -> dock" in capsys.readouterr().out
    assert main([*command, "--from", "3", "--to", "dock"]) == 2
    assert "no node 3" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["depot", "warehouse"])
def test_every_route_on_nav2s_graphs_matches_scipy(data, name):
    file = data / "graphs" / f"{name}_graph.geojson"
    features = [(f["properties"], f["geometry"]) for f in json.loads(file.read_text())["features"]]
    places = {p["id"]: g["coordinates"] for p, g in features if g["type"] == "Point"}
    matrix = np.full((max(places) + 1,) * 2, np.inf)
    for start, end in ((p["startid"], p["endid"]) for p, _ in features if "startid" in p):
        matrix[start, end] = math.dist(places[start], places[end])
    distances = csgraph.dijkstra(csgraph.csgraph_from_dense(matrix, null_value=np.inf))
    graph = load_graph(file)
    costs = [[graph.route(start, goal).cost for goal in places] for start in places]
    np.testing.assert_allclose(costs, distances[np.ix_([*places], [*places])])
