"""The manual and package.xml cannot drift from the nodes."""

import re
import runpy
from pathlib import Path
from xml.etree import ElementTree

from astar_planner import Status
from astar_planner.fleet import RobotState
from astar_planner.follower.status import FollowerStatus
from astar_planner.navigator import State

ROOT = Path(__file__).parents[2]


def statuses_under(heading):
    section = (ROOT / "docs" / "troubleshooting.md").read_text().split(f"## {heading}\n")[1]
    return set(re.findall(r"^\| `([A-Z_]+)` \|", section.split("\n## ")[0], re.MULTILINE))


def test_the_parameter_tables_are_those_of_the_code():
    script = runpy.run_path(str(ROOT / "scripts" / "parameter-tables"))
    page = script["PAGE"].read_text()
    assert page == script["with_tables"](page), "Run scripts/parameter-tables."


def test_troubleshooting_has_every_status_of_the_planner():
    assert statuses_under("The planner") == {*Status.__members__, *State.__members__}


def test_troubleshooting_has_every_status_of_the_follower():
    source = (ROOT / "astar_planner" / "ros" / "follower" / "node.py").read_text()
    of_the_node = re.findall(r'"([A-Z][A-Z_]+)"', source)
    assert statuses_under("The follower") == {*FollowerStatus.__members__, *of_the_node}


def test_troubleshooting_has_every_state_of_a_fleet_robot():
    assert statuses_under("The fleet") == set(RobotState.__members__)


def test_package_xml_names_every_ros_package_that_is_imported():
    declared = {each.text for each in ElementTree.parse(ROOT / "package.xml").iter("exec_depend")}
    files = [*ROOT.glob("astar_planner/ros/**/*.py"), *ROOT.glob("launch/*.py")]
    pattern = r"^ *from (\w+)\.(?:msg|srv|action)\b"
    imported = {name for file in files for name in re.findall(pattern, file.read_text(), re.M)}
    assert len(imported) > 8 and imported <= declared


def test_a_status_is_always_echoed_in_full():
    """`ros2 topic echo` cuts text at 128 characters, and a message ends with its cure."""
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    commands = [c for page in pages for c in re.findall("topic echo .*status", page.read_text())]
    assert commands and all("--full-length" in command for command in commands)
