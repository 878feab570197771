"""Parameter files, as the launch files read them."""

from pathlib import Path

import pytest

from astar_planner.errors import InputError
from astar_planner.ros.bringup.parameter_files import ParameterFile
from astar_planner.ros.follower.settings import FollowerNodeSettings
from astar_planner.ros.planner.settings import PlannerNodeSettings

CONFIG = Path(__file__).parents[3] / "config"
NODES = {"astar_planner": PlannerNodeSettings, "path_follower": FollowerNodeSettings}
LAYERED = """
/**:
  ros__parameters: {robot_radius_m: 1e-1, max_speed_m_s: 0.5, of_another_node: 1}
astar_planner:
  ros__parameters: {robot_radius_m: 0.2}
site:
  two/astar_planner:
    ros__parameters: {robot_radius_m: 0.3}
/*/three/astar_planner:
  ros__parameters: {robot_radius_m: 0.4}
/site/three/path_follower:
  ros__parameters: {robot_radius_m: 0.35}
"""


@pytest.fixture
def file_with(tmp_path):
    def write(data):
        (tmp_path / "robot.yaml").write_bytes(data if isinstance(data, bytes) else data.encode())
        return ParameterFile(tmp_path / "robot.yaml")

    return write


@pytest.mark.parametrize(
    ("namespace", "radii_m"),
    [
        ("", (0.2, 0.2)),
        ("/site/two/", (0.3, 0.3)),
        ("site/three", (0.4, 0.35)),
        ("three", (0.2, 0.2)),
    ],
)
def test_later_sections_win_and_the_follower_inherits(file_with, namespace, radii_m):
    file = file_with(LAYERED)
    planner = file.values_for(namespace, "astar_planner", PlannerNodeSettings)
    follower = file.values_for(namespace, "path_follower", FollowerNodeSettings, planner)
    assert planner == {"robot_radius_m": radii_m[0], "max_speed_m_s": 0.5}
    assert follower == {"robot_radius_m": radii_m[1], "max_speed_m_s": 0.5}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(file_with, encoding):
    file = file_with(LAYERED.replace("\n", "\r\n\r\n").encode(encoding))
    assert file.sections == file_with(LAYERED).sections
    assert file.sections[0][1]["robot_radius_m"] == 0.1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("astar_planner: {ros__parameters: {robot_radius: 1}}", "Did you mean robot_radius_m"),
        ("astar_planner: {ros_parameters: {robot_radius_m: 1}}", "ros__parameters"),
        ("astar_planner: {ros__parameters: [1]}", "name: value"),
        ("astar_planner:\n\tros__parameters:", "not valid YAML"),
        ("", "node names"),
    ],
)
def test_a_mistake_is_named(file_with, text, cause):
    with pytest.raises(InputError, match=f"robot.yaml.*{cause}"):
        file_with(text).values_for("", "astar_planner", PlannerNodeSettings)


@pytest.mark.parametrize(
    "name", ["turtlebot3_burger", "turtlebot3_waffle", "turtlebot4", "planner"]
)
@pytest.mark.parametrize(("node", "kind"), NODES.items())
def test_the_shipped_files_are_valid_and_the_template_shows_the_defaults(name, node, kind):
    values = ParameterFile(CONFIG / f"{name}.yaml").values_for("robot1", node, kind)
    assert values and (kind(**values) == kind()) == (name == "planner")
