import os
import sys
from pathlib import Path

import numpy as np
import pytest
import shapely.geometry
from hypothesis import HealthCheck, settings

sys.path.insert(0, str(Path(__file__).parent / "support"))  # pytest 6.2 has no `pythonpath`

# From Jazzy on, a message does not check its fields unless asked to.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def skip_for_want_of(name):
    if name.startswith("_"):
        raise AttributeError(name)
    pytest.skip('Needs Shapely 2: python3 -m pip install "shapely>=2"', allow_module_level=True)


if shapely.__version__.startswith("1."):  # as on Ubuntu 22.04
    shapely.__getattr__ = skip_for_want_of


@pytest.fixture(scope="session")
def data():
    """The folder of public maps and logs, which is not part of this repository."""
    folder = os.environ.get("ASTAR_PLANNER_DATA")
    if not folder:
        pytest.skip("Set ASTAR_PLANNER_DATA to the folder of public maps to run this.")
    assert Path(folder, "maps").is_dir(), f"ASTAR_PLANNER_DATA={folder} has no maps/ folder."
    return Path(folder)


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture(scope="session")
def ros():
    rclpy = pytest.importorskip("rclpy")
    from astar_planner.ros.bringup.processes import keep_dds_on_loopback

    keep_dds_on_loopback()
    rclpy.init()
    yield
    rclpy.shutdown()


@pytest.fixture
def rig(ros):
    from dds import Rig

    rig = Rig()
    yield rig
    rig.close()
