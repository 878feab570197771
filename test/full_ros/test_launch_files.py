"""Every launch file, loaded by the real launch library."""

import subprocess
from pathlib import Path

import pytest

FILES = sorted(path.name for path in (Path(__file__).parents[2] / "launch").glob("*.launch.py"))


def output_of(ros2, *words):
    process = ros2("launch", *words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return process.communicate(timeout=60)[0], process.returncode


@pytest.mark.parametrize("file", FILES)
def test_it_is_installed_loads_and_describes_its_arguments(ros2, file):
    text, code = output_of(ros2, "--show-args", "astar_planner", file)
    assert code == 0 and "(default:" in text and "no description given" not in text


@pytest.mark.parametrize(
    ("file", "argument", "cause"),
    [
        ("planner", "robot_radius_m:=wide", "robot_radius_m must be a number"),
        ("planner", "robot_radius_m:=-1", "from 0 to 50"),
        ("planner", "map:=nowhere.yaml", "nowhere.yaml: No such file"),
        ("planner", "params_file:=nav2.yaml", "nav2.launch.py"),
        ("planner", "rviz:=perhaps", "rviz must be true or false"),
        ("demo", "map:=some.yaml", "start:="),
        ("gazebo", "world:=some.sdf", "needs map:="),
    ],
)
def test_a_bad_argument_is_named_before_any_node_starts(ros2, tmp_path, file, argument, cause):
    (tmp_path / "nav2.yaml").write_text("planner_server: {ros__parameters: {a: 1}}")
    text, code = output_of(ros2, "astar_planner", f"{file}.launch.py", argument)
    assert code != 0 and cause in text and "process started" not in text
