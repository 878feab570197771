"""gazebo.launch.py itself, headless. Gazebo's own poses judge contact and arrival."""

import math
import os
import shutil
import signal

import pytest
from ament_index_python import get_packages_with_prefixes
from dds import Rig
from gazebo import Gazebo
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock

from astar_planner.sim.warehouse import GOAL, START

INSTALLED = get_packages_with_prefixes()
pytestmark = pytest.mark.skipif(
    not (shutil.which("gz") and "ros_gz_bridge" in INSTALLED),
    reason="Gazebo and ros_gz are not installed.",
)
PATIENCE_S = 1500  # with software rendering, the world may run at a twentieth of real time
PAST_A_CRATE = (5.4, 1.2, 0.0)


@pytest.fixture
def rig(ros):
    """Gazebo's topics have no namespace."""
    rig = Rig("/")
    yield rig
    rig.close()


@pytest.fixture
def start(rig, launch, installed, share, tmp_path, monkeypatch):
    """Launches it, in a partition of its own on loopback, and waits until it can take a goal."""
    for name, value in {"GZ_IP": "127.0.0.1", "GZ_PARTITION": f"test_{os.getpid()}"}.items():
        monkeypatch.setenv(name, value)
        monkeypatch.setitem(installed, name, value)

    def start(**arguments):
        launch("gazebo.launch.py", gui="false", rviz="false", **arguments)
        gazebo = Gazebo(rig, share / "config" / "gazebo" / "warehouse.sdf", tmp_path)
        planner = rig.statuses("astar_planner")
        planner.expect("IDLE", within_s=PATIENCE_S)
        return gazebo, planner

    return start


def assert_arrives_untouched(gazebo, planner, goal, within_m=0.15):
    planner.expect("ARRIVED", within_s=PATIENCE_S)
    robot, gaps_m = gazebo.robot(), gazebo.least_gaps_m()
    off_m = math.dist(robot[:2], goal[:2])
    print(f"{off_m:.2f} m from the goal.", {name: f"{gap:.2f}" for name, gap in gaps_m.items()})
    assert min(gaps_m.values()) > 0.01, "It touched something."
    assert off_m < within_m and abs(math.remainder(robot.yaw - goal[2], math.tau)) < 0.2


def set_off(rig, gazebo, goal):
    rig.send_goal(*goal)
    rig.wait(lambda: rig.spin(1) or gazebo.robot().x > START.x + 0.5, "the robot", PATIENCE_S)


@pytest.mark.parametrize(
    ("localization", "package", "within_m"),
    [("truth", "tf2_ros", 0.15), ("amcl", "nav2_amcl", 0.3), ("slam", "slam_toolbox", 0.3)],
)
def test_it_crosses_the_warehouse_round_crates_and_people(
    rig, start, localization, package, within_m
):
    if package not in INSTALLED:
        pytest.skip(f"{package} is not installed.")
    gazebo, planner = start(localization=localization)
    origin = START if localization == "slam" else (0, 0)  # SLAM's map begins under the robot
    rig.send_goal(GOAL.x - origin[0], GOAL.y - origin[1], GOAL.yaw)
    assert_arrives_untouched(gazebo, planner, GOAL, within_m)
    assert any(gap_m < 1.5 for name, gap_m in gazebo.least_gaps_m().items() if "walker" in name)


def test_a_pause_raises_no_fault_and_a_reset_starts_over(rig, start):
    gazebo, planner = start()
    set_off(rig, gazebo, GOAL)
    gazebo.control("pause: true")
    rig.spin(3)
    paused_at, before = gazebo.robot(), len(planner.messages)
    rig.spin(5)
    assert gazebo.robot() == paused_at
    gazebo.control("pause: false")
    rig.wait(lambda: rig.spin(1) or gazebo.robot().x > paused_at.x + 0.3, "the robot", PATIENCE_S)
    assert all(status.level == status.OK for status in planner.messages[before:])

    gazebo.control("reset: {all: true}")
    planner.expect("TIME_RESET", within_s=PATIENCE_S)
    clock = rig.record(Clock, "/clock", qos_profile_sensor_data)
    rig.wait(lambda: clock and clock[-1].clock.sec >= 2, "two seconds", PATIENCE_S)
    assert gazebo.robot() == pytest.approx(START, abs=0.05)
    rig.send_goal(*PAST_A_CRATE)
    assert_arrives_untouched(gazebo, planner, PAST_A_CRATE)

    launched = rig.processes[0]
    launched.send_signal(signal.SIGINT)
    launched.wait(60)
    with pytest.raises(ProcessLookupError):  # Gazebo has not outlived it
        os.killpg(launched.pid, 0)


def test_a_world_of_ones_own_at_gazebos_usual_step(rig, start, share, tmp_path):
    ours = share / "config" / "gazebo"
    text = (ours / "warehouse.sdf").read_text()
    assert "<max_step_size>0.005<" in text
    (tmp_path / "my world.sdf").write_text(text.replace("_size>0.005<", "_size>0.001<"))
    gazebo, planner = start(world="my world.sdf", map=ours / "warehouse.yaml")
    rig.send_goal(*PAST_A_CRATE)
    assert_arrives_untouched(gazebo, planner, PAST_A_CRATE)
