"""gazebo.launch.py itself, headless. Gazebo's own poses judge contact and arrival."""

import math
import os
import shutil
import signal
import sys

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
DRIVERS_ONLY = """
import runpy, sys
from launch import LaunchDescription, LaunchService
from launch_ros.actions import SetRemap
file = runpy.run_path(sys.argv[1])
robot = file["gazebo"](dict(world="", gui="false", localization="amcl", start="1.2 1.2 0"))
laser = file["fixed_frame"]("base_link", "laser", file["LASER_ON_BASE"])
service = LaunchService(noninteractive=True)
service.include_launch_description(
    LaunchDescription([SetRemap("/cmd_vel", "/base/cmd_vel"), *robot, laser])
)
service.run()
"""


@pytest.fixture
def rig(ros):
    """Gazebo's topics have no namespace."""
    rig = Rig("/")
    yield rig
    rig.close()


@pytest.fixture(autouse=True)
def partition_on_loopback(installed, monkeypatch):
    for name, value in {"GZ_IP": "127.0.0.1", "GZ_PARTITION": f"test_{os.getpid()}"}.items():
        monkeypatch.setenv(name, value)
        monkeypatch.setitem(installed, name, value)


@pytest.fixture
def start(rig, launch, share, tmp_path):
    """Launches it, and waits until it can take a goal."""

    def start(file="gazebo.launch.py", **arguments):
        launch(file, **arguments, **({"gui": "false", "rviz": "false"} if "gazebo" in file else {}))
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


@pytest.mark.parametrize(
    ("localization", "package"), [("amcl", "nav2_amcl"), ("slam", "slam_toolbox")]
)
def test_the_planners_own_launch_line_drives_and_records_it(
    rig, start, installed, share, tmp_path, localization, package
):
    if not {package, "ros2bag"} <= INSTALLED.keys():
        pytest.skip(f"{package} or ros2bag is not installed.")
    file = share / "launch" / "gazebo.launch.py"
    rig.run([sys.executable, "-c", DRIVERS_ONLY, file], env=installed, cwd=tmp_path)
    on_a_map = {"map": share / "config" / "gazebo" / "warehouse.yaml", "start": "1.2 1.2 0"}
    gazebo, planner = start(
        "planner.launch.py",
        localization=localization,
        params_file=share / "config" / "gazebo" / "robot.yaml",
        use_sim_time="true",
        cmd_vel_topic="base/cmd_vel",
        record="bag",
        **(on_a_map if localization == "amcl" else {}),
    )
    origin = START if localization == "slam" else (0, 0)
    rig.send_goal(PAST_A_CRATE[0] - origin[0], PAST_A_CRATE[1] - origin[1], listeners=2)
    assert_arrives_untouched(gazebo, planner, PAST_A_CRATE, within_m=0.3)
    rig.processes[1].send_signal(signal.SIGINT)
    rig.processes[1].wait(60)
    recorded = (tmp_path / "bag" / "metadata.yaml").read_text()
    assert all(f"name: /{topic}\n" in recorded for topic in ("scan", "map", "base/cmd_vel"))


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
