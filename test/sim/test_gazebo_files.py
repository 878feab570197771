"""The Gazebo world, robot and bridge agree with each other and with the demo."""

import math
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml

from astar_planner import Planner, Settings, load_map
from astar_planner.errors import InputError
from astar_planner.sim.gazebo import world_with_robot
from astar_planner.sim.warehouse import GOAL, START, warehouse

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "config" / "gazebo"
WORLD, ROBOT = (ElementTree.parse(FOLDER / name) for name in ("warehouse.sdf", "robot.sdf"))


def numbers(element, path):
    return np.array(element.findtext(path, "0 0 0").split(), float)


def cut_at_the_lidars_height(prefix, part):
    """The map's cells that lie in the `part` of the models whose names start with `prefix`."""
    rows, cols = np.indices(warehouse().occupancy.shape) + 0.5
    height_m = np.full(rows.shape, numbers(ROBOT, ".//sensor/pose")[2])
    centres = np.stack([cols * 0.05, rows * 0.05, height_m], axis=-1)
    inside = np.zeros(rows.shape, bool)
    for model in WORLD.iter("model"):
        if model.get("name").startswith(prefix):
            offsets = np.abs(centres - numbers(model, "pose")[:3])
            inside |= (offsets < numbers(model, f".//{part}//size") / 2).all(axis=-1)
    return inside


@pytest.mark.parametrize("part", ["collision", "visual"])
def test_the_world_is_the_demos_warehouse_plus_crates_that_leave_a_way(part):
    demo, served = warehouse(), load_map(FOLDER / "warehouse.yaml")
    assert served.lies_on(demo) and (served.occupancy == demo.occupancy).all()
    solids, crates = (cut_at_the_lidars_height(prefix, part) for prefix in ("solid", "crate"))
    assert (solids == (demo.occupancy > 0)).all(), "Run scripts/gazebo-world."
    everything = demo.with_occupancy(100 * (solids | crates))
    around = Planner(everything, Settings(padding_m=-1)).plan(START, GOAL)
    assert crates.any() and around.found


def test_the_bridge_carries_exactly_the_robots_topics_and_the_clock():
    topics = {element.text for element in ROBOT.iter() if element.tag.endswith("topic")}
    bridged = yaml.safe_load((FOLDER / "bridge.yaml").read_text())
    assert {entry["topic_name"] for entry in bridged} == topics | {"/clock"}
    for entry in bridged:
        assert (entry["direction"] == "ROS_TO_GZ") == (entry["topic_name"] == "/cmd_vel")


def test_the_robot_is_as_its_drive_its_frames_and_the_planner_take_it_to_be():
    left, right = (numbers(ROBOT, f".//link[@name='{s}_wheel']/pose") for s in ("left", "right"))
    wheel_m = numbers(ROBOT, ".//wheel_radius")[0]
    assert left[1] - right[1] == pytest.approx(numbers(ROBOT, ".//wheel_separation")[0])
    assert left[2] == wheel_m == numbers(ROBOT, ".//collision[@name='tyre']//radius")[0]
    for link in ROBOT.iter("link"):
        for shape in link.iter("collision"):
            centre = numbers(link, "pose")[:2] + numbers(shape, "pose")[:2]
            assert math.hypot(*centre) + numbers(shape, ".//radius")[0] < Settings.robot_radius_m
    x, _, z = ROBOT.findtext(".//sensor/pose").split()[:3]
    assert f'["--x", "{x}", "--z", "{z}"]' in (ROOT / "launch" / "gazebo.launch.py").read_text()


def test_a_world_takes_the_robot_and_keeps_its_files_wherever_it_is_saved(tmp_path):
    world = tmp_path / "R&D" / "own.sdf"
    world.parent.mkdir()
    paths = ["../meshes/rack.dae", "model://rack", "/models/rack"]
    uris = "".join(f"<uri>{path}</uri>" for path in paths)
    world.write_text(f"<sdf><world>{uris}<albedo_map> floor.png</albedo_map></world></sdf>")
    result = ElementTree.fromstring(world_with_robot(world, FOLDER / "robot.sdf", GOAL))
    expected = [f"{world.parent}/{paths[0]}", *paths[1:], str(FOLDER / "robot.sdf")]
    assert [uri.text for uri in result.iter("uri")] == expected
    assert result.findtext(".//albedo_map") == f"{world.parent}/floor.png"
    assert numbers(result, "world/include/pose")[[0, 1, 5]].tolist() == list(GOAL)


@pytest.mark.parametrize(
    ("name", "cause"), [("gone.sdf", "no world file"), ("warehouse.png", "not an SDF world")]
)
def test_what_is_not_a_world_is_refused(name, cause):
    with pytest.raises(InputError, match=cause):
        world_with_robot(FOLDER / name, FOLDER / "robot.sdf", START)


@pytest.mark.parametrize("name", ["warehouse.sdf", "robot.sdf"])
def test_sdformat_accepts_the_file(name):
    tool = shutil.which("gz") or shutil.which("ign") or pytest.skip("sdformat is not installed.")
    result = subprocess.run([tool, "sdf", "-k", FOLDER / name], capture_output=True, text=True)
    assert "Valid." in result.stdout and "Error" not in result.stderr
