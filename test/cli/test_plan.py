import dataclasses
import json

import pytest
from PIL import Image

from astar_planner import Plan
from astar_planner.cli import main


@pytest.fixture
def plan(tmp_path, capsys):
    file = tmp_path / "yard.map"
    file.write_text("type octile\nheight 3\nwidth 6\nmap\n.@..@.\n.@..@.\n....@.\n")

    def plan(*arguments):
        code = main(
            ["plan", str(file), "--start", "0.5", "0.5", "--inflation-radius-m", "0", *arguments]
        )
        return code, *capsys.readouterr()

    return plan


def test_a_small_map_is_drawn_as_its_file_shows_it(plan):
    code, out, _ = plan("--goal", "2.5", "0.5", "--no-smooth")
    assert code == 0 and out.splitlines()[:3] == ["S#G.#.", "*#*.#.", "***.#."]


def test_json_has_the_plans_fields(plan):
    code, out, _ = plan("--goal", "2.5", "0.5", "-1", "--json", "--cost-weight", "0")
    answer = json.loads(out)
    assert code == 0 and list(answer) == [field.name for field in dataclasses.fields(Plan)]
    assert (answer["status"], answer["cost"], answer["poses"][-1]) == ("OK", 6, [2.5, 0.5, -1])


def test_no_path_exits_1_with_strict_json_and_a_picture(plan, tmp_path):
    code, out, _ = plan("--goal", "5.5", "0.5", "--json", "--plot", str(tmp_path / "a.png"))
    answer = json.loads(out, parse_constant=pytest.fail)
    assert (code, answer["status"], answer["poses"], answer["cost"]) == (1, "NO_PATH", [], None)
    assert Image.open(tmp_path / "a.png").width > 300


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--goal", "1"], "goal must be"),
        (["--goal", "nan", "1"], "finite"),
        (["--goal", "1", "1", "--robot-radius-m", "-1"], "robot_radius_m must be"),
        (["--goal", "1", "1", "--keepout", "gone.yaml"], "gone.yaml: No such file"),
        (["--goal", "1", "1", "--plot", "a.doc"], "Cannot draw a.doc"),
        (["--goal", "1", "1", "--plot", "no/such/a.png"], "no/such/a.png"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(plan, arguments, cause):
    code, out, err = plan(*arguments)
    assert (code, out) == (2, "") and cause in err
