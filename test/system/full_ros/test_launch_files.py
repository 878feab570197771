"""Every launch file, loaded by the real launch library."""

import subprocess
from pathlib import Path

import pytest

FILES = sorted(path.name for path in (Path(__file__).parents[3] / "launch").glob("*.launch.py"))
SECTIONS = {
    "nav2.yaml": ["planner_server"],
    "misspelt.yaml": ["astar_planer", "path_follower"],
    "executable.yaml": ["astar_planner", "follower_node"],
    "tug.yaml": ["/tug/astar_planner", "/**/path_follower"],
}
INCLUDING = """
<launch>
  <include file="$(find-pkg-share astar_planner)/launch/planner.launch.py">
    <arg name="robot_radius_m" value="$(var size)"/>
  </include>
</launch>
"""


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
        ("planner", "robot_radius:=0.5", "Did you mean robot_radius_m?"),
        ("nav2", "param_file:=nav2.yaml", "Did you mean params_file?"),
        ("planner", "params_file:=turtlebot3", "one of turtlebot3_burger, turtlebot3_waffle"),
        ("planner", "params_file:=misspelt.yaml", "Did you mean astar_planner?"),
        ("planner", "params_file:=executable.yaml", "Did you mean path_follower?"),
        ("planner", "params_file:=tug.yaml", "no section for astar_planner in the namespace ''"),
        ("planner", "localization:=gps", "Valid options are"),
        ("planner", "localization:=amcl use_map:=false", "no use while use_map is false"),
        ("planner", "localization:=slam scan_topics:=none", "needs a lidar"),
        ("planner", "localization:=amcl start:=here", "start"),
        ("planner", "start:=1,2,0", "needs localization:=amcl"),
        ("planner", "cmd_vel_topic:=cmd-vel", "cmd_vel_topic must be a topic's name"),
        ("planner", "record:=.", "exists already"),
        ("demo", "map:=some.yaml", "start:="),
        ("gazebo", "world:=some.sdf", "needs map:="),
    ],
)
def test_a_bad_argument_is_named_before_any_node_starts(ros2, tmp_path, file, argument, cause):
    for name, nodes in SECTIONS.items():
        sections = (f"{node}: {{ros__parameters: {{robot_radius_m: 0.5}}}}" for node in nodes)
        (tmp_path / name).write_text("\n".join(sections))
    text, code = output_of(ros2, "astar_planner", f"{file}.launch.py", *argument.split())
    assert code != 0 and cause in text and "process started" not in text


def test_a_file_that_includes_ours_may_have_arguments_of_its_own(ros2, tmp_path):
    (tmp_path / "robot.launch.xml").write_text(INCLUDING)
    text, _ = output_of(ros2, "robot.launch.xml", "size:=wide")
    assert "robot_radius_m must be a number, not 'wide'" in text


def test_a_node_that_refuses_its_input_ends_the_launch(rig, ros2):
    arguments = "start:=here", "rviz:=false", f"namespace:={rig.namespace}"
    text, code = output_of(ros2, "--noninteractive", "astar_planner", "demo.launch.py", *arguments)
    assert code != 0 and "Cannot start: " in text and "simulator_node-1 cannot start" in text
