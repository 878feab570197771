"""Imports run one way, in the order that docs/architecture.md lists."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "astar_planner"
SOURCES = [file for file in PACKAGE.rglob("*") if file.suffix in (".py", ".pyx", ".pxd")]
ROS = re.compile(
    r"^\s*(?:from|import) (rclpy|launch\w*|tf2\w*|\w+_msgs|\w+_srvs|threading)\b", re.M
)


def layer_of(file):
    return file.relative_to(PACKAGE).parts[0].partition(".")[0]


def test_each_layer_imports_only_from_those_above_it():
    table = (ROOT / "docs" / "architecture.md").read_text().partition("## Layers")[2]
    cells = re.findall(r"^\| (`.*?) \|", table, re.M)
    order = [name for cell in cells for name in re.findall(r"`(\w+)", cell)]
    files = [file for file in SOURCES if not layer_of(file).startswith("__")]
    assert {layer_of(file) for file in files} == set(order)
    for file in files:
        # Unindented: an import under TYPE_CHECKING is only a name in an annotation.
        text = re.sub(r"if TYPE_CHECKING:\n(    .*\n)+", "", file.read_text())
        for dotted, plain in re.findall(r"from astar_planner(?:\.(\w+)| import (\w+))", text):
            assert order.index(dotted or plain) <= order.index(layer_of(file)), file


def test_only_the_ros_folder_imports_ros_or_starts_threads():
    assert {layer_of(file) for file in SOURCES if ROS.search(file.read_text())} == {"ros"}


@pytest.mark.parametrize(
    ("used", "spared"),
    [("follower", ["planner", "navigator.navigator"]), ("navigator.loop", ["follower", "lattice"])],
)
def test_neither_node_holds_the_code_of_the_other(used, spared):
    code = f"import sys, astar_planner.{used}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert not {f"astar_planner.{name}" for name in spared} & set(loaded)
