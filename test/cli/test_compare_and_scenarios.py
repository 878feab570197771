"""The compare and scenarios commands, and the Moving AI lengths that they are checked against."""

import math
import re

import pytest
from PIL import Image

from astar_planner.cli import main
from astar_planner.maps.scenarios import read_scenarios
from astar_planner.search.registry import ALGORITHMS

SCENARIO_FILES = [
    "arena.map.scen",
    "den520d.map.scen",
    "brc202d.map.scen",
    "maze512-1-0.map.scen",
    "maze512-32-0.map.scen",
    "16room_000.map.scen",
    "random512-10-0.map.scen",
    "random512-30-0.map.scen",
    "Berlin_0_1024.map.scen",
    "warehouse-10-20-10-2-1-even-1.scen",
]
SHORTEST = ["astar", "dijkstra", "bidirectional", "fringe", "lpa", "anytime", "jps", "flow_field"]
HALL = "type octile\nheight 4\nwidth 7\nmap\n...@...\n...@...\n...@...\n.......\n"
ROUND_THE_WALL = 4 + 4 * math.sqrt(2)
LINES = [
    f"0\tmaps/hall.map\t7\t4\t0\t0\t6\t0\t{ROUND_THE_WALL:.8f}",
    "0\thall.map\t7\t4\t1\t3\t1\t3\t0",
]


@pytest.fixture
def run(capsys):
    def run(*words):
        code = main(list(map(str, words)))
        return code, *capsys.readouterr()

    return run


@pytest.fixture
def hall(tmp_path):
    (tmp_path / "hall.map").write_text(HALL)
    return tmp_path / "hall.map"


def scenario_file(hall, *lines):
    file = hall.with_suffix(".scen")
    file.write_text("\n".join(["version 1", *lines, ""]))
    return file


@pytest.mark.parametrize("algorithm", SHORTEST)
@pytest.mark.parametrize("name", SCENARIO_FILES)
def test_optimal_searches_reproduce_the_published_lengths(run, data, name, algorithm):
    count = {"jps": 400, "astar": 40}.get(algorithm, 6)
    file = data / "movingai" / name
    count = min(count, len(read_scenarios(file)))
    options = ["--sample", count, "--landmark-budget-mb", 256 if algorithm == "astar" else 0]
    code, out, _ = run("scenarios", file, "--algorithm", algorithm, *options)
    assert code == 0 and f"{count} of {count} match" in out


@pytest.mark.parametrize("algorithm", ["ida", "sma"])
def test_memory_bounded_searches_reproduce_every_length_on_arena(run, data, algorithm):
    file = data / "movingai" / "arena.map.scen"
    code, out, _ = run("scenarios", file, "--algorithm", algorithm, "--search-memory-mb", 0.05)
    assert code == 0 and "160 of 160 match" in out


def test_scenarios_shows_progress_and_names_each_line_that_differs(run, hall):
    code, out, err = run("scenarios", scenario_file(hall, *LINES))
    assert code == 0 and "2 of 2 match" in out and "2 of 2 done" in err
    for published in (6, 12):
        file = scenario_file(hall, *LINES, f"0 hall.map 7 4 0 0 6 0 {published}")
        code, out, _ = run("scenarios", file)
        assert code == 1 and "2 of 3 match" in out and f"Line 4: {ROUND_THE_WALL:.6f}" in out


def test_scenarios_holds_each_algorithm_to_its_own_guarantee(run, hall):
    file = scenario_file(hall, *LINES)
    code, out, _ = run("scenarios", file, "--algorithm", "theta")
    assert code == 0 and "1 shorter at any angle" in out
    code, out, _ = run("scenarios", file, "--algorithm", "sma", "--search-memory-mb", 0.001)
    assert code == 1 and "1 out of time or memory" in out
    file = scenario_file(hall, "0 hall.map 7 4 0 0 6 0 6")
    code, out, _ = run("scenarios", file, "--heuristic-weight", 2)
    assert code == 0 and "1 longer, within the stated bound" in out


def test_a_scenario_file_reads_the_same_however_it_was_saved(hall):
    file = scenario_file(hall, *LINES)
    clean = [scenario[1:] for scenario in read_scenarios(file)]
    assert clean[0] == ("hall.map", (4, 7), (0, 0), (0, 6), pytest.approx(ROUND_THE_WALL))
    text = file.read_text()
    for variant in (
        "\ufeff" + text.replace("\n", "\r\n"),
        "\n" + text.replace("\n", " \n\n").replace("\t", "  "),
        text.removeprefix("version 1\n").replace("maps/", "C:\\my maps\\").rstrip(),
    ):
        file.write_bytes(variant.encode())
        assert [scenario[1:] for scenario in read_scenarios(file)] == clean


@pytest.mark.parametrize(
    "line, complaint",
    [
        ("", "no scenarios"),
        ("0 hall.map 7 4 0 0 6 0", "Line 2 must hold"),
        ("0 hall.map 7 4 0 0 6 0 9,66", "Line 2 must hold"),
        ("0 hall.map 7 4 0 0 6 0 nan", "length nan"),
        ("0 hall.map 7 4 0 0 7 0 9", "(7, 0) off its map"),
        ("0 hall.map 8 4 0 0 6 0 9", "for a map of 8 x 4"),
        ("0 other.map 7 4 0 0 6 0 9", "--map"),
        ("0 / 7 4 0 0 6 0 9", "--map"),
    ],
)
def test_a_bad_scenario_file_is_refused_with_the_cause(run, hall, line, complaint):
    code, _, err = run("scenarios", scenario_file(hall, line))
    assert code == 2 and complaint in err


def test_compare_tabulates_and_draws_every_search_but_the_lattice(run, hall):
    picture = hall.with_suffix(".png")
    ends = ["--start", 0.5, 0.5, "--goal", 6.5, 0.5]
    code, out, _ = run("compare", hall, *ends, "--cost-weight", 0, "--plot", picture)
    rows = {line.split()[0]: line.split()[2:] for line in out.splitlines() if " OK " in line}
    assert code == 0 and set(rows) == set(ALGORITHMS) - {"lattice"}
    assert {rows[name][0] for name in SHORTEST} == {f"{ROUND_THE_WALL:.2f}"}
    assert float(rows["theta"][0]) < ROUND_THE_WALL and "bfs ignores" in out
    assert re.search(r"astar weight.*\n1 +9.66 +\d+\n", out)
    assert min(Image.open(picture).size) > 800


def test_compare_picks_a_query_and_measures_the_memory_that_each_search_holds(run, tmp_path):
    file = tmp_path / "floor.map"
    file.write_text("type octile\nheight 700\nwidth 700\nmap\n" + ("." * 700 + "\n") * 700)
    code, out, _ = run("compare", file, "--algorithms", "dijkstra", "ida")
    assert code == 0 and "From (0.50, 0.50) to (699.50, 699.50)" in out
    memory_mb = next(line for line in out.splitlines() if "dijkstra" in line).split()[-1]
    assert float(memory_mb) >= 0.9 * 8 * 700 * 700 / 1e6  # a label for every cell


def test_compare_explains_a_query_that_cannot_be_run(run, hall):
    code, out, _ = run("compare", hall, "--start", 0.5, 0.5, "--goal", 60, 0)
    assert code == 1 and out.startswith("OFF_MAP")
    assert "both --start and --goal" in run("compare", hall, "--start", 1, 1)[2]
    code, out, err = run("compare", hall, "--plot", hall.with_suffix(".doc"))
    assert (code, out) == (2, "") and ".png" in err


def test_compare_refuses_the_lattice_which_needs_another_costmap(run, hall, capsys):
    with pytest.raises(SystemExit, match="2"):
        run("compare", hall, "--algorithms", "astar", "lattice")
    assert "invalid choice: 'lattice'" in capsys.readouterr().err


def test_scenarios_allows_for_a_file_that_gives_only_two_decimals(run, hall):
    rounded, wrong = (f"0 hall.map 7 4 0 0 6 0 {length}" for length in (9.66, 9.65))
    assert run("scenarios", scenario_file(hall, rounded))[0] == 0
    assert run("scenarios", scenario_file(hall, wrong))[0] == 1
    assert run("scenarios", scenario_file(hall, rounded, *LINES))[0] == 1
