"""Tests that need a full ROS 2: colcon, ros2 launch, tf2_ros and Nav2."""

import os
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
MISSING = [name for name in ("rclpy", "launch_ros", "tf2_ros", "map_msgs") if not find_spec(name)]
MISSING += [name for name in ("ros2", "colcon") if not shutil.which(name)]


def pytest_collectstart(collector):
    if MISSING and isinstance(collector, pytest.Module):
        reason = f"Source a full ROS 2 to run these. Missing: {', '.join(MISSING)}."
        collector.collect = lambda: pytest.skip(reason)


@pytest.fixture(scope="session")
def installed(ros, tmp_path_factory):
    """The environment of a workspace in which colcon has built this checkout.

    ASTAR_PLANNER_WORKSPACE names a workspace to keep. Once built, it is used as it is.
    """
    if "COLCON" in os.environ:  # `colcon test` has built and sourced it already
        return dict(os.environ)
    named = os.environ.get("ASTAR_PLANNER_WORKSPACE")
    workspace = Path(named).absolute() if named else tmp_path_factory.mktemp("workspace")
    setup = workspace / "install" / "local_setup.bash"
    if not (workspace / "install" / "astar_planner" / "lib" / "astar_planner").exists():
        workspace.mkdir(parents=True, exist_ok=True)
        subprocess.run(
            ["colcon", "build", "--paths", ROOT],
            cwd=workspace,
            env={"ASTAR_PLANNER_OPTIMISE": "-O0", **os.environ},
            check=True,
        )
    listing = subprocess.check_output(["bash", "-c", 'source "$0" && env -0', setup], text=True)
    variables = dict(entry.split("=", 1) for entry in listing.split("\0") if entry)
    return variables | {"ROS_LOG_DIR": str(tmp_path_factory.mktemp("log"))}


@pytest.fixture(scope="session")
def share(installed):
    """Where the package's launch files and configuration were installed."""
    command = ["ros2", "pkg", "prefix", "--share", "astar_planner"]
    return Path(subprocess.check_output(command, env=installed, text=True).strip())


@pytest.fixture
def ros2(rig, installed, tmp_path):
    """Starts `ros2 WORDS...`, away from the sources, and ends it with the test."""

    def start(*words, **options):
        return rig.run(["ros2", *map(str, words)], env=installed, cwd=tmp_path, **options)

    return start


@pytest.fixture
def launch(ros2):
    """Starts one of the package's launch files: launch("demo.launch.py", rviz="false")."""

    def start(file, **arguments):
        rules = (f"{name}:={value}" for name, value in arguments.items())
        return ros2("launch", "--noninteractive", "astar_planner", file, *rules)

    return start
